"""The query that takes rows from the `outbox` table."""

from datetime import datetime
from uuid import UUID

from msgspec import Struct

from wakeful.db.connection import Connection


class OutboxRow(Struct, frozen=True):
    """A message that waits to be published: an event if `event` is set, and otherwise a wake."""

    id: int
    uid: UUID
    project: str
    kind: str
    agent: str | None
    module: str | None
    task: str | None
    event: int | None
    at: datetime
    agents: list[str] | None
    """The names of the module's first agents, if the wake is for a whole module."""


async def take_outbox_rows(db: Connection, *, max_rows: int, max_agents: int) -> list[OutboxRow]:
    """Delete and return the next rows. A rollback puts them back, and other replicas skip them.

    Wakes are taken first, so that the events of a large import do not keep agents waiting.
    """
    rows = await db.fetch(
        f"""DELETE FROM outbox o WHERE id = ANY(ARRAY(
                SELECT id FROM outbox ORDER BY event IS NOT NULL, id
                LIMIT {max_rows} FOR UPDATE SKIP LOCKED))
            RETURNING id, uid, project, kind, agent, module, task, event, at,
                CASE WHEN module IS NOT NULL THEN ARRAY(
                    SELECT name FROM agents
                    WHERE project = (SELECT id FROM projects WHERE name = o.project)
                      AND module = o.module
                    ORDER BY ordinal LIMIT {max_agents}) END"""
    )
    return sorted((OutboxRow(*row.values()) for row in rows), key=lambda row: row.id)
