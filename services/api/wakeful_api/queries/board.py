"""Queries for the board page."""

from collections.abc import Sequence
from typing import NamedTuple
from uuid import UUID

from asyncpg import Record

from wakeful.db.connection import Connection
from wakeful.domain.model import Status
from wakeful_api.queries.task_spending import UNREPORTED_ROUNDS

_MATCHES = """project = $1
    AND coalesce(id = ANY($2), true)
    AND ($3 = '' OR module = $3)
    AND ($4 = '' OR story = (SELECT id FROM stories WHERE project = $1 AND key = $4))"""


class BoardFilter(NamedTuple):
    """Which tasks to show, in the order of `_MATCHES`'s parameters. An empty text matches all."""

    project: UUID
    ids: list[int] | None
    """The tasks that a search has found, or None if there is no search."""
    module: str
    story: str


async def count_by_status(db: Connection, where: BoardFilter) -> dict[Status, int]:
    query = f"SELECT status, count(*) FROM tasks WHERE {_MATCHES} GROUP BY status"
    return {row["status"]: row["count"] for row in await db.fetch(query, *where)}


async def list_modules(db: Connection, project: UUID) -> list[str]:
    query = "SELECT DISTINCT module FROM tasks WHERE project = $1 ORDER BY 1 LIMIT 200"
    return [row["module"] for row in await db.fetch(query, project)]


async def list_cards(
    db: Connection, where: BoardFilter, statuses: Sequence[Status], skip: int, limit: int
) -> list[Record]:
    """Return one column's tasks: finished ones newest first, and others in the order of claiming.

    Among blocked tasks, questions come first.
    """
    finished = "done" in statuses or "cancelled" in statuses
    order = "changed_at DESC, id" if finished else "ready DESC, priority, position, id"
    if "blocked" in statuses:
        order = f"question DESC, {order}"
    query = f"""
        SELECT key, left(title, 300) AS title, module, status, agent, question, priority,
               block_reason AS reason,
               NOT coalesce((SELECT ready FROM stories WHERE id = t.story), true) AS draft,
               (SELECT sum(micros)::bigint FROM costs WHERE task = t.id) AS cost_micros,
               {UNREPORTED_ROUNDS.format("task = t.id")} AS unreported_rounds
        FROM (SELECT * FROM tasks WHERE {_MATCHES} AND status = ANY($5)
              ORDER BY {order} OFFSET $6 LIMIT $7) t
        ORDER BY {order}"""
    return await db.fetch(query, *where, statuses, skip, limit)
