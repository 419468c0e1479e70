"""Reads the `events` table."""

from datetime import datetime
from uuid import UUID

from msgspec import Struct

from wakeful.db.connection import Connection
from wakeful.foundation.text import storable
from wakeful.schemas.api import EventView

_REDUNDANT = ["task.claimed", "task.question", "dev.awaiting_gate", "dev.blocked", "dev.idle"]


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
    db: Connection, project: UUID, limit: int, before: int = 0, task: str = "", brief: bool = False
) -> list[EventSummary]:
    """Return events, newest first. `brief` omits the types that repeat what another event says."""
    rows = await db.fetch(
        """SELECT id, at, type, agent, task, data->>'by' AS by,
                  coalesce(data->>'message', '') AS message
           FROM events WHERE project = $1 AND id < $2 AND ($3 = '' OR task = $3)
           AND type <> ALL($4) ORDER BY id DESC LIMIT $5""",
        *(project, before or 2**63 - 1, storable(task), _REDUNDANT if brief else [], limit),
    )
    return [EventSummary(**row) for row in rows]
