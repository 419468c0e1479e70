"""The `attempts` table, and the money that each attempt holds."""

from collections.abc import Collection, Iterable
from uuid import UUID

from wakeful.db import bulk, tasks
from wakeful.db.bulk import BulkWrite
from wakeful.db.connection import Connection
from wakeful.domain.budget import Allowance, Reservation
from wakeful.domain.model import Outcome, Task
from wakeful.foundation.secrets import redacted

SPENT = """LATERAL (
    SELECT coalesce(sum(micros), 0)::bigint AS spent,
           coalesce(sum(paid), 0)::bigint AS paid
    FROM costs WHERE task = t.task AND attempt = t.id) so_far"""
"""A join that gives what the attempt `t` has cost, and how much of that was paid."""
_INSERT = bulk.insert(
    "attempts",
    """id uuid, task bigint, agent text, reserved_micros bigint, partial boolean,
       paid_micros bigint, paid_partial boolean""",
)
_END = bulk.update(
    "attempts", "outcome text, reason text, counts boolean", "ended_at = now()", id="uuid"
)


def insert_attempts(claims: Iterable[tuple[UUID, int, str, Reservation]]) -> BulkWrite | None:
    """Return the write that stores new attempts, each with its task, agent and reservation."""
    rows = (
        (*who, held.whole.micros, held.whole.partial, held.paid.micros, held.paid.partial)
        for *who, held in claims
    )
    return bulk.of_rows(_INSERT, rows)


def save_outcomes(ended: Iterable[tuple[UUID, Outcome]]) -> BulkWrite | None:
    """Return the write that stores outcomes. Only the unit of work calls this."""
    rows = ((attempt, end.kind, redacted(end.reason), end.counts) for attempt, end in ended)
    return bulk.of_rows(_END, rows)


async def load_with_tasks(
    db: Connection, attempts: Collection[UUID]
) -> dict[UUID, tuple[Task, Outcome | None]]:
    """Read each attempt's task and outcome, in one statement so that the two agree."""
    rows = await db.fetch(
        f"""SELECT t.*, a.id AS asked, outcome, reason, counts
            FROM attempts a, LATERAL (SELECT {tasks.STATE} FROM tasks WHERE id = a.task) t
            WHERE a.id = ANY($1)""",
        attempts,
    )
    return {
        row["asked"]: (
            tasks.of_row(row),
            Outcome(row["outcome"], row["reason"], row["counts"]) if row["outcome"] else None,
        )
        for row in rows
    }


async def load_outcomes(db: Connection, attempts: Collection[UUID]) -> dict[UUID, Outcome]:
    rows = await db.fetch(
        """SELECT id, outcome, reason, counts FROM attempts
           WHERE id = ANY($1) AND outcome IS NOT NULL""",
        attempts,
    )
    return {id: Outcome(*facts) for id, *facts in rows}


async def remaining_budget(db: Connection, attempt: UUID) -> Reservation:
    """Return what the attempt may still spend."""
    (row,) = await db.fetch(
        f"""SELECT reserved_micros, partial, spent, paid_micros, paid_partial, paid
            FROM attempts t, {SPENT} WHERE id = $1""",
        attempt,
    )
    return Reservation(_remaining(*row[:3]), _remaining(*row[3:]))


async def last_round_cost(db: Connection, attempt: UUID) -> tuple[int, bool]:
    """Return what the attempt's latest round cost, and whether a subscription covered it."""
    row = await db.fetchrow(
        """SELECT micros, prepaid FROM costs WHERE id = (
               SELECT r.id FROM attempts a JOIN rounds r ON r.task = a.task AND r.attempt = a.id
               WHERE a.id = $1 ORDER BY number DESC LIMIT 1)""",
        attempt,
    )
    return (row["micros"], row["prepaid"]) if row else (0, False)


async def sum_paid_today(db: Connection, project: UUID, *, without: UUID) -> int:
    """Return the project's paid costs of the last 24 hours, leaving out one job's."""
    query = """SELECT coalesce(sum(paid), 0) FROM costs
               WHERE project = $1 AND at > now() - interval '24 hours' AND id <> $2"""
    return int(await db.fetchval(query, project, without))


def _remaining(reserved: int | None, partial: bool, spent: int) -> Allowance:
    return Allowance(None if reserved is None else max(reserved - spent, 0), partial, spent > 0)
