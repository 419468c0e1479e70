"""Routes for a person who has read a task's work: they accept it, or ask for a change."""

from litestar import post
from litestar.params import FromPath, JSONBody

from wakeful.db import tasks
from wakeful.domain.transitions import revisions
from wakeful.domain.transitions.transition import Event
from wakeful.foundation.errors import ConflictError, InvalidError
from wakeful.foundation.text import normalize_text
from wakeful.importer import agent_pool
from wakeful.schemas.request_bodies import Accept, Revise
from wakeful.schemas.response_bodies import RequestView, TaskDetail
from wakeful_api.backend import BackendDep
from wakeful_api.queries.acceptance import set_accepted
from wakeful_api.queries.requests import queue_request
from wakeful_api.queries.tasks import load_task_detail


@post("/{project:str}/tasks/{key:str}/revise", status_code=202)
async def revise(
    backend: BackendDep, project: FromPath[str], key: FromPath[str], data: JSONBody[Revise]
) -> RequestView:
    """Ask for a change to a task that is done, or that waits for approval or for its merge.

    Poll the request. Its `task` then names the task that will make the change: this one, or a new
    linked task if base already has the work.
    """
    if not (note := normalize_text(data.note).strip()):
        raise InvalidError("The note is empty. Say what the coder should change.")
    if data.unread and data.allow:
        raise InvalidError('The revision cannot have "allow", because no person has read it.')
    async with backend.change(project) as tx:
        task = await tasks.lock(tx.db, tx.project.id, key)
        # The gates apply this transition. Here it only refuses a task that cannot be revised.
        revisions.request(task, note, data.allow, unread=data.unread)
        await agent_pool.add_missing_agents(tx, [task.module])
        arguments = {"key": task.key, "note": note, "allow": data.allow, "unread": data.unread}
        return await queue_request(tx, "revise", arguments)


@post("/{project:str}/tasks/{key:str}/accept", status_code=200)
async def accept(
    backend: BackendDep,
    project: FromPath[str],
    key: FromPath[str],
    data: JSONBody[Accept | None] = None,
) -> TaskDetail:
    """Record that a person has read the task's work, and is content with it.

    It only takes the task off the list to review. Nothing lands or is merged because of it.
    """
    wanted = data or Accept()
    async with backend.change(project) as tx:
        task = await tasks.lock(tx.db, tx.project.id, key)
        is_delivered = task.status == "done" or (task.status == "approved" and task.published)
        if wanted.accepted and not (is_delivered and task.work):
            state = "waiting for approval" if task.status == "approved" else task.status
            raise ConflictError(
                f"{key} is {state}. Only work that has landed or has a pull request can be "
                "accepted."
            )
        commit = task.work.commit if task.work else None
        if wanted.commit not in (None, commit):
            raise ConflictError(f"The work of {key} has changed since you read it. Read it again.")
        if await set_accepted(tx.db, task.id, wanted.accepted) or wanted.note:
            verb = "Accepted" if wanted.accepted else "It is no longer accepted"
            message = f"{verb}: {wanted.note}" if wanted.note else f"{verb}."
            facts = {"commit": commit, "accepted": wanted.accepted}
            tx.record(Event("task.reviewed", message, task=task.key, data=facts))
        return await load_task_detail(tx.db, tx.project.id, key)
