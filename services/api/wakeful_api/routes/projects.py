from typing import Any

from litestar import Response, delete, get, patch, post
from litestar.di import NamedDependency
from litestar.params import FromPath, FromQuery, JSONBody
from msgspec.structs import replace

from wakeful.db import projects
from wakeful.db.tasks import IS_UNDER_WAY
from wakeful.domain.transitions.transition import Event
from wakeful.foundation.errors import ConflictError
from wakeful.foundation.gc_tuning import collector_paused
from wakeful.foundation.text import dollars, storable
from wakeful.git.remote import check_address
from wakeful.schemas import backlog
from wakeful.schemas.api import Import, Imported, NewProject, Pause, ProjectView, Report
from wakeful.settings import Layers, parse
from wakeful.settings.reading import find
from wakeful_api.backend import Backend
from wakeful_api.importer.backlog_import import import_backlog
from wakeful_api.projects import activation
from wakeful_api.projects.registration import register
from wakeful_api.queries.projects import project_view
from wakeful_api.queries.report import report
from wakeful_api.routes.paging import Page

# JSON's escapes and field names can triple a backlog's text.
_IMPORT_BYTES = 3 * backlog.MAX_BYTES


@post("/")
async def add_project(backend: NamedDependency[Backend], data: JSONBody[NewProject]) -> ProjectView:
    """Register a repository, or update the project that it already has."""
    remote = check_address(data.repo)
    file = None if data.file_settings is None else parse(data.file_settings)
    default_branch = parse({"base": data.default_branch})["base"] if data.default_branch else None

    def apply_settings(layers: Layers) -> Layers:
        return (layers if file is None else layers.with_file(file)).patch(data.settings)

    activation.check_branches(apply_settings(Layers()), data.default_branch)
    async with backend.database.connection() as db, db.transaction():
        name = await register(db, remote, data.name, data.alias and check_address(data.alias))
    async with backend.change(name) as tx:
        if default_branch:
            await tx.update_project(replace(tx.project, default_branch=str(default_branch)))
        await activation.configure(tx, apply_settings(tx.project.layers))
    return await _load_view(backend, name)


@get("/")
async def list_projects(
    backend: NamedDependency[Backend],
    page: NamedDependency[Page],
    repo: FromQuery[str | None] = None,
) -> Response[list[ProjectView]]:
    async with backend.database.connection() as db, db.transaction(isolation="repeatable_read"):
        rows = await db.fetch(
            """SELECT * FROM projects WHERE $1::text IS NULL OR remote = $1 OR $1 = ANY(aliases)
               ORDER BY name OFFSET $2 LIMIT $3""",
            repo and storable(repo),
            page.after,
            page.limit,
        )
        return page.of([await project_view(db, projects.of_row(row)) for row in rows])


@get("/{project:str}")
async def show_project(backend: NamedDependency[Backend], project: FromPath[str]) -> ProjectView:
    return await _load_view(backend, project)


@patch("/{project:str}")
async def set_settings(
    backend: NamedDependency[Backend], project: FromPath[str], data: JSONBody[dict[str, Any]]
) -> ProjectView:
    """Overwrite settings, the last activation's too. A null puts one back to its default."""
    async with backend.change(project) as tx:
        before = tx.project.layers
        await activation.configure(tx, before.patch(data))
        if tx.project.layers != before:
            # Names alone, since values may be secret.
            names = sorted({find(name).name for name in data})
            said = f"Set {', '.join(names)}."
            tx.record(Event("project.configured", said, data={"settings": names}))
    return await _load_view(backend, project)


