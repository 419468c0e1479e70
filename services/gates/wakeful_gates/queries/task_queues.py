"""Reads the tasks that wait for a review, and those that wait to be delivered."""

from uuid import UUID

from wakeful.db import tasks
from wakeful.db.connection import Connection
from wakeful.db.tasks import AWAITS_REVIEW, CAN_LAND, HAS_PRIORITY, MAY_REMOVE_TESTS, STATE
from wakeful.domain.model import Task


async def awaiting_review(db: Connection, project: UUID) -> list[int]:
    """Return the submitted tasks that no replica is reviewing, oldest first."""
    rows = await db.fetch(
        f"""SELECT id FROM tasks t WHERE project = $1 AND {AWAITS_REVIEW} AND NOT EXISTS (
               SELECT FROM leases WHERE project = $1 AND kind = 'review' AND subject = t.id)
           ORDER BY changed_at, id""",
        project,
    )
    return [task for (task,) in rows]


async def first_queued(db: Connection, project: UUID) -> int | None:
    """Return the task to deliver next. One that the remote has refused comes after the others."""
    query = f"""SELECT id FROM tasks t WHERE project = $1 AND {CAN_LAND}
                ORDER BY refused_on IS NOT NULL, changed_at, id LIMIT 1"""
    task: int | None = await db.fetchval(query, project)
    return task


async def any_unrefused(db: Connection, project: UUID) -> bool:
    """Return whether a task could land whose push the remote has not refused."""
    query = f"SELECT true FROM tasks t WHERE project = $1 AND {CAN_LAND} AND refused_on IS NULL"
    return bool(await db.fetchval(query, project))


async def with_priority_over(db: Connection, task: int) -> list[Task]:
    """Return the tasks that are resolving a conflict. If this one is too, only the older ones."""
    rows = await db.fetch(
        f"""SELECT {STATE} FROM tasks WHERE {HAS_PRIORITY} AND id IN (
                SELECT task FROM agents WHERE project = (SELECT project FROM tasks WHERE id = $1))
            AND (id < $1 OR NOT (SELECT {HAS_PRIORITY} FROM tasks WHERE id = $1)) ORDER BY id""",
        task,
    )
    return list(map(tasks.of_row, rows))


async def lock_held_in_queue(db: Connection, project: UUID) -> list[Task]:
    """Lock the tasks that have passed, and whose agents wait for them to land."""
    query = f"""SELECT {STATE} FROM tasks WHERE project = $1 AND stage IN ('queued', 'landing')
                AND attempt IS NOT NULL ORDER BY position FOR NO KEY UPDATE"""
    return list(map(tasks.of_row, await db.fetch(query, project)))


async def any_on_its_way(db: Connection, project: UUID) -> bool:
    """Return whether an agent holds a task, which may be the next to join the queue."""
    query = "SELECT true FROM agents WHERE project = $1 AND task IS NOT NULL LIMIT 1"
    return bool(await db.fetchval(query, project))


async def batch_candidates(db: Connection, project: UUID, first: int, limit: int) -> list[int]:
    """Return the other queued tasks that may land in one batch with `first`, oldest first."""
    rows = await db.fetch(
        f"""SELECT id FROM tasks t WHERE project = $1 AND {CAN_LAND} AND id <> $2
             AND refused_on IS NULL AND rework IS NULL AND ready AND NOT {MAY_REMOVE_TESTS}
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
            SELECT FROM tasks WHERE project = t.project AND stage = 'review' AND review_due IS NULL
            AND changed_at < t.changed_at + grace) AND now() < passed + grace
        FROM tasks t, LATERAL (SELECT max(at) AS passed FROM verdicts WHERE task = t.id) v,
             LATERAL (SELECT least((passed - t.changed_at) / 4, interval '10 s') AS grace) g
        WHERE t.id = $1"""
    return bool(await db.fetchval(query, task))


async def is_ready(db: Connection, task: int) -> bool:
    """Return whether all that the task comes after is still done."""
    return bool(await db.fetchval("SELECT ready FROM tasks WHERE id = $1", task))
