"""Routes that register, configure, activate and remove projects, and import their backlogs."""

from collections.abc import Sequence
from typing import Any

from litestar import Response, delete, get, patch, post
from litestar.params import FromPath, FromQuery, JSONBody
from msgspec.structs import replace

from wakeful.db.agent_pool import lock_agent_states
from wakeful.domain.setting_problems import find_setting_problems
from wakeful.domain.transitions.transition import Event
from wakeful.foundation.errors import ConflictError
from wakeful.foundation.gc_tuning import collector_paused
from wakeful.foundation.text import dollars
from wakeful.git.remote import check_address
from wakeful.importer.backlog_import import import_backlog
from wakeful.schemas import backlog, backlog_validation
from wakeful.schemas.request_bodies import Import, Move, NewProject, Pause
from wakeful.schemas.response_bodies import Imported, ProjectView, Report
from wakeful.settings import Layers, parse
from wakeful.settings.parsing import find
from wakeful_api.backend import Backend, BackendDep
from wakeful_api.projects import activation, registration
from wakeful_api.queries.projects import load_project_view
from wakeful_api.queries.registry import delete_project, search_projects
from wakeful_api.queries.task_spending import count_unreported_today
from wakeful_api.queries.tasks import has_tasks_under_way, list_sources
from wakeful_api.report import build_report
from wakeful_api.routes.paging import PageDep

# JSON's escapes and field names can triple a backlog's text.
_IMPORT_BYTES = 3 * backlog.MAX_BYTES


@post("/")
async def add_project(backend: BackendDep, data: JSONBody[NewProject]) -> ProjectView:
    """Register a repository as a project, or update the project that it already has."""
    remote = check_address(data.repo)
    # Bad settings are refused before a project is made.
    parse({"base": data.default_branch} if data.default_branch else {})
    activation.check_branches(registration.apply_settings(Layers(), data), data.default_branch)
    alias = data.alias and check_address(data.alias)
    async with backend.database.connection() as db, db.transaction():
        name = await registration.register(db, remote, data.name, alias)
    async with backend.change(name) as tx:
        wanted = registration.preview(tx.project, data)
        await tx.update_project(replace(tx.project, default_branch=wanted.default_branch))
        await activation.configure(tx, wanted.layers)
        names = parse(data.file_settings or {}).keys() | {find(n).name for n in data.settings}
        warnings = find_setting_problems(tx.project, names, tx.now)
    return await _load_view(backend, name, warnings)


@post("/{project:str}/preview", status_code=200)
async def preview_project(
    backend: BackendDep, project: FromPath[str], data: JSONBody[NewProject]
) -> ProjectView:
    """Return the project as it would be after this registration, and store nothing."""
    async with backend.read(project) as (db, loaded):
        return await load_project_view(db, registration.preview(loaded, data))


@post("/{project:str}/move", status_code=200)
async def move_project(
    backend: BackendDep, project: FromPath[str], data: JSONBody[Move]
) -> ProjectView:
    """Record that the repository's folder has moved. Tasks under way continue."""
    async with backend.change(project) as tx:
        await registration.move(tx, check_address(data.old), check_address(data.new))
    return await _load_view(backend, project)


@get("/")
async def list_projects(
    backend: BackendDep, page: PageDep, repo: FromQuery[str | None] = None
) -> Response[list[ProjectView]]:
    """List the projects by name. With `repo`, list only the project of that repository."""
    async with backend.database.connection() as db, db.transaction(isolation="repeatable_read"):
        projects = await search_projects(db, repo, page.after, page.limit)
        return page.respond([await load_project_view(db, project) for project in projects])


@get("/{project:str}")
async def show_project(backend: BackendDep, project: FromPath[str]) -> ProjectView:
    """Return a project's status, settings, task counts and costs."""
    return await _load_view(backend, project)


@patch("/{project:str}")
async def set_settings(
    backend: BackendDep, project: FromPath[str], data: JSONBody[dict[str, Any]]
) -> ProjectView:
    """Change settings, including any that the last activation set. A null restores the default."""
    async with backend.change(project) as tx:
        warnings = await activation.change_settings(tx, data)
    return await _load_view(backend, project, warnings)


