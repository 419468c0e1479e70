"""Queries on the `rounds` table, which has a row for each run of a coder."""

from collections.abc import Iterable
from pathlib import Path
from uuid import UUID

from msgspec import Struct

from wakeful.coders.lineup import CoderChoice
from wakeful.db import bulk
from wakeful.db.bulk import BulkWrite
from wakeful.db.connection import Connection
from wakeful.domain.model import Sha
from wakeful.domain.round_results import RoundResult

_INSERT = bulk.insert(
    "rounds",
    """id uuid, attempt uuid, task bigint, number integer, host text, worktree text,
       coder text, model text, provider text""",
)
_END = f"""rounds_saved AS (
    UPDATE rounds old SET ending = new.ending, commit = new.commit, ended_at = now(),
                          model = coalesce(old.model, new.model)
    FROM {bulk.unnest("id uuid, ending text, commit text, model text")} WHERE old.id = new.id)"""
_STATUSES = """
    SELECT r.*, t.attempt IS NOT DISTINCT FROM r.attempt
                OR t.status = 'blocked' AND t.rounds = r.number AS is_current,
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


def insert_rounds(rounds: Iterable[tuple[RoundRecord, CoderChoice]]) -> BulkWrite | None:
    """Return the write that stores these new rounds, each with its coder."""
    rows = (
        (r.id, r.attempt, r.task, r.number, r.host, str(r.worktree), c.name, c.model, c.provider)
        for r, c in rounds
    )
    return bulk.of_rows(_INSERT, rows)


def mark_rounds_ended(
    rounds: Iterable[tuple[UUID, RoundResult, Sha | None, str | None]],
) -> BulkWrite | None:
    """Return the write that ends each round with its result, its saved commit and its model.

    The model is the one that the coder said it used, which counts only if none was set.
    """
    rows = ((id, result.__struct_config__.tag, *rest) for id, result, *rest in rounds)
    return bulk.of_rows(_END, rows)


async def load_providers(db: Connection, attempts: list[UUID]) -> dict[UUID, str | None]:
    """Return the provider of each attempt's coder. An earlier release did not record it."""
    query = "SELECT attempt, max(provider) FROM rounds WHERE attempt = ANY($1) GROUP BY attempt"
    return {row[0]: row[1] for row in await db.fetch(query, attempts)}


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
            is_current=row["is_current"],
            passed=bool(row["passed"]),
        )
        for row in await db.fetch(_STATUSES, rounds)
    }
