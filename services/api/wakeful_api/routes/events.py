from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated

import msgspec
from litestar import Response, get
from litestar.di import NamedDependency
from litestar.params import FromPath, HeaderParameter
from litestar.response import ServerSentEvent, ServerSentEventMessage

from wakeful.db import tokens
from wakeful.db.connection import Connection, DatabaseUnavailableError
from wakeful.domain.model import Project
from wakeful.runtime.background_tasks import wait
from wakeful.schemas.api import EventView
from wakeful.schemas.tokens import Caller
from wakeful_api.auth.caller import caller
from wakeful_api.backend import Backend
from wakeful_api.routes.paging import Page

POLL_SECONDS = 5
"""The net under LISTEN. Each poll that finds nothing sends a comment, to keep the line open."""


@get("/{project:str}/events")
async def list_events(
    backend: NamedDependency[Backend],
    project: FromPath[str],
    page: NamedDependency[Page],
    accept: Annotated[str, HeaderParameter(name="Accept")] = "",
    resume_from: Annotated[
        int | None, HeaderParameter(name="Last-Event-ID", ge=0, le=2**63 - 1)
    ] = None,
) -> Response[list[EventView]]:
    """The event log, oldest first. With `Accept: text/event-stream` it stays open for new ones."""
    async with backend.read(project) as (db, loaded):
        if "text/event-stream" not in accept:
            events = await _after(db, loaded, page.after, page.limit)
            return page.of(events, events[-1].id if events else None)
    last = page.after if resume_from is None else resume_from
    return ServerSentEvent(_stream_events(backend, loaded, last, caller.get()))  # type: ignore[return-value]


async def _stream_events(
    backend: Backend, project: Project, last: int, reader: Caller
) -> AsyncIterator[ServerSentEventMessage]:
    with backend.feed.follow(project.name) as wakeup:
        while not backend.feed.closed:
            events = []
            with suppress(DatabaseUnavailableError):
                async with backend.database.connection() as db:
                    loaded = await _after(db, project, last, 500)
                    # Asked second, so that nothing written after a revocation is sent.
                    if not await tokens.is_still_admitted(db, reader):
                        return
                    events = loaded
            for event in events:
                last = event.id
                yield ServerSentEventMessage(data=msgspec.json.encode(event).decode(), id=event.id)
            if not events:
                yield ServerSentEventMessage(data=None, comment="waiting")
                await wait(wakeup, POLL_SECONDS)


async def _after(db: Connection, project: Project, last: int, limit: int) -> list[EventView]:
    # A project's event ids commit in order, so none can appear later below `last`.
    rows = await db.fetch(
        """SELECT id, at, type, actor, agent, task, data FROM events
           WHERE project = $1 AND id > $2 ORDER BY id LIMIT $3""",
        project.id,
        last,
        limit,
    )
    return [EventView(**row) for row in rows]


ROUTES = (list_events,)
