"""Routes that need git: check, sync, merge and revert.

The api runs no git. Each route stores a request for the gates to carry out, and answers 202 with
that request, which the client then polls.
"""

from typing import Any

from litestar import get, post
from litestar.params import FromPath, FromQuery, JSONBody

from wakeful.db import tasks
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.transitions.transition import WAKE_GATES
from wakeful.foundation.errors import ConflictError, NotFoundError
from wakeful.schemas.api import RequestView, Revert, Sync
from wakeful.settings import parse
from wakeful_api.backend import BackendDep
from wakeful_api.projects import activation
from wakeful_api.queries.requests import find_request, insert_request
from wakeful_api.queries.tasks import open_tasks_have_checks
from wakeful_api.routes.paging import PathId


@post("/{project:str}/check", status_code=202)
async def check(
    backend: BackendDep,
    project: FromPath[str],
    data: JSONBody[dict[str, Any] | None] = None,
    tasks_have_checks: FromQuery[bool | None] = None,
    reuse: FromQuery[bool] = False,
) -> RequestView:
    """Update the target and run its tests, as an activation with these settings would.

    It fails if no test passes, unless every open task has a `check`. Before an import,
    `tasks_have_checks` says whether the tasks to come do. With `reuse`, tests that passed on the
    same files within the last hour are not run again.
    """
    flags = parse(data or {})
    async with backend.change(project) as tx:
        await activation.check(tx, tx.project.layers.activate(flags))
        if tasks_have_checks is None:
            tasks_have_checks = await open_tasks_have_checks(tx.db, tx.project.id)
        return await _queue_request(
            tx, "check", flags | {"tasks_have_checks": tasks_have_checks, "reuse": reuse}
        )


@post("/{project:str}/sync", status_code=202)
async def sync(
    backend: BackendDep, project: FromPath[str], data: JSONBody[Sync | None] = None
) -> RequestView:
    """Rebuild the target on the latest base. `reset` discards work that has not reached base.

    On a forge, this first refreshes the open pull requests and restacks them.
    """
    async with backend.change(project) as tx:
        return await _queue_request(tx, "sync", {"reset": (data or Sync()).reset})


@post("/{project:str}/merge", status_code=202)
async def merge(backend: BackendDep, project: FromPath[str]) -> RequestView:
    """Make the target a tested fast-forward of base, and report its commit. Base is not moved.

    On a forge, this also opens or updates the pull request from the target to base.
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
    backend: BackendDep,
    project: FromPath[str],
    key: FromPath[str],
    data: JSONBody[Revert | None] = None,
) -> RequestView:
    """Remove a done task's work from the target, if the tests pass without it."""
    cascade = (data or Revert()).cascade
    async with backend.change(project) as tx:
        task = await tasks.lock(tx.db, tx.project.id, key)
        if task.landed is None:
            raise ConflictError(f"{key} is {task.status}. Only a done task can be reverted.")
        if tx.project.settings.opens_pull_requests:
            raise ConflictError(f"{key} is merged into base. Revert its pull request on the forge.")
        # This raises if done tasks come after this one, unless `cascade` reverts them too.
        await tasks.done_dependents(tx.db, task, cascade=cascade)
        return await _queue_request(tx, "revert", {"key": key, "cascade": cascade})


@get("/{project:str}/requests/{id:int}")
async def show_request(backend: BackendDep, project: FromPath[str], id: PathId) -> RequestView:
    """Return the status of a check, sync, merge or revert. Poll it until it is not `pending`."""
    async with backend.read(project) as (db, loaded):
        if request := await find_request(db, loaded.id, id):
            return request
    raise NotFoundError(f"There is no request {id}.")


async def _queue_request(tx: UnitOfWork, kind: str, arguments: object) -> RequestView:
    """Store a request. The gates are woken once the transaction commits."""
    tx.wake(WAKE_GATES)
    return await insert_request(tx.db, tx.project.id, kind, arguments)
