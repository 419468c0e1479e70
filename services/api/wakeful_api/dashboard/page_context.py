"""Loads what every page of a project shows around its content. Templates call it `context`."""

from datetime import datetime

from msgspec import Struct

from wakeful.db.connection import Connection
from wakeful.domain.model import Project
from wakeful.schemas.api import ProjectView
from wakeful_api.queries.pages import count_tripped_agents, list_missing_services
from wakeful_api.queries.projects import load_project_view


class PageContext(Struct, frozen=True):
    project: ProjectView
    now: datetime
    attention_count: int
    """How many things wait for the user: tripped agents, blocked tasks and approved tasks."""
    missing_services: list[str]
    """The services that are needed for work to continue, but are not running."""


async def load_page_context(db: Connection, project: Project) -> PageContext:
    view = await load_project_view(db, project)
    now, tripped = await count_tripped_agents(db, project.id)
    attention_count = tripped + view.counts.get("blocked", 0) + view.counts.get("approved", 0)
    return PageContext(view, now, attention_count, await list_missing_services(db, project.name))
