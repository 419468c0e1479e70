"""The dashboard's pages. Each one is read in a single transaction, so its parts agree."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated, Literal

from litestar import Response, get
from litestar.params import FromPath, FromQuery, QueryParameter
from litestar.response import Stream
from msgspec import Struct

from wakeful.db import tasks
from wakeful.db.connection import Connection
from wakeful.db.stories import list_story_progress
from wakeful.domain.model import Project
from wakeful.foundation.text import storable
from wakeful_api.auth.caller import caller
from wakeful_api.backend import Backend, BackendDep
from wakeful_api.dashboard.board import load_board
from wakeful_api.dashboard.graph import load_graph
from wakeful_api.dashboard.overview import load_overview
from wakeful_api.dashboard.page_context import PageContext, load_page_context
from wakeful_api.dashboard.patches import read_patch
from wakeful_api.dashboard.rendering import render
from wakeful_api.dashboard.settings_form import build_settings_form
from wakeful_api.dashboard.task_output import open_diff, open_log
from wakeful_api.dashboard.timeline import load_timeline
from wakeful_api.queries.approvals import find_waiting_approvals
from wakeful_api.queries.board import BoardFilter, list_modules
from wakeful_api.queries.events import list_latest_events
from wakeful_api.queries.pages import use_custom_plans
from wakeful_api.queries.registry import list_projects
from wakeful_api.queries.requests import find_latest_revert
from wakeful_api.queries.tasks import load_task_detail
from wakeful_api.routes.paging import Id

_PROJECT = "/projects/{project:str}"
_TASK = f"{_PROJECT}/tasks/{{key:str}}"
_ROWS = 50

PageNumber = Annotated[int, QueryParameter(name="page", ge=0, le=10**6)]
"""Pages count from 1. Zero asks for the default: the first page, or the last page of a log."""
ColumnName = Literal["todo", "in_progress", "in_review", "blocked", "done", "dropped"]


class _ProjectPage(Struct, frozen=True):
    project: Project
    context: PageContext

    def render(self, template: str, /, **values: object) -> Response[str]:
        return render(template, viewer=caller.get(), context=self.context, tab=template, **values)


@asynccontextmanager
async def _open_page(backend: Backend, name: str) -> AsyncIterator[tuple[Connection, _ProjectPage]]:
    """Start reading a project's page. Render it after the block, to free the connection sooner."""
    async with backend.read(name) as (db, project):
        await use_custom_plans(db)
        yield db, _ProjectPage(project, await load_page_context(db, project))


@get("/")
async def projects_page(backend: BackendDep, number: PageNumber = 0) -> Response[str]:
    number = number or 1
    async with backend.database.connection() as db, db.transaction(isolation="repeatable_read"):
        projects = await list_projects(db, (number - 1) * _ROWS, _ROWS + 1)
        contexts = [await load_page_context(db, project) for project in projects[:_ROWS]]
    more = len(projects) > _ROWS
    return render("projects", viewer=caller.get(), contexts=contexts, number=number, more=more)


@get(_PROJECT)
async def overview_page(backend: BackendDep, project: FromPath[str]) -> Response[str]:
    async with _open_page(backend, project) as (db, page):
        overview = await load_overview(db, page.project)
    return page.render("overview", **overview)


@get(f"{_PROJECT}/board")
async def board_page(
    backend: BackendDep,
    project: FromPath[str],
    search: FromQuery[str] = "",
    module: FromQuery[str] = "",
    story: FromQuery[str] = "",
    column: FromQuery[ColumnName | None] = None,
    number: PageNumber = 0,
) -> Response[str]:
    async with _open_page(backend, project) as (db, page):
        where = BoardFilter(page.project.id, *map(storable, (search.strip(), module, story)))
        board = await load_board(db, where, column, number or 1)
    params = {"search": search, "module": module, "story": story, "column": column}
    return page.render("board", params=params, number=number or 1, **board)


