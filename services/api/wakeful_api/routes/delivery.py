"""Routes that need git: check, sync, merge and revert.

The api runs no git. Each route stores a request for the gates to carry out, and answers 202 with
that request, which the client then polls.
"""

from typing import Any

import msgspec
from litestar import get, post
from litestar.params import FromPath, FromQuery, JSONBody
from msgspec.structs import replace

from wakeful.db import tasks
from wakeful.domain.issues import followed_sources
from wakeful.foundation.errors import ConflictError, NotFoundError
from wakeful.schemas.request_bodies import Preflight, Prepare, Revert, Sync
from wakeful.schemas.response_bodies import RequestView
from wakeful.settings import parse
from wakeful_api.backend import Backend, BackendDep
from wakeful_api.projects import activation, registration
from wakeful_api.queries.requests import find_request, queue_request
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
    """Test the target as an activation with these settings would build it. Nothing is changed.

    It fails if no test passes, unless every open task has a `check`. Before an import,
    `tasks_have_checks` says whether the tasks to come do. With `reuse`, tests that passed on the
    same files within the last hour are not run again.
    """
    wanted = Preflight(settings=data or {}, tasks_have_checks=tasks_have_checks, reuse=reuse)
    return await _queue_check(backend, project, wanted)


@post("/{project:str}/preflight", status_code=202)
async def preflight(
    backend: BackendDep, project: FromPath[str], data: JSONBody[Preflight]
) -> RequestView:
    """Like `check`, for the project as it would be after a registration that is not yet made."""
    return await _queue_check(backend, project, data)


@post("/{project:str}/prepare", status_code=202)
async def prepare(
    backend: BackendDep, project: FromPath[str], data: JSONBody[Prepare]
) -> RequestView:
    """Bring the target up to date for a run that has passed its check and has been activated.

    It also imports the issues that the run follows, and warns of open tasks whose commits the
    target has already.
    """
    async with backend.change(project) as tx:
        if not (checked := await find_request(tx.db, tx.project.id, data.check)):
            raise NotFoundError(f"There is no request {data.check}.")
        return await queue_request(tx, "check", {"passed_with": checked.warnings})


@post("/{project:str}/sync", status_code=202)
async def sync(
    backend: BackendDep, project: FromPath[str], data: JSONBody[Sync | None] = None
) -> RequestView:
    """Rebuild the target on the latest base. `reset` discards work that has not reached base.

    On a forge, this first refreshes the open pull requests and restacks them. Afterwards it polls
    the project's issues.
    """
    async with backend.change(project) as tx:
        return await queue_request(tx, "sync", {"reset": (data or Sync()).reset})


@post("/{project:str}/merge", status_code=202)
async def merge(backend: BackendDep, project: FromPath[str]) -> RequestView:
    """Make the target a tested fast-forward of base, and report its commit. Base is not moved.

    On a forge, this also opens or updates the pull request from the target to base.
    """
    async with backend.change(project) as tx:
        if tx.project.settings.opens_pull_requests:
            raise ConflictError(
                "Each task has a pull request of its own, to be merged on the forge."
            ).with_cli_hint("`wakeful report` lists them in order.")
        return await queue_request(tx, "merge", {})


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
        return await queue_request(tx, "revert", {"key": key, "cascade": cascade})


@get("/{project:str}/requests/{id:int}")
async def show_request(backend: BackendDep, project: FromPath[str], id: PathId) -> RequestView:
    """Return the status of a request to the gates. Poll it until it is not `pending`."""
    async with backend.read(project) as (db, loaded):
        if request := await find_request(db, loaded.id, id):
            return request
    raise NotFoundError(f"There is no request {id}.")


async def _queue_check(backend: Backend, name: str, data: Preflight) -> RequestView:
    flags, have_checks = parse(data.settings), data.tasks_have_checks
    async with backend.change(name) as tx:
        project = registration.preview(tx.project, data.project) if data.project else tx.project
        layers = project.layers.activate(flags)
        await activation.check(tx, layers, project.default_branch)
        if have_checks is None and not followed_sources(layers.resolve()):
            have_checks = await open_tasks_have_checks(tx.db, project.id)
        wanted = msgspec.to_builtins(replace(project, layers=layers, polling=None))
        arguments = {"as": wanted, "tasks_have_checks": have_checks, "reuse": data.reuse}
        arguments["only_issues"] = data.only_issues
        return await queue_request(tx, "check", arguments)
