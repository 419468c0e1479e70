"""The query for the work that a revision changes, which a coder's prompt shows."""

from wakeful.db.connection import Connection


async def load_revised_work(db: Connection, task: int, length: int) -> tuple[int | None, bytes]:
    """Return the task that this one is linked to, if any, and the start of a patch.

    The patch is of the task's own work while a change to that is pending, and else of the other's.
    """
    row = await db.fetchrow(
        """SELECT t.revises, substring(b.patch FOR $2)
           FROM tasks t LEFT JOIN tasks revised ON revised.id = t.revises
           LEFT JOIN bundles b ON b.project = t.project AND b.commit = coalesce(
               t.revisions #>> '{pending,last_read,commit}', revised.work_commit)
           WHERE t.id = $1""",
        *(task, length),
    )
    return (row[0], row[1] or b"") if row else (None, b"")
