"""Finds tasks by what a person has typed.

The comparing is done here, because Postgres may have the C locale, which folds only ASCII.
"""

from uuid import UUID

from wakeful.db.connection import Connection
from wakeful.foundation.text import folded


async def search_tasks(db: Connection, project: UUID, typed: str) -> list[int]:
    """Return the ids of the tasks whose key and title hold every word, in any order."""
    words = folded(typed).split()
    rows = await db.fetch("SELECT id, key || ' ' || title FROM tasks WHERE project = $1", project)
    texts = ((id, folded(text)) for id, text in rows)
    return [id for id, text in texts if all(word in text for word in words)]


async def find_task_key(db: Connection, project: UUID, typed: str) -> str | None:
    """Return the key that was meant: the exact one, or else one that differs in case or accents."""
    rows = await db.fetch("SELECT key FROM tasks WHERE project = $1 ORDER BY position", project)
    keys: list[str] = [row["key"] for row in rows]
    if typed.strip() in keys:
        return typed.strip()
    wanted = folded(typed)
    return next((key for key in keys if folded(key) == wanted), None)
