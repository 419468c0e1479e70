"""Opens a project's page, and loads what every such page shows. Templates call that `context`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime

from litestar import Response
from msgspec import Struct

from wakeful.db.clock import read_server_times
from wakeful.db.connection import Connection
from wakeful.domain.model import Project
from wakeful.domain.waits import Wait
from wakeful.schemas.response_bodies import ProjectView
from wakeful_api.auth.caller import caller
from wakeful_api.backend import Backend
from wakeful_api.dashboard.rendering import render
from wakeful_api.queries.pages import list_missing_services, use_custom_plans
from wakeful_api.queries.projects import load_project_view
from wakeful_api.queries.waits import load_obstacles

PROJECT_PATH = "/projects/{project:str}"


class PageContext(Struct, frozen=True):
    project: ProjectView
    now: datetime
    obstacles: list[Wait]
    """What waits for the user, apart from blocked and approved tasks."""
    missing_services: list[str]
    """The services that are needed for work to continue, but are not running."""

    @property
    def attention_count(self) -> int:
        """How many things wait for the user."""
        counts = self.project.counts
        return len(self.obstacles) + counts.get("blocked", 0) + counts.get("approved", 0)


class ProjectPage(Struct, frozen=True):
    project: Project
    context: PageContext

    def render(self, template: str, /, **values: object) -> Response[str]:
        return render(template, viewer=caller.get(), context=self.context, tab=template, **values)


@asynccontextmanager
async def open_page(backend: Backend, name: str) -> AsyncIterator[tuple[Connection, ProjectPage]]:
    """Start reading a project's page. Render it after the block, to free the connection sooner."""
    async with backend.read(name) as (db, project):
        await use_custom_plans(db)
        yield db, ProjectPage(project, await load_page_context(db, project))


async def load_page_context(db: Connection, project: Project) -> PageContext:
    view = await load_project_view(db, project)
    _, now = await read_server_times(db)
    obstacles = await load_obstacles(db, project, has_todo="todo" in view.counts)
    return PageContext(view, now, obstacles, await list_missing_services(db, project.name))