@delete("/{project:str}")
async def remove_project(backend: BackendDep, project: FromPath[str]) -> None:
    """Delete a project, with its tasks and saved work. Its repository is not touched."""
    async with backend.change(project) as tx:
        states = await lock_agent_states(tx.db, tx.project.id)
        if "working" in states or await has_tasks_under_way(tx.db, tx.project.id):
            raise ConflictError(
                f"{project} has tasks under way. Pause it and let them end, or cancel them."
            )
        await delete_project(tx.db, tx.project.id)
        tx.record(Event("project.removed", f"{project} is removed."))


@post("/{project:str}/activate", status_code=200)
async def activate(
    backend: BackendDep,
    project: FromPath[str],
    data: JSONBody[dict[str, Any] | None] = None,
    afresh: FromQuery[bool] = False,
) -> ProjectView:
    """Let agents claim tasks. Settings in the body override the project's own.

    The settings of the last activation stay in force, unless `afresh` is set, as `wakeful run`
    does.
    """
    flags = parse(data or {})
    async with backend.change(project) as tx:
        last = tx.project.layers
        layers = last.activate(flags) if afresh else last.resume(flags, tx.now)
        await activation.activate(tx, layers)
        warnings = find_setting_problems(tx.project, flags, tx.now)
    return await _load_view(backend, project, warnings)


@post("/{project:str}/pause", status_code=200)
async def pause(
    backend: BackendDep, project: FromPath[str], data: JSONBody[Pause | None] = None
) -> ProjectView:
    """Stop agents from claiming tasks. Tasks that are under way continue."""
    async with backend.change(project) as tx:
        await tx.pause((data or Pause()).reason)
    return await _load_view(backend, project)


@post("/{project:str}/import", status_code=200, request_max_body_size=_IMPORT_BYTES)
async def import_tasks(
    backend: BackendDep, project: FromPath[str], data: JSONBody[Import]
) -> Imported:
    """Import a backlog: add new tasks, update waiting ones, and cancel those that have left it."""
    backlog_validation.validate(data.backlog)
    async with backend.change(project, "import") as tx:
        # Agents are locked before tasks, so activation comes first.
        if data.activate is not None:
            layers = tx.project.layers.activate(parse(data.activate))
            await activation.activate(tx, layers, expecting=bool(data.backlog.tasks))
        with collector_paused():
            return await import_backlog(tx, data.backlog)


@get("/{project:str}/backlogs")
async def list_backlogs(
    backend: BackendDep, page: PageDep, project: FromPath[str]
) -> Response[list[str]]:
    """List the backlog files that the project's tasks came from."""
    async with backend.read(project) as (db, loaded):
        return page.respond(await list_sources(db, loaded.id, page.after, page.limit))


@get("/{project:str}/report")
async def show_report(backend: BackendDep, project: FromPath[str]) -> Report:
    """Return the project with its tasks, agents, waiting approvals, suggestions and warnings."""
    async with backend.read(project) as (db, loaded):
        return await build_report(db, loaded)


@post("/{project:str}/finish", status_code=200)
async def finish_run(backend: BackendDep, project: FromPath[str]) -> ProjectView:
    """Record that a run has ended, which sends a notification to each `notify` address."""
    async with backend.change(project) as tx:
        view = await load_project_view(tx.db, tx.project)
        counts = ", ".join(f"{count} {status}" for status, count in sorted(view.counts.items()))
        message = f"{counts or 'No tasks'}."
        if view.day_cost_micros is not None:
            at_least = "At least " if await count_unreported_today(tx.db, tx.project.id) else ""
            message += f" {at_least}{dollars(view.day_cost_micros)} in 24 hours."
        tx.record(Event("run.finished", message, data={"counts": view.counts}))
    return await _load_view(backend, project)


async def _load_view(backend: Backend, project: str, warnings: Sequence[str] = ()) -> ProjectView:
    async with backend.read(project) as (db, loaded):
        return replace(await load_project_view(db, loaded), setting_warnings=list(warnings))
