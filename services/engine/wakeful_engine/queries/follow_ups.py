"""Stores the tasks that coders propose, and their draft stories. The project must be locked."""

from uuid import UUID

from wakeful.db.connection import Connection
from wakeful.db.importing import PRIORITIES, find_next_block
from wakeful.domain.model import FollowUp, Task
from wakeful.foundation.keys import make_key, reserve_unique_key

_NORMAL = PRIORITIES.index("normal")


async def count_follow_ups(db: Connection, task: int) -> int:
    return int(await db.fetchval("SELECT count(*) FROM tasks WHERE proposed_by = $1", task))


async def has_task_like(db: Connection, project: UUID, title: str) -> bool:
    """Return whether a task has this title, or a key made from it, whatever its status."""
    query = """SELECT true FROM tasks
               WHERE project = $1 AND (key = $2 OR lower(title) = lower($3)) LIMIT 1"""
    return bool(await db.fetchval(query, project, make_key(title), title))


async def find_or_add_draft_story(db: Connection, project: UUID, origin: Task) -> int:
    """Return the draft story for a task's follow-ups. Once that is promoted, there is a new one."""
    query = """SELECT s.id FROM tasks t JOIN stories s ON s.id = t.story
               WHERE t.proposed_by = $1 AND NOT s.ready AND s.source IS NULL LIMIT 1"""
    if id := await db.fetchval(query, origin.id):
        return int(id)
    title = f"Follow-ups to {origin.key}"
    wanted = make_key(title)
    query = "SELECT key FROM stories WHERE project = $1 AND starts_with(key, $2)"
    key = reserve_unique_key(wanted, {row["key"] for row in await db.fetch(query, project, wanted)})
    description = f"The coder of {origin.key} noticed these things, and left them alone."
    query = """INSERT INTO stories (project, key, title, description, ready)
               VALUES ($1, $2, $3, $4, false) RETURNING id"""
    return int(await db.fetchval(query, project, key, title, description))


async def insert_follow_up(
    db: Connection, project: UUID, origin: Task, story: int, follow_up: FollowUp
) -> str:
    """Add an unread task after all the others, and return its key."""
    key, position = make_key(follow_up.title), await find_next_block(db, project)
    await db.execute(
        f"""INSERT INTO tasks (project, key, title, description, module, story, proposed_by,
                               priority, allow, ready, unread, position)
            VALUES ($1, $2, $3, $4, $5, $6, $7, {_NORMAL}, '{{}}', false, true, $8)""",
        *(project, key, follow_up.title, follow_up.description, origin.module, story, origin.id),
        position,
    )
    return key
