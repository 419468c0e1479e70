"""The route that serves a project's event log, as a list or as a live stream."""

from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated

import msgspec
from litestar import Response, get
from litestar.params import FromPath, HeaderParameter
from litestar.response import ServerSentEvent, ServerSentEventMessage

from wakeful.db import tokens
from wakeful.db.connection import DatabaseUnavailableError
from wakeful.domain.model import Project
from wakeful.runtime.background_tasks import wait_and_clear
from wakeful.schemas.response_bodies import EventView
from wakeful.schemas.tokens import Caller
from wakeful_api.auth.caller import caller
from wakeful_api.backend import Backend, BackendDep
from wakeful_api.queries.events import list_events_after
from wakeful_api.routes.paging import PageDep

POLL_SECONDS = 5
"""How often a stream polls Postgres, in case a notification was lost. A poll that finds nothing
sends a comment, to keep the connection open."""


@get("/{project:str}/events")
async def list_events(
    backend: BackendDep,
    project: FromPath[str],
    page: PageDep,
    accept: Annotated[str, HeaderParameter(name="Accept")] = "",
    resume: Annotated[int | None, HeaderParameter(name="Last-Event-ID", ge=0, le=2**63 - 1)] = None,
) -> Response[list[EventView]]:
    """List the project's events, oldest first.

    With `Accept: text/event-stream`, the response stays open and sends new events as they happen.
    """
    async with backend.read(project) as (db, loaded):
        if "text/event-stream" not in accept:
            events = await list_events_after(db, loaded.id, page.after, page.limit)
            return page.respond(events, events[-1].id if events else None)
    last = page.after if resume is None else resume
    return ServerSentEvent(_stream_events(backend, loaded, last, caller.get()))  # type: ignore[return-value]


async def _stream_events(
    backend: Backend, project: Project, last: int, reader: Caller
) -> AsyncIterator[ServerSentEventMessage]:
    """Yield the events after `last`, until the api stops or the reader loses access."""
    with backend.feed.follow(project.name) as wakeup:
        while not backend.feed.closed:
            events = []
            with suppress(DatabaseUnavailableError):
                async with backend.database.connection() as db:
                    unsent = await list_events_after(db, project.id, last, 500)
                    # Check access after reading, so that no event later than a revocation is sent.
                    if not await tokens.is_still_valid(db, reader):
                        return
                    events = unsent
            for event in events:
                last = event.id
                yield ServerSentEventMessage(data=msgspec.json.encode(event).decode(), id=event.id)
            if not events:
                yield ServerSentEventMessage(data=None, comment="waiting")
                await wait_and_clear(wakeup, POLL_SECONDS)
