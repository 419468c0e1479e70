from litestar import Response, get, post
from litestar.di import NamedDependency
from litestar.params import FromPath, FromQuery, JSONBody
from msgspec.structs import asdict, replace

from wakeful.db import pulls, tasks
from wakeful.domain.model import Status
from wakeful.domain.transitions import user_actions
from wakeful.foundation.errors import ConflictError, InvalidError
from wakeful.foundation.keys import free_key, make_key
from wakeful.foundation.text import dollars, quote
from wakeful.schemas.api import LogChunk, NewTask, TaskDetail, TaskView, Unblock
from wakeful.schemas.backlog import BacklogTask, validate_task
from wakeful_api.backend import Backend
from wakeful_api.importer import new_tasks
from wakeful_api.importer.new_tasks import TaskDraft
from wakeful_api.projects import agent_pool
from wakeful_api.queries.tasks import list_task_views, load_task_detail
from wakeful_api.routes.paging import Page
from wakeful_api.routes.stories import find_story

_TASK = "/{project:str}/tasks/{key:str}"


@post("/{project:str}/tasks")
async def add_task(
    backend: NamedDependency[Backend], project: FromPath[str], data: JSONBody[NewTask]
) -> TaskDetail:
    key = make_key(data.title) if data.key is None else data.key
    task = BacklogTask(**asdict(replace(data, key=key)))
    validate_task(task)
    async with backend.change(project) as tx:
        query = (
            "SELECT key FROM tasks WHERE project = $1 AND (starts_with(key, $2) OR key = ANY($3))"
        )
        taken = {
            row["key"] for row in await tx.db.fetch(query, tx.project.id, key[:80], task.after)
        }
        if data.key in taken:
            raise ConflictError(f'There is already a task "{key}".')
        if unknown := [after for after in task.after if after not in taken]:
            raise InvalidError(f"It comes after {quote(unknown[0])}, which is not a task.")
        key = free_key(key, taken)
        story = await find_story(tx, task.story) if task.story else None
        await new_tasks.write(
            tx, [TaskDraft(key, task, task.after, story, await new_tasks.find_next_block(tx))]
        )
        return await load_task_detail(tx.db, tx.project, key)


@get("/{project:str}/tasks")
async def list_tasks(
    backend: NamedDependency[Backend],
    project: FromPath[str],
    page: NamedDependency[Page],
    status: FromQuery[Status | None] = None,
) -> Response[list[TaskView]]:
    async with backend.read(project) as (db, loaded):
        return page.of(
            await list_task_views(db, loaded, status=status, skip=page.after, limit=page.limit)
        )


@get(_TASK)
async def show_task(
    backend: NamedDependency[Backend], project: FromPath[str], key: FromPath[str]
) -> TaskDetail:
    async with backend.read(project) as (db, loaded):
        return await load_task_detail(db, loaded, key)


@get(
    f"{_TASK}/diff", media_type="text/plain", response_headers={"X-Content-Type-Options": "nosniff"}
)
async def show_diff(
    backend: NamedDependency[Backend], project: FromPath[str], key: FromPath[str]
) -> bytes:
    """The task's latest saved work, as a patch. It is empty if there is none."""
    async with backend.read(project) as (db, loaded):
        task = await tasks.load(db, loaded.id, key)
        query = "SELECT patch FROM bundles WHERE project = $1 AND commit = $2"
        return await db.fetchval(query, loaded.id, task.work and task.work.commit) or b""


@get(f"{_TASK}/logs")
async def show_logs(
    backend: NamedDependency[Backend],
    project: FromPath[str],
    key: FromPath[str],
    page: NamedDependency[Page],
) -> Response[list[LogChunk]]:
    """What the coder and the gates printed."""
    async with backend.read(project) as (db, loaded):
        task = await tasks.load(db, loaded.id, key)
        query = "SELECT id, round, text FROM logs WHERE task = $1 AND id > $2 ORDER BY id LIMIT $3"
        chunks = [LogChunk(**row) for row in await db.fetch(query, task.id, page.after, page.limit)]
    return page.of(chunks, chunks[-1].id if chunks else None)


@post(f"{_TASK}/unblock", status_code=200)
async def unblock_task(
    backend: NamedDependency[Backend],
    project: FromPath[str],
    key: FromPath[str],
    data: JSONBody[Unblock | None] = None,
) -> TaskDetail:
    """Return a blocked task to `todo`. It goes on from its saved work, unless `fresh`."""
    async with backend.change(project) as tx:
        task = await tasks.lock(tx.db, tx.project.id, key)
        pull = await pulls.load(tx.db, task.id) if data and data.fresh else None
        if pull and pull.state == "open" and pull.revision and pull.revision.has_human_commits:
            raise ConflictError(
                f"A person has pushed to {pull.branch}, and starting anew would undo that. "
                "Unblock it with a note instead."
            )
        await tx.apply(user_actions.unblock(task, **asdict(data or Unblock())))
        detail = await load_task_detail(tx.db, tx.project, key)
        budget, cost = data and data.budget_micros, detail.cost_micros
        if budget and cost and budget <= cost:
            raise ConflictError(
                f"{key} has cost {dollars(cost)}, prepaid costs included. A budget is the task's "
                "total, so give more than that."
            )
        return detail


@post(f"{_TASK}/reopen", status_code=200)
async def reopen_task(
    backend: NamedDependency[Backend], project: FromPath[str], key: FromPath[str]
) -> TaskDetail:
    """Return a cancelled or reverted task to `todo`."""
    async with backend.change(project) as tx:
        task = await tasks.lock(tx.db, tx.project.id, key)
        await tx.apply(user_actions.reopen(task))
        await agent_pool.staff(tx, [task.module])
        return await load_task_detail(tx.db, tx.project, key)


@post(f"{_TASK}/cancel", status_code=200)
async def cancel_task(
    backend: NamedDependency[Backend], project: FromPath[str], key: FromPath[str]
) -> TaskDetail:
    """Give a task up. Its coder is killed, and its work is saved."""
    async with backend.change(project) as tx:
        task = await tasks.lock(tx.db, tx.project.id, key)
        await tx.apply(user_actions.cancel(task))
        await tasks.withdraw_approval(tx.db, task.id)
        return await load_task_detail(tx.db, tx.project, key)


ROUTES = (
    add_task,
    list_tasks,
    show_task,
    show_diff,
    show_logs,
    unblock_task,
    reopen_task,
    cancel_task,
)
