"""Routes that list, approve and deny the commits that wait for the user."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import msgspec
from litestar import Response, get, post
from litestar.exceptions.http_exceptions import RequestEntityTooLarge
from litestar.params import FromPath, FromQuery, JSONBody
from msgspec import Struct
from msgspec.structs import replace

from wakeful.db import tasks
from wakeful.domain.model import Task
from wakeful.domain.transitions import user_actions
from wakeful.domain.transitions.transition import Transition
from wakeful.foundation.errors import ConflictError, NotFoundError
from wakeful.schemas.request_bodies import MAX_NOTE_LENGTH, Deny
from wakeful.schemas.response_bodies import ApprovalView
from wakeful_api.auth.middleware import AnyRequest
from wakeful_api.backend import Backend, BackendDep
from wakeful_api.queries.acceptance import set_accepted
from wakeful_api.queries.approvals import set_approval_status
from wakeful_api.queries.projects import list_approval_views
from wakeful_api.routes.paging import PageDep, PathId


class _AnyNote(Struct):
    """Reads a note of any length, and ignores the fields beside it."""

    note: str | None = None


@get("/{project:str}/approvals")
async def list_approvals(
    backend: BackendDep,
    project: FromPath[str],
    page: PageDep,
    status: FromQuery[Literal["waiting", "approved", "denied", "withdrawn"] | None] = None,
) -> Response[list[ApprovalView]]:
    """List the project's approvals, oldest first."""
    async with backend.read(project) as (db, loaded):
        approvals = await list_approval_views(db, loaded, status=status)
    approvals = [approval for approval in approvals if approval.id > page.after][: page.limit]
    return page.respond(approvals, approvals[-1].id if approvals else None)


@post("/{project:str}/approvals/{id:int}/approve", status_code=200)
async def approve(
    request: AnyRequest, backend: BackendDep, project: FromPath[str], id: PathId
) -> ApprovalView:
    """Approve the commit, so that it can land.

    If the body is JSON with a `note`, that is kept in the event log. Any other body is ignored.
    """
    note = await _read_note(request)
    return await _decide(backend, project, id, "approved", partial(user_actions.approve, note=note))


@post("/{project:str}/approvals/{id:int}/deny", status_code=200)
async def deny(
    backend: BackendDep, project: FromPath[str], id: PathId, data: JSONBody[Deny | None] = None
) -> ApprovalView:
    """Deny the commit. Its task becomes blocked, with origin `policy`."""
    note = data.note if data else None
    return await _decide(backend, project, id, "denied", lambda task: user_actions.deny(task, note))


async def _read_note(request: AnyRequest) -> str | None:
    """Return the note in a request to approve. If some of it is lost, the note says so.

    Version 0.1.0 ignored the body, so no body may be refused.
    """
    try:
        note = msgspec.json.decode(await request.body(), type=_AnyNote).note
    except RequestEntityTooLarge:
        return "[The request was too large to read, so any note in it is lost.]"
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None
    if note and len(note) > MAX_NOTE_LENGTH:
        cut = f"[The note was cut from {len(note):,} characters to {MAX_NOTE_LENGTH:,}.]"
        return f"{note[:MAX_NOTE_LENGTH]}… {cut}"
    return note


async def _decide(
    backend: Backend,
    project: str,
    id: int,
    status: Literal["approved", "denied"],
    transition: Callable[[Task], Transition],
) -> ApprovalView:
    """Record the user's decision on a waiting approval, and apply it to the task."""
    async with backend.change(project) as tx:
        approval = next(iter(await list_approval_views(tx.db, tx.project, id=id)), None)
        if approval is None:
            raise NotFoundError(f"There is no approval {id}.")
        if approval.status != "waiting":
            raise ConflictError(f"Approval {id} is already {approval.status}.")
        task = await tasks.lock(tx.db, tx.project.id, approval.task)
        await tx.apply(transition(task))
        await set_accepted(tx.db, task.id, status == "approved")
        await set_approval_status(tx.db, id, status)
    return replace(approval, status=status)
