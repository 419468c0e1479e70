"""Queries that add, list, move and remove rows of the `projects` table."""

from uuid import UUID

from msgspec import Struct

from wakeful.db import projects
from wakeful.db.connection import Connection
from wakeful.db.tasks import IS_UNDER_WAY
from wakeful.domain.model import Project
from wakeful.foundation.text import storable
from wakeful.settings import Layers


class RegistryEntry(Struct, frozen=True):
    name: str
    remote: str
    aliases: list[str]
    """Other addresses by which the repository has been registered."""


async def lock_registry(db: Connection) -> list[RegistryEntry]:
    """Make other registrations wait for this transaction, and return every project's addresses."""
    await db.execute("SELECT pg_advisory_xact_lock(hashtext('wakeful.register'))")
    return await list_entries(db)


async def list_entries(db: Connection) -> list[RegistryEntry]:
    rows = await db.fetch("SELECT name, remote, aliases FROM projects")
    return [RegistryEntry(**row) for row in rows]


async def insert_project(db: Connection, name: str, remote: str, *, paused: str) -> None:
    query = "INSERT INTO projects (name, remote, layers, paused) VALUES ($1, $2, $3, $4)"
    await db.execute(query, name, remote, Layers(), paused)


async def move_project(db: Connection, name: str, remote: str, alias: str) -> bool:
    """Set the project's remote, and remember `alias` as another of its addresses.

    Return False, and change nothing, if the remote would change while tasks are under way.
    """
    query = f"""SELECT remote <> $2 AND EXISTS (
                    SELECT FROM tasks WHERE project = p.id AND {IS_UNDER_WAY})
                FROM projects p WHERE name = $1 FOR NO KEY UPDATE"""
    if await db.fetchval(query, name, remote):
        return False
    query = """UPDATE projects SET remote = $2,
               aliases = array_remove(aliases, $3::text) || $3::text WHERE name = $1"""
    await db.execute(query, name, remote, alias)
    return True


async def replace_address(db: Connection, project: UUID, old: str, new: str) -> None:
    query = """UPDATE projects SET remote = CASE remote WHEN $2 THEN $3 ELSE remote END,
               aliases = array_replace(aliases, $2, $3) WHERE id = $1"""
    await db.execute(query, project, old, new)


async def search_projects(db: Connection, repo: str | None, skip: int, limit: int) -> list[Project]:
    """Return the projects whose remote or alias is `repo`, or all of them if it is None."""
    query = """SELECT * FROM projects WHERE $1::text IS NULL OR remote = $1 OR $1 = ANY(aliases)
               ORDER BY name OFFSET $2 LIMIT $3"""
    rows = await db.fetch(query, repo and storable(repo), skip, limit)
    return [projects.of_row(row) for row in rows]


async def delete_project(db: Connection, project: UUID) -> None:
    await db.execute("DELETE FROM projects WHERE id = $1", project)


async def count_projects(db: Connection) -> int:
    return int(await db.fetchval("SELECT count(*) FROM projects"))
