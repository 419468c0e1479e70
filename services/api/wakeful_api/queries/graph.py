"""Queries for the dependency graph page. A task is linked if it has a dependency or a dependent."""

from uuid import UUID

from asyncpg import Record

from wakeful.db.connection import Connection
from wakeful.db.tasks import IS_TERMINAL

_LINKED = """project = $1 AND (
    EXISTS (SELECT FROM dependencies WHERE task = t.id)
    OR EXISTS (SELECT FROM dependencies WHERE after = t.id))"""
_FRONTIER = f"""{_LINKED} AND NOT EXISTS (
    SELECT FROM dependencies d JOIN tasks p ON p.id = d.after
    WHERE d.task = t.id AND NOT p.{IS_TERMINAL})"""


async def list_linked_tasks(db: Connection, project: UUID, limit: int) -> list[int]:
    query = f"SELECT id FROM tasks t WHERE {_LINKED} ORDER BY position LIMIT $2"
    return [row["id"] for row in await db.fetch(query, project, limit)]


async def count_frontier(db: Connection, project: UUID) -> int:
    return int(await db.fetchval(f"SELECT count(*) FROM tasks t WHERE {_FRONTIER}", project))


async def list_frontier(db: Connection, project: UUID, skip: int, limit: int) -> list[int]:
    """Return linked tasks with no unfinished dependency: started, then waiting, then finished."""
    query = f"""SELECT id FROM tasks t WHERE {_FRONTIER}
                ORDER BY {IS_TERMINAL}, status = 'todo', priority, position OFFSET $2 LIMIT $3"""
    return [row["id"] for row in await db.fetch(query, project, skip, limit)]


async def list_neighbours(
    db: Connection, ids: list[int], exclude: list[int], limit: int, *, upstream: bool
) -> list[int]:
    """Return the direct dependencies of these tasks if `upstream`, or else their dependents.

    Those that wait for a person come first and done ones last, so that the limit hides no obstacle.
    """
    source, target = ("task", "after") if upstream else ("after", "task")
    query = f"""SELECT id FROM tasks WHERE id <> ALL($2)
                AND id IN (SELECT {target} FROM dependencies WHERE {source} = ANY($1))
                ORDER BY status = 'done', status IN ('todo', 'in_progress', 'in_review'), id
                LIMIT $3"""
    return [row[0] for row in await db.fetch(query, ids, exclude, limit)]


async def load_nodes(db: Connection, ids: list[int]) -> dict[int, Record]:
    """Return these tasks by id, in backlog order. `hidden` counts links to any other tasks."""
    query = """SELECT id, key, left(title, 300) AS title, status, question,
                   (SELECT count(*) FROM dependencies WHERE task = t.id AND after <> ALL($1))
                   + (SELECT count(*) FROM dependencies WHERE after = t.id AND task <> ALL($1))
                   AS hidden
               FROM tasks t WHERE id = ANY($1) ORDER BY position, id"""
    return {row["id"]: row for row in await db.fetch(query, ids)}


async def list_edges(db: Connection, ids: list[int]) -> list[tuple[int, int]]:
    """Return the dependencies among these tasks, each as the earlier task and the later one."""
    query = "SELECT after, task FROM dependencies WHERE task = ANY($1) AND after = ANY($1)"
    return [tuple(row) for row in await db.fetch(query, ids)]
