"""The dashboard's routes. A page is drawn from one moment of the database."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from typing import Annotated, Literal

from litestar import Response, get
from litestar.di import NamedDependency
from litestar.params import FromPath, FromQuery, QueryParameter
from litestar.response import Stream

from wakeful.db import projects, tasks
from wakeful.db.connection import Connection
from wakeful.domain.model import Project
from wakeful_api.auth.caller import caller
from wakeful_api.backend import Backend
from wakeful_api.dashboard import overview
from wakeful_api.dashboard.board import BoardFilter, board, modules
from wakeful_api.dashboard.graph import graph
from wakeful_api.dashboard.page_context import frame
from wakeful_api.dashboard.patches import read_patch
from wakeful_api.dashboard.rendering import render
from wakeful_api.dashboard.settings_form import build_settings_form
from wakeful_api.dashboard.task_output import open_diff, open_log
from wakeful_api.dashboard.timeline import timeline
from wakeful_api.queries.tasks import load_task_detail
from wakeful_api.routes.paging import Id

_PROJECT = "/projects/{project:str}"
_TASK = f"{_PROJECT}/tasks/{{key:str}}"
_ROWS = 50

Number = Annotated[int, QueryParameter(name="page", ge=0, le=10**6)]
"""Of a page, from 1. Zero is the usual one: the first, or the end of a log."""
Column = Literal["todo", "in_progress", "in_review", "blocked", "done", "dropped"]
Values = Mapping[str, object]


@get("/")
async def projects_page(backend: NamedDependency[Backend], number: Number = 0) -> Response[str]:
    number = number or 1
    async with backend.database.connection() as db, db.transaction(isolation="repeatable_read"):
        query = "SELECT * FROM projects ORDER BY name OFFSET $1 LIMIT $2"
        rows = await db.fetch(query, (number - 1) * _ROWS, _ROWS + 1)
        frames = [await frame(db, projects.of_row(row)) for row in rows[:_ROWS]]
    more = len(rows) > _ROWS
    return render("projects", viewer=caller.get(), contexts=frames, number=number, more=more)


@get(_PROJECT)
async def overview_page(backend: NamedDependency[Backend], project: FromPath[str]) -> Response[str]:
    return await _page(backend, project, "overview", overview.overview)


@get(f"{_PROJECT}/board")
async def board_page(
    backend: NamedDependency[Backend],
    project: FromPath[str],
    search: FromQuery[str] = "",
    module: FromQuery[str] = "",
    story: FromQuery[str] = "",
    column: FromQuery[Column | None] = None,
    number: Number = 0,
) -> Response[str]:
    async def read(db: Connection, loaded: Project) -> Values:
        asked = {"search": search, "module": module, "story": story, "column": column}
        shown = await board(db, loaded, BoardFilter(search, module, story), column, number or 1)
        return {"params": asked, "number": number or 1, **shown}

    return await _page(backend, project, "board", read)


@get(f"{_PROJECT}/stories")
async def stories_page(
    backend: NamedDependency[Backend], project: FromPath[str], number: Number = 0
) -> Response[str]:
    number = number or 1

    async def read(db: Connection, loaded: Project) -> Values:
        rows = await overview.stories(db, loaded, skip=(number - 1) * _ROWS, limit=_ROWS + 1)
        return {"stories": rows[:_ROWS], "number": number, "more": len(rows) > _ROWS}

    return await _page(backend, project, "stories", read)


@get(f"{_PROJECT}/graph")
async def graph_page(
    backend: NamedDependency[Backend],
    project: FromPath[str],
    task: FromQuery[str] = "",
    number: Number = 0,
) -> Response[str]:
    async def read(db: Connection, loaded: Project) -> Values:
        key = task.strip()
        return {"centre": key, "number": number or 1, **await graph(db, loaded, key, number or 1)}

    return await _page(backend, project, "graph", read)


@get(f"{_PROJECT}/timeline")
async def timeline_page(
    backend: NamedDependency[Backend],
    project: FromPath[str],
    hours: Annotated[int, QueryParameter(ge=0, le=168)] = 0,
    before: Annotated[int, QueryParameter(ge=0, le=10**10)] = 0,
) -> Response[str]:
    async def read(db: Connection, loaded: Project) -> Values:
        return {"hours": hours, "before": before, **await timeline(db, loaded, hours, before)}

    return await _page(backend, project, "timeline", read)


@get(f"{_PROJECT}/events")
async def events_page(
    backend: NamedDependency[Backend],
    project: FromPath[str],
    task: FromQuery[str] = "",
    before: Id = 0,
) -> Response[str]:
    async def read(db: Connection, loaded: Project) -> Values:
        rows = await overview.events(db, loaded, limit=_ROWS + 1, before=before, task=task)
        return {"events": rows[:_ROWS], "more": len(rows) > _ROWS, "key": task, "before": before}

    return await _page(backend, project, "events", read)


@get(f"{_PROJECT}/settings")
async def settings_page(backend: NamedDependency[Backend], project: FromPath[str]) -> Response[str]:
    async def read(_: Connection, loaded: Project) -> Values:
        return {"groups": build_settings_form(loaded)}

    return await _page(backend, project, "settings", read)


@get(f"{_PROJECT}/add-task")
async def add_task_page(backend: NamedDependency[Backend], project: FromPath[str]) -> Response[str]:
    async def read(db: Connection, loaded: Project) -> Values:
        return {"modules": await modules(db, loaded)}

    return await _page(backend, project, "add_task", read)


@get(_TASK)
async def task_page(
    backend: NamedDependency[Backend],
    project: FromPath[str],
    key: FromPath[str],
    log_number: Annotated[int, QueryParameter(name="log", ge=0)] = 0,
    diff_number: Annotated[int, QueryParameter(name="diff", ge=0)] = 0,
) -> Response[str]:
    async def read(db: Connection, loaded: Project) -> Values:
        task = await tasks.load(db, loaded.id, key)
        log, diff = await open_log(db, task), await open_diff(db, loaded, task)
        of_log, of_diff = min(log_number or log.last, log.last), min(diff_number or 1, diff.last)
        revert = await db.fetchrow(
            """SELECT status, message FROM requests WHERE project = $1 AND kind = 'revert'
               AND arguments->>'key' = $2 ORDER BY id DESC LIMIT 1""",
            *(loaded.id, task.key),
        )
        return {
            "task": await load_task_detail(db, loaded, key),
            "approval": (await overview.waiting_approvals(db, loaded, [task.key])).get(task.key),
            "revert": revert,
            "params": {"log": log_number, "diff": diff_number},
            "log": {"text": await log.page(of_log), "number": of_log, "last": log.last},
            "diff": {
                "files": read_patch(await diff.page(of_diff)),
                "number": of_diff,
                "last": diff.last,
            },
        }

    return await _page(backend, project, "task", read)


@get(f"{_TASK}/log.txt")
async def whole_log(
    backend: NamedDependency[Backend], project: FromPath[str], key: FromPath[str]
) -> Stream:
    async with backend.read(project) as (db, loaded):
        task = await tasks.load(db, loaded.id, key)

    async def pieces(size: int = 2**20) -> AsyncIterator[bytes]:
        start = 0
        while True:
            # A slow download holds no connection between its pieces.
            async with backend.database.connection() as db:
                piece = await (await open_log(db, task)).read(start, start + size)
            yield piece
            if len(piece) < size:
                return
            start += size

    return Stream(pieces(), media_type="text/plain; charset=utf-8")


async def _page(
    backend: Backend,
    project: str,
    template: str,
    read: Callable[[Connection, Project], Awaitable[Values]],
) -> Response[str]:
    async with backend.read(project) as (db, loaded):
        # Postgres plans a prepared statement once for all values, unless told otherwise, and one
        # project has ten tasks where another has ten thousand.
        await db.execute("SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL jit = off")
        around, values = await frame(db, loaded), await read(db, loaded)
    return render(template, viewer=caller.get(), context=around, tab=template, **values)


ROUTES = (
    projects_page,
    overview_page,
    board_page,
    stories_page,
    graph_page,
    timeline_page,
    events_page,
    settings_page,
    add_task_page,
    task_page,
    whole_log,
)
