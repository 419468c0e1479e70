"""What needs git is a row that the gates carry out. Each answers 202, with a request to poll."""

from collections.abc import Mapping
from typing import Any

from litestar import get, post
from litestar.di import NamedDependency
from litestar.params import FromPath, JSONBody

from wakeful.db import tasks
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.transitions.transition import WAKE_GATES
from wakeful.foundation.errors import ConflictError, NotFoundError
from wakeful.schemas.api import RequestView, Revert, Sync
from wakeful.settings import parse
from wakeful_api.backend import Backend
from wakeful_api.projects import activation
from wakeful_api.routes.paging import PathId

_VIEW = "id, kind, status, message, warnings, commit, url"


@post("/{project:str}/check", status_code=202)
async def check(
    backend: NamedDependency[Backend],
    project: FromPath[str],
    data: JSONBody[dict[str, Any] | None] = None,
) -> RequestView:
    """Bring the target up to date and run its tests, as an activation with these settings would."""
    flags = parse(data or {})
    async with backend.change(project) as tx:
        await activation.check(tx, tx.project.layers.activate(flags))
        return await _queue_request(tx, "check", flags)


@post("/{project:str}/sync", status_code=202)
async def sync(
    backend: NamedDependency[Backend], project: FromPath[str], data: JSONBody[Sync | None] = None
) -> RequestView:
    """Rebuild the target on today's base. `reset` gives up what base has not received.

    On a forge, it first looks at the open pull requests, and restacks them.
    """
    async with backend.change(project) as tx:
        return await _queue_request(tx, "sync", {"reset": (data or Sync()).reset})


@post("/{project:str}/merge", status_code=202)
async def merge(backend: NamedDependency[Backend], project: FromPath[str]) -> RequestView:
    """Make the target a tested fast-forward of base, and name its commit. Base is not moved.

    On a forge, it also opens or updates the pull request from the target to base.
    """
    async with backend.change(project) as tx:
        if tx.project.settings.opens_pull_requests:
            raise ConflictError(
                "Each task has a pull request of its own, to be merged on the forge. "
                "`wakeful report` lists them in order."
            )
        return await _queue_request(tx, "merge", {})


@post("/{project:str}/tasks/{key:str}/revert", status_code=202)
async def revert(
    backend: NamedDependency[Backend],
    project: FromPath[str],
    key: FromPath[str],
    data: JSONBody[Revert | None] = None,
) -> RequestView:
    """Take a done task off the target, if the tests pass without it."""
    cascade = (data or Revert()).cascade
    async with backend.change(project) as tx:
        task = await tasks.lock(tx.db, tx.project.id, key)
        if task.status != "done":
            raise ConflictError(f"{key} is {task.status}. Only a done task can be reverted.")
        if tx.project.settings.opens_pull_requests:
            raise ConflictError(f"{key} is merged into base. Revert its pull request on the forge.")
        await tasks.to_revert_with(tx.db, task, cascade=cascade)
        return await _queue_request(tx, "revert", {"key": key, "cascade": cascade})


@get("/{project:str}/requests/{id:int}")
async def show_request(
    backend: NamedDependency[Backend], project: FromPath[str], id: PathId
) -> RequestView:
    async with backend.read(project) as (db, loaded):
        query = f"SELECT {_VIEW} FROM requests WHERE project = $1 AND id = $2"
        if row := await db.fetchrow(query, loaded.id, id):
            return RequestView(**row)
    raise NotFoundError(f"There is no request {id}.")


async def _queue_request(tx: UnitOfWork, kind: str, arguments: Mapping[str, object]) -> RequestView:
    (row,) = await tx.db.fetch(
        f"INSERT INTO requests (project, kind, arguments) VALUES ($1, $2, $3) RETURNING {_VIEW}",
        *(tx.project.id, kind, arguments),
    )
    tx.wake(WAKE_GATES)
    return RequestView(**row)


ROUTES = (check, sync, merge, revert, show_request)
