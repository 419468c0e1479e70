"""Reads the tasks that wait for a review, and those that wait to be delivered."""

from uuid import UUID

from wakeful.db.connection import Connection
from wakeful.db.tasks import MAY_REMOVE_TESTS


async def awaiting_review(db: Connection, project: UUID) -> list[int]:
    """Return the submitted tasks that no replica is reviewing, oldest first."""
    rows = await db.fetch(
        """SELECT id FROM tasks t WHERE project = $1 AND stage = 'review' AND NOT EXISTS (
               SELECT FROM leases WHERE project = $1 AND kind = 'review' AND subject = t.id)
           ORDER BY changed_at, id""",
        project,
    )
    return [task for (task,) in rows]


async def first_queued(db: Connection, project: UUID) -> int:
    query = """SELECT id FROM tasks WHERE project = $1 AND stage = 'queued'
               ORDER BY changed_at, id LIMIT 1"""
    return int(await db.fetchval(query, project))


async def batch_candidates(db: Connection, project: UUID, first: int, limit: int) -> list[int]:
    """Return the other queued tasks that may land in one batch with `first`, oldest first."""
    rows = await db.fetch(
        f"""SELECT id FROM tasks WHERE project = $1 AND stage = 'queued' AND id <> $2
             AND ready AND NOT {MAY_REMOVE_TESTS}
           ORDER BY changed_at, id LIMIT $3""",
        *(project, first, limit),
    )
    return [task for (task,) in rows]


async def another_review_ends_soon(db: Connection, task: int) -> bool:
    """Return whether a review that began together with this task's is worth waiting for.

    The wait is a quarter of the time that this task's review took, and at most ten seconds.
    """
    query = """
        SELECT EXISTS (
            SELECT FROM tasks WHERE project = t.project AND stage = 'review'
            AND changed_at < t.changed_at + grace) AND now() < passed + grace
        FROM tasks t, LATERAL (SELECT max(at) AS passed FROM verdicts WHERE task = t.id) v,
             LATERAL (SELECT least((passed - t.changed_at) / 4, interval '10 s') AS grace) g
        WHERE t.id = $1"""
    return bool(await db.fetchval(query, task))


async def is_ready(db: Connection, task: int) -> bool:
    """Return whether all that the task comes after is still done."""
    return bool(await db.fetchval("SELECT ready FROM tasks WHERE id = $1", task))
