"""Finds the tasks that are open, and on which no work has been saved yet."""

from uuid import UUID

from wakeful.db.connection import Connection


async def find_unstarted(db: Connection, project: UUID, keys: list[str]) -> dict[str, str]:
    """Return the titles of those tasks among `keys`, by key, in the backlog's order."""
    query = """SELECT key, title FROM tasks t WHERE project = $1 AND key = ANY($2)
                 AND status IN ('todo', 'in_progress')
                 AND NOT EXISTS (SELECT FROM rounds WHERE task = t.id AND commit IS NOT NULL)
               ORDER BY position, id"""
    return {row["key"]: row["title"] for row in await db.fetch(query, project, keys)}
