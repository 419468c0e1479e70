"""What every page of a project shows around its own content."""

from datetime import datetime

from msgspec import Struct

from wakeful.db.connection import Connection
from wakeful.domain.model import Project
from wakeful.schemas.api import ProjectView
from wakeful_api.queries.projects import project_view

_WORKERS = ("drain", "engine", "gates")


class PageContext(Struct, frozen=True):
    project: ProjectView
    now: datetime
    attention_count: int
    """Tripped agents, blocked tasks and approved ones: what only a person can move."""
    missing_services: list[str]
    """The services that would have to run for work to go on."""


async def frame(db: Connection, project: Project) -> PageContext:
    view = await project_view(db, project)
    ((now, tripped),) = await db.fetch(
        "SELECT now(), count(*) FROM agents WHERE project = $1 AND state = 'idle_tripped'",
        project.id,
    )
    needs = tripped + view.counts.get("blocked", 0) + view.counts.get("approved", 0)
    return PageContext(view, now, needs, await _missing(db, project))


async def _missing(db: Connection, project: Project) -> list[str]:
    # Each service polls Postgres, so one that runs, on whichever host, has a connection.
    # One that is confined to a project has that in its name, of which Postgres keeps 63 bytes.
    rows = await db.fetch(
        """SELECT service FROM unnest($1::text[]) service WHERE NOT EXISTS (
               SELECT FROM pg_stat_activity WHERE datname = current_database()
               AND application_name IN (
                   'wakeful-' || service, left('wakeful-' || service || '-' || $2, 63)))""",
        _WORKERS,
        project.name,
    )
    return [row["service"] for row in rows]
