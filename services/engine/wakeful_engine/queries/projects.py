"""Queries that tell whether a project's folder in the workspace is still needed."""

from uuid import UUID

from wakeful.db.connection import Connection


async def find_existing_projects(db: Connection, ids: list[UUID]) -> set[UUID]:
    """Return those of the ids that belong to a project in this database."""
    return {id for (id,) in await db.fetch("SELECT id FROM projects WHERE id = ANY($1)", ids)}


async def was_project_removed(db: Connection, project: UUID) -> bool:
    """Return whether the event log, which outlives a project, records its removal."""
    query = "SELECT true FROM events WHERE project = $1 AND type = 'project.removed'"
    return bool(await db.fetchval(query, project))
