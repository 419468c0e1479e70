"""Records which work a person has read and accepted."""

from wakeful.db.connection import Connection


async def set_accepted(db: Connection, task: int, accepted: bool) -> bool:
    """Accept the task's saved work as it is now, or take that back. Return whether that is news."""
    query = """UPDATE tasks SET accepted_commit = CASE WHEN $2 THEN work_commit END
               WHERE id = $1 AND coalesce(accepted_commit = work_commit, false) <> $2
               RETURNING true"""
    return bool(await db.fetchval(query, task, accepted))
