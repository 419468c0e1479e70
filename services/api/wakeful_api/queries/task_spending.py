"""Reads what a task has spent, and how much of that is unknown."""

from uuid import UUID

from wakeful.db.connection import Connection

UNREPORTED_ROUNDS = """(SELECT count(*) FROM rounds r WHERE {} AND r.ended_at IS NOT NULL
    AND NOT EXISTS (SELECT FROM costs WHERE id = r.id))"""
"""Counts the rounds that meet a condition and have reported no cost."""


async def load_task_spending(
    db: Connection, task: int, *, with_prepaid: bool
) -> tuple[int, UUID | None]:
    """Return what the task has cost, in millionths of a dollar, and its latest attempt."""
    (row,) = await db.fetch(
        """SELECT (SELECT coalesce(sum(CASE WHEN $2 THEN micros ELSE paid END), 0)::bigint
                   FROM costs WHERE task = $1),
                  (SELECT attempt FROM rounds WHERE task = $1 ORDER BY started_at DESC LIMIT 1)""",
        *(task, with_prepaid),
    )
    return row[0], row[1]


async def count_unreported_today(db: Connection, project: UUID) -> int:
    """Return how many of the last 24 hours' rounds have reported no cost."""
    today = """task IN (SELECT id FROM tasks WHERE project = $1)
               AND r.ended_at > now() - interval '24 hours'"""
    return int(await db.fetchval(f"SELECT {UNREPORTED_ROUNDS.format(today)}", project))
