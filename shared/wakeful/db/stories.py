"""The `stories` table."""

from uuid import UUID

from msgspec import Struct

from wakeful.db.connection import Connection
from wakeful.foundation.errors import InvalidError, NotFoundError
from wakeful.foundation.text import quote, storable
from wakeful.schemas.backlog import Backlog
from wakeful.schemas.request_bodies import NewStory
from wakeful.schemas.response_bodies import StoryView

CAN_BE_DEMOTED = "(promoted OR source IS NULL)"
"""Holds for a story that no backlog would make ready again at its next import."""
_VIEW = """key, title, description, CASE WHEN ready THEN 'ready' ELSE 'draft' END AS status,
    (SELECT count(*) FROM tasks WHERE story = stories.id) AS tasks"""


class StoredStory(Struct, frozen=True):
    id: int
    key: str
    source: str | None
    file_key: str | None
    """Its key in the backlog file. It differs from `key` if another story already had that."""
    ready: bool


async def insert_story(db: Connection, project: UUID, key: str, new: NewStory) -> StoryView | None:
    """Add a story and return it, or return None if the key is taken."""
    row = await db.fetchrow(
        f"""INSERT INTO stories (project, key, title, description, ready)
            VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING RETURNING {_VIEW}""",
        *(project, key, storable(new.title), storable(new.description), new.ready),
    )
    return StoryView(**row) if row else None


async def load_story_view(db: Connection, id: int) -> StoryView:
    (row,) = await db.fetch(f"SELECT {_VIEW} FROM stories WHERE id = $1", id)
    return StoryView(**row)


async def list_story_views(db: Connection, project: UUID, skip: int, limit: int) -> list[StoryView]:
    query = f"SELECT {_VIEW} FROM stories WHERE project = $1 ORDER BY id OFFSET $2 LIMIT $3"
    return [StoryView(**row) for row in await db.fetch(query, project, skip, limit)]


async def find_story_id(db: Connection, project: UUID, name: str) -> int:
    """Return the id of the story with this key, or else of the only story with this title."""
    # Postgres may have the C locale, in which it knows the case of ASCII letters only.
    rows = await db.fetch("SELECT id, key, title FROM stories WHERE project = $1", project)
    rows = [row for row in rows if row["key"] == name] or [
        row for row in rows if row["title"].casefold() == name.strip().casefold()
    ]
    if not rows:
        raise NotFoundError(f"There is no story {quote(name)}.")
    if len(rows) > 1:
        keys = ", ".join(row["key"] for row in rows)
        raise InvalidError(f"Several stories have that title. Name one by its key: {keys}.")
    return int(rows[0]["id"])


async def promote_draft(db: Connection, id: int) -> str | None:
    """Make a draft story ready and return its title. Return None if it was ready already."""
    query = "UPDATE stories SET ready = true, promoted = true WHERE id = $1 AND NOT ready"
    title: str | None = await db.fetchval(f"{query} RETURNING title", id)
    return title


async def demote(db: Connection, id: int) -> str | None:
    """Make a story a draft again and return its title, or None if its backlog makes it ready."""
    query = f"""UPDATE stories SET ready = false, promoted = false
                WHERE id = $1 AND {CAN_BE_DEMOTED} RETURNING title"""
    title: str | None = await db.fetchval(query, id)
    return title


async def list_tasks_of_stories(db: Connection, ids: list[int]) -> list[int]:
    return [row["id"] for row in await db.fetch("SELECT id FROM tasks WHERE story = ANY($1)", ids)]


async def list_stored_stories(db: Connection, project: UUID) -> list[StoredStory]:
    query = "SELECT id, key, source, file_key, ready FROM stories WHERE project = $1"
    return [StoredStory(**row) for row in await db.fetch(query, project)]


async def upsert_stories(
    db: Connection, project: UUID, backlog: Backlog, keys: list[str]
) -> list[tuple[int, str, bool]]:
    """Store a backlog's stories under `keys`, and return the id, file key and readiness of each.

    A story that the user has promoted stays ready, even if the file still marks it as a draft.
    """
    rows = await db.fetch(
        """INSERT INTO stories (project, source, key, file_key, title, description, ready)
           SELECT $1, $2, * FROM unnest($3::text[], $4::text[], $5::text[], $6::text[], $7::bool[])
           ON CONFLICT (project, key) DO UPDATE SET title = excluded.title,
               description = excluded.description, ready = excluded.ready OR stories.promoted
           RETURNING id, file_key, ready""",
        *(project, backlog.source, keys),
        [story.key for story in backlog.stories],
        [story.title for story in backlog.stories],
        [story.description for story in backlog.stories],
        [story.ready for story in backlog.stories],
    )
    return [tuple(row) for row in rows]


async def delete_unused_stories(db: Connection, project: UUID, backlog: Backlog) -> None:
    """Delete the stories that have left this backlog file and have no tasks."""
    query = """DELETE FROM stories s WHERE project = $1 AND source = $2 AND file_key <> ALL($3)
               AND NOT EXISTS (SELECT FROM tasks WHERE story = s.id)"""
    await db.execute(query, project, backlog.source, [story.key for story in backlog.stories])
