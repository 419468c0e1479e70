"""The pages that show one task's work: the task's own page, its log, and the morning's review."""

from collections.abc import AsyncIterator
from typing import Annotated
from urllib.parse import urlencode

from litestar import Response, get
from litestar.params import FromPath, FromQuery, QueryParameter
from litestar.response import Redirect, Stream

from wakeful.db import tasks
from wakeful_api.backend import BackendDep
from wakeful_api.dashboard.page_context import PROJECT_PATH, open_page
from wakeful_api.dashboard.page_numbers import Paging
from wakeful_api.dashboard.review import load_merge_offer, load_review_list
from wakeful_api.dashboard.task_output import PAGE_BYTES, open_log
from wakeful_api.dashboard.task_work import load_task_work
from wakeful_api.queries.requests import list_open_requests

_TASK = f"{PROJECT_PATH}/tasks/{{key:str}}"

DiffNumber = Annotated[int, QueryParameter(name="diff", ge=0)]


@get(_TASK)
async def task_page(
    backend: BackendDep,
    project: FromPath[str],
    key: FromPath[str],
    log_number: Annotated[int, QueryParameter(name="log", ge=0)] = 0,
    diff_number: DiffNumber = 0,
) -> Response[str]:
    """Show a task. A log page of zero means the last one, which then follows the log."""
    async with open_page(backend, project) as (db, page):
        task = await tasks.load(db, page.project.id, key)
        work = await load_task_work(db, page.project, task, diff_number)
        log = await open_log(db, task)
        paging = Paging(min(log_number or log.last_page, log.last_page), log.last_page, PAGE_BYTES)
        text = await log.read_page(paging.number)
        requests = await list_open_requests(db, page.project.id)
    params = {"log": log_number, "diff": diff_number}
    return page.render(
        "task", work=work, log=text, log_paging=paging, requests=requests, params=params
    )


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


@get(f"{PROJECT_PATH}/review")
async def review_page(
    backend: BackendDep,
    project: FromPath[str],
    task: FromQuery[str] = "",
    step: FromQuery[str] = "",
    diff_number: DiffNumber = 0,
) -> Response[str]:
    """Show one task of the review, or with `step`, the merge that ends it."""
    async with open_page(backend, project) as (db, page):
        requests = await list_open_requests(db, page.project.id)
        queue = await load_review_list(db, page.project, requests, task)
        if not (task or step):
            # The address names the task, so that no update can put another in front of the reader.
            first = {"task": queue.following} if queue.following else {"step": "merge"}
            return Redirect(f"/projects/{page.project.name}/review?{urlencode(first)}")
        work = merge = None
        if task:
            stored = await tasks.load(db, page.project.id, task)
            work = await load_task_work(db, page.project, stored, diff_number)
        else:
            merge = await load_merge_offer(db, page.project)
    return page.render("review", queue=queue, work=work, merge=merge, requests=requests)
