"""Routes that add, show, unblock, reopen and cancel tasks."""

from litestar import Response, get, post
from litestar.params import FromPath, FromQuery, JSONBody
from msgspec.structs import asdict, replace

from wakeful.db import outages, pulls, tasks
from wakeful.db.importing import ResolvedTask, find_next_block
from wakeful.db.stories import find_story_id
from wakeful.domain.model import Status
from wakeful.domain.transitions import user_actions
from wakeful.foundation.errors import ConflictError, InvalidError
from wakeful.foundation.keys import make_key, reserve_unique_key
from wakeful.foundation.text import quote
from wakeful.importer import agent_pool
from wakeful.importer.task_writer import save_tasks
from wakeful.schemas.backlog import BacklogTask
from wakeful.schemas.backlog_validation import validate_task
from wakeful.schemas.request_bodies import NewTask, Unblock
from wakeful.schemas.response_bodies import LogChunk, TaskDetail, TaskView
from wakeful_api.backend import BackendDep
from wakeful_api.projects import task_budget
from wakeful_api.queries.task_output import list_log_chunks, load_patch
from wakeful_api.queries.tasks import find_taken_keys, list_task_views, load_task_detail
from wakeful_api.routes.paging import PageDep

_TASK = "/{project:str}/tasks/{key:str}"


@post("/{project:str}/tasks")
async def add_task(
    backend: BackendDep, project: FromPath[str], data: JSONBody[NewTask]
) -> TaskDetail:
    """Add one task. Unless a key is given, a free one is made from the title."""
    key = make_key(data.title) if data.key is None else data.key
    fields = asdict(replace(data, key=key))
    unread = fields.pop("unread")
    task = BacklogTask(**fields)
    validate_task(task, unread=unread)
    async with backend.change(project) as tx:
        # A long key is cut short before it is numbered, so look for keys that share its start.
        taken = await find_taken_keys(tx.db, tx.project.id, key[:80], task.after)
        if data.key in taken:
            raise ConflictError(f'There is already a task "{key}".')
        if unknown := [after for after in task.after if after not in taken]:
            raise InvalidError(f"It comes after {quote(unknown[0])}, which is not a task.")
        key = reserve_unique_key(key, taken)
        story = await find_story_id(tx.db, tx.project.id, task.story) if task.story else None
        position = await find_next_block(tx.db, tx.project.id)
        await save_tasks(tx, [ResolvedTask(key, task, task.after, story, position, unread=unread)])
        return await load_task_detail(tx.db, tx.project.id, key)


@get("/{project:str}/tasks")
async def list_tasks(
    backend: BackendDep,
    project: FromPath[str],
    page: PageDep,
    status: FromQuery[Status | None] = None,
) -> Response[list[TaskView]]:
    """List the project's tasks, in backlog order."""
    async with backend.read(project) as (db, loaded):
        return page.respond(await list_task_views(db, loaded.id, status, page.after, page.limit))


@get(_TASK)
async def show_task(backend: BackendDep, project: FromPath[str], key: FromPath[str]) -> TaskDetail:
    """Return a task, with its description, its rounds and the verdicts of the gates."""
    async with backend.read(project) as (db, loaded):
        return await load_task_detail(db, loaded.id, key)


@get(
    f"{_TASK}/diff", media_type="text/plain", response_headers={"X-Content-Type-Options": "nosniff"}
)
async def show_diff(backend: BackendDep, project: FromPath[str], key: FromPath[str]) -> bytes:
    """Return the task's latest saved work as a patch, which is empty if there is none."""
    async with backend.read(project) as (db, loaded):
        task = await tasks.load(db, loaded.id, key)
        return await load_patch(db, loaded.id, task.work.commit if task.work else None)


@get(f"{_TASK}/logs")
async def show_logs(
    backend: BackendDep, project: FromPath[str], key: FromPath[str], page: PageDep
) -> Response[list[LogChunk]]:
    """List what the coder and the gates printed for this task, oldest first."""
    async with backend.read(project) as (db, loaded):
        task = await tasks.load(db, loaded.id, key)
        chunks = await list_log_chunks(db, task.id, page.after, page.limit)
    return page.respond(chunks, chunks[-1].id if chunks else None)


@post(f"{_TASK}/unblock", status_code=200)
async def unblock_task(
    backend: BackendDep,
    project: FromPath[str],
    key: FromPath[str],
    data: JSONBody[Unblock | None] = None,
) -> TaskDetail:
    """Return a blocked task to `todo`. It continues from its saved work, unless `fresh` is set."""
    async with backend.change(project) as tx:
        task = await tasks.lock(tx.db, tx.project.id, key)
        pull = await pulls.load(tx.db, task.id) if data and data.fresh else None
        if pull and pull.state == "open" and pull.revision and pull.revision.has_human_commits:
            raise ConflictError(
                f"A person has pushed to {pull.branch}, and starting anew would undo that. "
                "Unblock it with a note instead."
            )
        wanted = asdict(data or Unblock())
        if wanted.pop("round") not in (None, task.rounds) and task.block:
            raise ConflictError(f"{key} has had another round since you read it. Read it again.")
        unblocked = user_actions.unblock(task, **wanted)
        await task_budget.check_can_continue(tx, task, data.budget_micros if data else None)
        await tx.apply(unblocked)
        await outages.forget_lasting(tx.db, tx.project.id)
        return await load_task_detail(tx.db, tx.project.id, key)


@post(f"{_TASK}/reopen", status_code=200)
async def reopen_task(
    backend: BackendDep, project: FromPath[str], key: FromPath[str]
) -> TaskDetail:
    """Return a cancelled or reverted task to `todo`."""
    async with backend.change(project) as tx:
        task = await tasks.lock(tx.db, tx.project.id, key)
        await tx.apply(user_actions.reopen(task))
        await agent_pool.add_missing_agents(tx, [task.module])
        return await load_task_detail(tx.db, tx.project.id, key)


@post(f"{_TASK}/cancel", status_code=200)
async def cancel_task(
    backend: BackendDep, project: FromPath[str], key: FromPath[str]
) -> TaskDetail:
    """Cancel a task. If its coder is running, the coder is killed and its work is saved."""
    async with backend.change(project) as tx:
        task = await tasks.lock(tx.db, tx.project.id, key)
        await tx.apply(user_actions.cancel(task))
        await tasks.withdraw_approval(tx.db, task.id)
        return await load_task_detail(tx.db, tx.project.id, key)
