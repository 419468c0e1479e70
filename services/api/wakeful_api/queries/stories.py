"""Reads stories for the dashboard. Cancelled and reverted tasks count towards no progress."""

from collections.abc import Collection
from uuid import UUID

from asyncpg import Record

from wakeful.db.connection import Connection
from wakeful.db.stories import CAN_BE_DEMOTED


async def count_stories(db: Connection, project: UUID) -> int:
    return int(await db.fetchval("SELECT count(*) FROM stories WHERE project = $1", project))


async def list_story_progress(db: Connection, project: UUID, skip: int, limit: int) -> list[Record]:
    """Return stories, drafts first, with how many of their tasks are done, to do and dropped."""
    query = f"""SELECT key, title, left(description, 300) AS description, ready, counted.*,
                      {CAN_BE_DEMOTED} AS can_be_draft
               FROM (SELECT * FROM stories WHERE project = $1
                     ORDER BY ready, id OFFSET $2 LIMIT $3) s,
               LATERAL (SELECT count(*) FILTER (WHERE NOT is_dropped) AS total,
                               count(*) FILTER (WHERE status = 'done') AS done,
                               count(*) FILTER (WHERE is_dropped) AS dropped
                        FROM (SELECT status, status IN ('cancelled', 'reverted') AS is_dropped
                              FROM tasks WHERE story = s.id) t) counted
               ORDER BY ready, id"""
    return await db.fetch(query, project, skip, limit)


async def list_story_titles(db: Connection, project: UUID, chosen: str = "") -> dict[str, str]:
    """Return the titles of the newest stories and of the `chosen` one, by key, oldest first."""
    query = """SELECT key, left(title, 80) AS title FROM (
                   SELECT * FROM stories WHERE project = $1
                   ORDER BY key = $2 DESC, id DESC LIMIT 200) s ORDER BY id"""
    return {row["key"]: row["title"] for row in await db.fetch(query, project, chosen)}


async def load_drafts(db: Connection, project: UUID, keys: Collection[str]) -> dict[str, Record]:
    """Return these stories by key, each with its tasks to do and whether a coder proposed them."""
    query = """SELECT s.key, s.title, count(*) AS total, count(proposed_by) > 0 AS proposed,
                      (array_agg(ARRAY[t.key, left(t.title, 200)] ORDER BY position))[:5] AS tasks
               FROM stories s JOIN tasks t ON t.story = s.id AND status = 'todo'
               WHERE s.project = $1 AND s.key = ANY($2) GROUP BY s.id"""
    return {row["key"]: row for row in await db.fetch(query, project, keys)}
