"""Reads what a task has spent of its budget."""

from uuid import UUID

from wakeful.db.connection import Connection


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