@get(f"{_PROJECT}/stories")
async def stories_page(
    backend: BackendDep, project: FromPath[str], number: PageNumber = 0
) -> Response[str]:
    number = number or 1
    async with _open_page(backend, project) as (db, page):
        skip = (number - 1) * _ROWS
        stories = await list_story_progress(db, page.project.id, skip=skip, limit=_ROWS + 1)
    return page.render("stories", stories=stories[:_ROWS], number=number, more=len(stories) > _ROWS)


@get(f"{_PROJECT}/graph")
async def graph_page(
    backend: BackendDep, project: FromPath[str], task: FromQuery[str] = "", number: PageNumber = 0
) -> Response[str]:
    async with _open_page(backend, project) as (db, page):
        graph = await load_graph(db, page.project.id, task.strip(), number or 1)
    return page.render("graph", centre=task.strip(), number=number or 1, **graph)


@get(f"{_PROJECT}/timeline")
async def timeline_page(
    backend: BackendDep,
    project: FromPath[str],
    hours: Annotated[int, QueryParameter(ge=0, le=168)] = 0,
    before: Annotated[int, QueryParameter(ge=0, le=10**10)] = 0,
) -> Response[str]:
    async with _open_page(backend, project) as (db, page):
        timeline = await load_timeline(db, page.project.id, hours, before)
    return page.render("timeline", hours=hours, before=before, **timeline)


@get(f"{_PROJECT}/events")
async def events_page(
    backend: BackendDep, project: FromPath[str], task: FromQuery[str] = "", before: Id = 0
) -> Response[str]:
    async with _open_page(backend, project) as (db, page):
        events = await list_latest_events(db, page.project.id, _ROWS + 1, before, task)
    more = len(events) > _ROWS
    return page.render("events", events=events[:_ROWS], more=more, key=task, before=before)


@get(f"{_PROJECT}/settings")
async def settings_page(backend: BackendDep, project: FromPath[str]) -> Response[str]:
    async with _open_page(backend, project) as (_, page):
        groups = build_settings_form(page.project)
    return page.render("settings", groups=groups)


@get(f"{_PROJECT}/add-task")
async def add_task_page(backend: BackendDep, project: FromPath[str]) -> Response[str]:
    async with _open_page(backend, project) as (db, page):
        modules = await list_modules(db, page.project.id)
    return page.render("add_task", modules=modules)


@get(_TASK)
async def task_page(
    backend: BackendDep,
    project: FromPath[str],
    key: FromPath[str],
    log_number: Annotated[int, QueryParameter(name="log", ge=0)] = 0,
    diff_number: Annotated[int, QueryParameter(name="diff", ge=0)] = 0,
) -> Response[str]:
    async with _open_page(backend, project) as (db, page):
        task = await tasks.load(db, page.project.id, key)
        log, diff = await open_log(db, task), await open_diff(db, page.project, task)
        log_page = min(log_number or log.last_page, log.last_page)
        diff_page = min(diff_number or 1, diff.last_page)
        approvals = await find_waiting_approvals(db, page.project.id, [task.key])
        files = read_patch(await diff.read_page(diff_page))
        text = await log.read_page(log_page)
        values = {
            "task": await load_task_detail(db, page.project.id, key),
            "approval": approvals.get(task.key),
            "revert": await find_latest_revert(db, page.project.id, task.key),
            "params": {"log": log_number, "diff": diff_number},
            "log": {"text": text, "number": log_page, "last": log.last_page},
            "diff": {"files": files, "number": diff_page, "last": diff.last_page},
        }
    return page.render("task", **values)


@get(f"{_TASK}/log.txt")
async def whole_log(backend: BackendDep, project: FromPath[str], key: FromPath[str]) -> Stream:
    async with backend.read(project) as (db, loaded):
        task = await tasks.load(db, loaded.id, key)

    async def read_pieces(size: int = 2**20) -> AsyncIterator[bytes]:
        start = 0
        while True:
            # Connect for each piece, so that a slow download does not hold a connection.
            async with backend.database.connection() as db:
                piece = await (await open_log(db, task)).read(start, start + size)
            yield piece
            if len(piece) < size:
                return
            start += size

    return Stream(read_pieces(), media_type="text/plain; charset=utf-8")
