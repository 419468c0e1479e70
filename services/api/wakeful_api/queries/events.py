"""Reads the `events` table."""

from datetime import datetime
from uuid import UUID

from msgspec import Struct

from wakeful.db.connection import Connection
from wakeful.foundation.text import storable
from wakeful.schemas.response_bodies import EventView

_REDUNDANT = ["task.claimed", "task.question", "dev.awaiting_gate", "dev.blocked", "dev.idle"]
_WITHOUT_NOTE = ["Unblocked.", "Approved.", "Accepted.", "It is no longer accepted."]
_SUMMARY = "id, at, type, agent, task, data->>'by' AS by, coalesce(data->>'message', '') AS message"


class EventSummary(Struct, frozen=True):
    id: int
    at: datetime
    type: str
    agent: str | None
    task: str | None
    by: str | None
    """The name of the token that caused the event, if a person did."""
    message: str


async def list_events_after(db: Connection, project: UUID, id: int, limit: int) -> list[EventView]:
    """Return the events that follow `id`, oldest first.

    A project's event ids commit in order, so a reader that follows them misses none.
    """
    query = """SELECT id, at, type, actor, agent, task, data FROM events
               WHERE project = $1 AND id > $2 ORDER BY id LIMIT $3"""
    return [EventView(**row) for row in await db.fetch(query, project, id, limit)]


async def list_latest_events(
    db: Connection,
    project: UUID,
    limit: int,
    *,
    before: int = 0,
    task: str = "",
    agent: str = "",
    brief: bool = False,
) -> list[EventSummary]:
    """Return events, newest first. `brief` omits the types that repeat what another event says."""
    rows = await db.fetch(
        f"""SELECT {_SUMMARY} FROM events WHERE project = $1 AND id < $2
            AND ($3 = '' OR task = $3) AND ($4 = '' OR agent = $4)
            AND type <> ALL($5) ORDER BY id DESC LIMIT $6""",
        *(project, before or 2**63 - 1, storable(task), storable(agent)),
        *(_REDUNDANT if brief else [], limit),
    )
    return [EventSummary(**row) for row in rows]


async def list_notes(db: Connection, project: UUID, task: str) -> list[EventSummary]:
    """Return the answers and notes that people have given a task, oldest first."""
    rows = await db.fetch(
        f"""SELECT {_SUMMARY} FROM events WHERE project = $1 AND task = $2 AND type IN (
                'task.unblocked', 'task.revision_requested', 'task.reviewed', 'approval.granted',
                'approval.denied')
            AND data->>'message' <> ALL($3) ORDER BY id DESC LIMIT 50""",
        *(project, task, _WITHOUT_NOTE),
    )
    return [EventSummary(**row) for row in reversed(rows)]
