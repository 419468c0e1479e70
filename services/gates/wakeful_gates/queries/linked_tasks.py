"""Creates the task that carries out a revision, where the revised task's commit cannot."""

from uuid import UUID

from wakeful.db.connection import Connection
from wakeful.foundation.keys import MAX_KEY_LENGTH, reserve_unique_key

_SUFFIX = "-revision"


async def find_free_key(db: Connection, project: UUID, revised: str) -> str:
    """Return a key for a revision of this task. The project must be locked."""
    wanted = revised.removesuffix(_SUFFIX)[: MAX_KEY_LENGTH - 20] + _SUFFIX
    query = "SELECT key FROM tasks WHERE project = $1 AND starts_with(key, $2)"
    return reserve_unique_key(wanted, {key for (key,) in await db.fetch(query, project, wanted)})


async def insert(
    db: Connection, revised: int, key: str, title: str, description: str, *, unread: bool
) -> int:
    """Add a task after the revised one, with its module, story, place, check and coder.

    If the description is `unread`, so is the task, and it gets no coder.
    """
    id: int = await db.fetchval(
        """INSERT INTO tasks (project, key, title, description, module, story, priority, position,
                              check_command, coder, unread, allow, ready, revises)
           SELECT project, $2, $3, $4, module, story, priority, position,
                  check_command, CASE WHEN NOT $5 THEN coder END, unread OR $5, '{}', false, id
           FROM tasks WHERE id = $1 RETURNING id""",
        *(revised, key, title, description, unread),
    )
    await db.execute("INSERT INTO dependencies VALUES ($1, $2)", id, revised)
    return id