@delete("/{project:str}")
async def remove_project(backend: NamedDependency[Backend], project: FromPath[str]) -> None:
    """Forget a project, with its tasks and saved work. Its repository is not touched."""
    async with backend.change(project) as tx:
        id = tx.project.id
        locking = "SELECT state FROM agents WHERE project = $1 ORDER BY id FOR UPDATE"
        agents = await tx.db.fetch(locking, id)
        query = f"SELECT true FROM tasks WHERE project = $1 AND {IS_UNDER_WAY}"
        if any(agent["state"] == "working" for agent in agents) or await tx.db.fetchval(query, id):
            raise ConflictError(
                f"{project} has tasks under way. Pause it and let them end, or cancel them."
            )
        await tx.db.execute("DELETE FROM projects WHERE id = $1", id)
        tx.record(Event("project.removed", f"{project} is removed."))


@post("/{project:str}/activate", status_code=200)
async def activate(
    backend: NamedDependency[Backend],
    project: FromPath[str],
    data: JSONBody[dict[str, Any] | None] = None,
    afresh: FromQuery[bool] = False,
) -> ProjectView:
    """Let agents claim. The body holds settings, which win over the project's.

    Those of the last activation stay in force, unless this one begins `afresh`, as a run does.
    """
    flags = parse(data or {})
    async with backend.change(project) as tx:
        last = tx.project.layers
        await activation.activate(
            tx, last.activate(flags) if afresh else last.resume(flags, tx.now)
        )
    return await _load_view(backend, project)


@post("/{project:str}/pause", status_code=200)
async def pause(
    backend: NamedDependency[Backend], project: FromPath[str], data: JSONBody[Pause | None] = None
) -> ProjectView:
    """Stop claims. Tasks under way go on."""
    async with backend.change(project) as tx:
        await tx.pause((data or Pause()).reason)
    return await _load_view(backend, project)


@post("/{project:str}/import", status_code=200, request_max_body_size=_IMPORT_BYTES)
async def import_tasks(
    backend: NamedDependency[Backend], project: FromPath[str], data: JSONBody[Import]
) -> Imported:
    """Add a file's new tasks, update its waiting ones, and cancel those that have left it."""
    backlog.validate(data.backlog)
    async with backend.change(project, "import") as tx:
        # Agents are locked before tasks, so activation comes first.
        if data.activate is not None:
            layers = tx.project.layers.activate(parse(data.activate))
            await activation.activate(tx, layers, expecting=bool(data.backlog.tasks))
        with collector_paused():
            return await import_backlog(tx, data.backlog)


@get("/{project:str}/backlogs")
async def list_backlogs(
    backend: NamedDependency[Backend], page: NamedDependency[Page], project: FromPath[str]
) -> Response[list[str]]:
    """The files from which the project's tasks came."""
    async with backend.read(project) as (db, loaded):
        rows = await db.fetch(
            """SELECT DISTINCT source FROM tasks WHERE project = $1 AND source IS NOT NULL
               ORDER BY source OFFSET $2 LIMIT $3""",
            *(loaded.id, page.after, page.limit),
        )
    return page.of([row["source"] for row in rows])


@get("/{project:str}/report")
async def show_report(backend: NamedDependency[Backend], project: FromPath[str]) -> Report:
    async with backend.read(project) as (db, loaded):
        return await report(db, loaded)


@post("/{project:str}/finish", status_code=200)
async def finish_run(backend: NamedDependency[Backend], project: FromPath[str]) -> ProjectView:
    """Record that a run has ended, and so notify whoever asked to be told."""
    async with backend.change(project) as tx:
        view = await project_view(tx.db, tx.project)
        said = ", ".join(f"{count} {status}" for status, count in sorted(view.counts.items()))
        spent = (
            "" if view.day_cost_micros is None else f" {dollars(view.day_cost_micros)} in 24 hours."
        )
        tx.record(
            Event("run.finished", f"{said or 'No tasks'}.{spent}", data={"counts": view.counts})
        )
    return await _load_view(backend, project)


async def _load_view(backend: Backend, project: str) -> ProjectView:
    async with backend.read(project) as (db, loaded):
        return await project_view(db, loaded)


ROUTES = (
    add_project,
    list_projects,
    show_project,
    set_settings,
    remove_project,
    activate,
    pause,
    import_tasks,
    list_backlogs,
    show_report,
    finish_run,
)
