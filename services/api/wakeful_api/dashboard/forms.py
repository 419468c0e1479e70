"""The two routes that only the dashboard's forms use. Neither is public."""

import asyncio
from typing import Annotated, Any

from litestar import post
from litestar.exceptions import PermissionDeniedException
from litestar.params import FromPath, JSONBody
from msgspec import Meta

from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.transitions.transition import Event
from wakeful.foundation.errors import ConflictError, InvalidError
from wakeful.foundation.text import listed
from wakeful.schemas.request_bodies import Body
from wakeful.schemas.response_bodies import RequestView
from wakeful.settings import Stored, parse
from wakeful_api.auth.caller import caller
from wakeful_api.backend import Backend, BackendDep
from wakeful_api.dashboard.page_context import PROJECT_PATH
from wakeful_api.projects import activation
from wakeful_api.queries.pages import list_missing_services
from wakeful_api.queries.requests import find_request, list_open_requests, queue_request

_POLLS, _POLL_SECONDS = 150, 0.1


class MergeForm(Body, kw_only=True):
    base: str
    offered: Annotated[str, Meta(pattern="^[0-9a-f]{64}$")]
    """The digest of the landed work that the page showed."""


@post(f"{PROJECT_PATH}/settings", status_code=200)
async def save_settings(
    backend: BackendDep, project: FromPath[str], data: JSONBody[dict[str, Any]]
) -> dict[str, str]:
    """Change settings as the public route does, but refuse what that route only warns of."""
    if places := parse({name: data[name] for name in ("base", "folder") if data.get(name)}):
        await _check_places_exist(backend, project, places)
    async with backend.change(project) as tx:
        if problems := await activation.change_settings(tx, data):
            raise InvalidError("\n".join([*problems, "Nothing was saved."]))
    return {}


@post(f"{PROJECT_PATH}/merge", status_code=202)
async def merge(
    backend: BackendDep, project: FromPath[str], data: JSONBody[MergeForm]
) -> RequestView:
    """Ask the gates to merge the offered work into base."""
    if not caller.get().session:
        raise PermissionDeniedException("This route is only for a browser that is signed in.")
    arguments = {"base": parse({"base": data.base})["base"], "offered": data.offered}
    async with backend.change(project) as tx:
        if tx.project.settings.opens_pull_requests:
            raise ConflictError(
                "Each task has a pull request of its own. Merge those on the forge."
            )
        requests = await list_open_requests(tx.db, tx.project.id)
        if waiting := [key for key in requests if requests[key]["status"] == "pending"]:
            raise ConflictError(f"A revert or a revision still waits: {listed(waiting)}.")
        tx.record(Event("target.merge_requested", f"Asked for a merge into {arguments['base']}."))
        return await _ask_running_gates(tx, "merge", arguments, "merge")


async def _check_places_exist(backend: Backend, project: str, places: Stored) -> None:
    """Raise unless the gates find this base and folder. The api runs no git, so it cannot look."""
    purpose = f"check {' and '.join(places)}"
    async with backend.change(project) as tx:
        request = await _ask_running_gates(tx, "check", {"only_places": places}, purpose)
    for _ in range(_POLLS):
        await asyncio.sleep(_POLL_SECONDS)
        async with backend.read(project) as (db, loaded):
            request = await find_request(db, loaded.id, request.id) or request
        if request.status == "done":
            return
        if request.status == "failed":
            raise InvalidError(f"{request.message}\nNothing was saved.")
    raise ConflictError(f"The gates are too busy to {purpose}, so nothing was saved. Try again.")


async def _ask_running_gates(
    tx: UnitOfWork, kind: str, arguments: object, purpose: str
) -> RequestView:
    if "gates" in await list_missing_services(tx.db, tx.project.name):
        raise ConflictError(
            f"The gates are not running, so Wakeful cannot {purpose}. To start them, type "
            "`wakeful open` in the project's repository."
        )
    return await queue_request(tx, kind, arguments)
