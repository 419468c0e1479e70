"""Lists the tasks that a page shows beside another, or offers to choose from."""

from uuid import UUID

from asyncpg import Record

from wakeful.db.connection import Connection
from wakeful.db.tasks import IS_TERMINAL


async def list_follow_ups(db: Connection, task: int) -> list[Record]:
    """Return the tasks that this one's coder has proposed, each with its story if a draft."""
    query = """SELECT key, left(title, 200) AS title, status,
                      (SELECT key FROM stories WHERE id = t.story AND NOT ready) AS draft
               FROM tasks t WHERE proposed_by = $1 ORDER BY position LIMIT 20"""
    return await db.fetch(query, task)


async def list_unfinished(db: Connection, project: UUID, limit: int) -> list[Record]:
    """Return the keys and titles of the last unfinished tasks, in backlog order."""
    query = f"""SELECT key, left(title, 120) AS title FROM (
                    SELECT * FROM tasks WHERE project = $1 AND NOT {IS_TERMINAL}
                    ORDER BY position DESC LIMIT $2) t ORDER BY position"""
    return await db.fetch(query, project, limit)


async def list_unmerged(db: Connection, project: UUID) -> list[Record]:
    """Return the landed tasks that base lacked when the gates last looked."""
    query = """SELECT key, coalesce(accepted_commit = work_commit, false) AS accepted,
                      coalesce(revisions -> 'pending' <> 'null', false) AS is_being_revised
               FROM tasks WHERE project = $1 AND landed IS NOT NULL
               AND merged_commit IS DISTINCT FROM landed ORDER BY position"""
    return await db.fetch(query, project)
