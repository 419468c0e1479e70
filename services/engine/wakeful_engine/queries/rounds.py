"""Queries on the `rounds` table, which has a row for each run of a coder."""

from collections.abc import Iterable
from pathlib import Path
from uuid import UUID

from msgspec import Struct

from wakeful.db import bulk
from wakeful.db.bulk import BulkWrite
from wakeful.db.connection import Connection
from wakeful.domain.model import Sha
from wakeful.domain.round_results import RoundResult

_INSERT = bulk.insert(
    "rounds", "id uuid, attempt uuid, task bigint, number integer, host text, worktree text"
)
_END = bulk.update("rounds", "ending text, commit text", "ended_at = now()", id="uuid")
_STATUSES = """
    SELECT r.*, t.attempt IS NOT DISTINCT FROM r.attempt
                OR t.status = 'blocked' AND t.rounds = r.number AS referred_to,
           a.outcome IN ('done', 'approved') AS passed
    FROM rounds r JOIN tasks t ON t.id = r.task JOIN attempts a ON a.id = r.attempt
    WHERE r.id = ANY($1)"""


class RoundRecord(Struct, frozen=True):
    """What is stored about a round when it starts."""

    id: UUID
    """The token of the lease under which the round started."""
    attempt: UUID
    task: int
    number: int
    host: str
    worktree: Path


class RoundStatus(Struct, frozen=True):
    """The facts about a round that decide whether its worktree can be removed."""

    task: int
    number: int
    has_ended: bool
    is_saved: bool
    is_current: bool
    """Its attempt still holds the task, or it is the last round of a blocked task."""
    passed: bool
    """Its attempt passed the gates."""


def insert_rounds(records: Iterable[RoundRecord]) -> BulkWrite | None:
    """Return the write that stores these new rounds."""
    rows = ((r.id, r.attempt, r.task, r.number, r.host, str(r.worktree)) for r in records)
    return bulk.of_rows(_INSERT, rows)


def mark_rounds_ended(rounds: Iterable[tuple[UUID, RoundResult, Sha | None]]) -> BulkWrite | None:
    """Return the write that ends each round with its result and its saved commit, if it has one."""
    rows = ((id, result.__struct_config__.tag, commit) for id, result, commit in rounds)
    return bulk.of_rows(_END, rows)


async def delete_round(db: Connection, round: UUID) -> None:
    await db.execute("DELETE FROM rounds WHERE id = $1", round)


async def set_round_commit(db: Connection, round: UUID, commit: Sha) -> None:
    await db.execute("UPDATE rounds SET commit = $2 WHERE id = $1", round, commit)


async def load_round_commit(db: Connection, round: UUID) -> Sha | None:
    """Return the commit that the round's files were saved as, or None if they were not saved."""
    row = await db.fetchrow("SELECT commit FROM rounds WHERE id = $1", round)
    return row["commit"] if row else None


async def load_open_round(db: Connection, agent: int) -> RoundRecord:
    """Return the round that a working agent has not ended yet."""
    query = """SELECT r.* FROM agents a JOIN rounds r USING (attempt)
               WHERE a.id = $1 AND r.ended_at IS NULL"""
    (row,) = await db.fetch(query, agent)
    worktree = Path(row["worktree"])
    return RoundRecord(row["id"], row["attempt"], row["task"], row["number"], row["host"], worktree)


async def load_round_statuses(db: Connection, rounds: list[UUID]) -> dict[UUID, RoundStatus]:
    return {
        row["id"]: RoundStatus(
            task=row["task"],
            number=row["number"],
            has_ended=row["ended_at"] is not None,
            is_saved=row["commit"] is not None,
            is_current=row["referred_to"],
            passed=bool(row["passed"]),
        )
        for row in await db.fetch(_STATUSES, rounds)
    }
