"""The pages about a whole project. Each is read in a single transaction, so its parts agree."""

from typing import Annotated, Literal

from litestar import Response, get
from litestar.params import FromPath, FromQuery, QueryParameter

from wakeful.foundation.text import storable
from wakeful_api.auth.caller import caller
from wakeful_api.backend import BackendDep
from wakeful_api.dashboard.board import load_board
from wakeful_api.dashboard.graph import load_graph
from wakeful_api.dashboard.overview import load_overview
from wakeful_api.dashboard.page_context import PROJECT_PATH, load_page_context, open_page
from wakeful_api.dashboard.page_numbers import PageNumber, Paging
from wakeful_api.dashboard.rendering import render
from wakeful_api.dashboard.settings_form import build_settings_form, describe_time_zone
from wakeful_api.dashboard.timeline import load_timeline
from wakeful_api.queries.board import list_modules
from wakeful_api.queries.events import list_latest_events
from wakeful_api.queries.registry import count_projects, search_projects
from wakeful_api.queries.related_tasks import list_unfinished
from wakeful_api.queries.search import find_task_key
from wakeful_api.queries.stories import count_stories, list_story_progress, list_story_titles
from wakeful_api.queries.task_spending import count_unreported_today
from wakeful_api.queries.timeline import list_agent_names
from wakeful_api.routes.paging import Id

_ROWS = 50
_CHOICES = 200

ColumnName = Literal["todo", "in_progress", "in_review", "blocked", "done", "dropped"]


@get("/")
async def projects_page(backend: BackendDep, number: PageNumber = 0) -> Response[str]:
    async with backend.database.connection() as db, db.transaction(isolation="repeatable_read"):
        paging = Paging.of(number, await count_projects(db), _ROWS)
        rows = [
            (await load_page_context(db, project), await count_unreported_today(db, project.id))
            for project in await search_projects(db, None, paging.skip, paging.size)
        ]
    return render("projects", viewer=caller.get(), rows=rows, paging=paging)


@get(PROJECT_PATH)
async def overview_page(backend: BackendDep, project: FromPath[str]) -> Response[str]:
    async with open_page(backend, project) as (db, page):
        overview = await load_overview(db, page.project, page.context.obstacles)
    return page.render("overview", **overview)


@get(f"{PROJECT_PATH}/board")
async def board_page(
    backend: BackendDep,
    project: FromPath[str],
    search: FromQuery[str] = "",
    module: FromQuery[str] = "",
    story: FromQuery[str] = "",
    column: FromQuery[ColumnName | None] = None,
    number: PageNumber = 0,
) -> Response[str]:
    search, module, story = (storable(text.strip()) for text in (search, module, story))
    async with open_page(backend, project) as (db, page):
        board = await load_board(db, page.project, search, module, story, column, number)
    params = {"search": search, "module": module, "story": story, "column": column}
    return page.render("board", params=params, **board)


@get(f"{PROJECT_PATH}/stories")
async def stories_page(
    backend: BackendDep, project: FromPath[str], number: PageNumber = 0
) -> Response[str]:
    async with open_page(backend, project) as (db, page):
        paging = Paging.of(number, await count_stories(db, page.project.id), _ROWS)
        stories = await list_story_progress(db, page.project.id, paging.skip, paging.size)
    return page.render("stories", stories=stories, paging=paging)


@get(f"{PROJECT_PATH}/graph")
async def graph_page(
    backend: BackendDep, project: FromPath[str], task: FromQuery[str] = "", number: PageNumber = 0
) -> Response[str]:
    async with open_page(backend, project) as (db, page):
        graph = await load_graph(db, page.project, task.strip(), number)
    return page.render("graph", typed=task.strip(), **graph)


@get(f"{PROJECT_PATH}/timeline")
async def timeline_page(
    backend: BackendDep,
    project: FromPath[str],
    hours: Annotated[int, QueryParameter(ge=0, le=168)] = 0,
    before: Annotated[int, QueryParameter(ge=0, le=10**10)] = 0,
) -> Response[str]:
    async with open_page(backend, project) as (db, page):
        timeline = await load_timeline(db, page.project.id, hours, before)
    return page.render("timeline", hours=hours, before=before, **timeline)


@get(f"{PROJECT_PATH}/events")
async def events_page(
    backend: BackendDep,
    project: FromPath[str],
    task: FromQuery[str] = "",
    agent: FromQuery[str] = "",
    before: Id = 0,
) -> Response[str]:
    task, agent = task.strip(), agent.strip()
    async with open_page(backend, project) as (db, page):
        id = page.project.id
        key = await find_task_key(db, id, task) if task else None
        events = await list_latest_events(
            db, id, _ROWS + 1, before=before, task=key or task, agent=agent
        )
        agents = await list_agent_names(db, id, _CHOICES)
    return page.render(
        "events",
        events=events[:_ROWS],
        more=len(events) > _ROWS,
        params={"task": task, "agent": agent},
        is_unknown_key=bool(task and not key),
        agents=agents,
        before=before,
    )


@get(f"{PROJECT_PATH}/settings")
async def settings_page(backend: BackendDep, project: FromPath[str]) -> Response[str]:
    async with open_page(backend, project) as (_, page):
        groups = build_settings_form(page.project)
    return page.render("settings", groups=groups, time_zone=describe_time_zone())


@get(f"{PROJECT_PATH}/add-task")
async def add_task_page(backend: BackendDep, project: FromPath[str]) -> Response[str]:
    async with open_page(backend, project) as (db, page):
        modules = await list_modules(db, page.project.id)
        stories = await list_story_titles(db, page.project.id)
        unfinished = await list_unfinished(db, page.project.id, _CHOICES)
    return page.render("add_task", modules=modules, stories=stories, unfinished=unfinished)
