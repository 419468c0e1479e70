"""Publishes outbox rows, and deletes those that JetStream has acknowledged."""

import asyncio
from collections.abc import Sequence
from contextlib import ExitStack

import msgspec
from nats.js import JetStreamContext

from wakeful.db.connection import Connection, Database
from wakeful.foundation import failpoints
from wakeful.runtime.bus.connection import DEADLINE_SECONDS, Bus
from wakeful.runtime.bus.streams import COMMITTED
from wakeful_drain.routing import MOST_RECIPIENTS, OutboxRow, route_row

BATCH_SIZE = 500


async def publish_batch(database: Database, bus: Bus) -> int:
    """Return how many rows went out. Replicas skip each other's rows."""
    async with bus.use():
        pass
    async with database.connection() as db:
        with ExitStack() as around_commit:
            async with db.transaction():
                if rows := await _take(db):
                    # If a publish fails, all the rows stay, and their ids make a repeat harmless.
                    async with bus.use() as jetstream:
                        with failpoints.around("publish"):
                            await _publish(jetstream, rows)
                    around_commit.enter_context(failpoints.around("drain"))
    return len(rows)


async def _take(db: Connection) -> list[OutboxRow]:
    # Wakes go first, so that the events of a large import do not keep agents waiting.
    found = await db.fetch(
        f"""DELETE FROM outbox o WHERE id = ANY(ARRAY(
                SELECT id FROM outbox ORDER BY event IS NOT NULL, id
                LIMIT {BATCH_SIZE} FOR UPDATE SKIP LOCKED))
            RETURNING id, uid, project, kind, agent, module, task, event, at,
                CASE WHEN module IS NOT NULL THEN ARRAY(
                    SELECT name FROM agents
                    WHERE project = (SELECT id FROM projects WHERE name = o.project)
                      AND module = o.module
                    ORDER BY ordinal LIMIT {MOST_RECIPIENTS + 1}) END"""
    )
    return sorted((OutboxRow(*row.values()) for row in found), key=lambda row: row.id)


async def _publish(jetstream: JetStreamContext, rows: Sequence[OutboxRow]) -> None:
    acknowledgements = []
    try:
        async with asyncio.timeout(DEADLINE_SECONDS):
            for row in rows:
                for delivery in route_row(row):
                    body = msgspec.json.encode(delivery.message)
                    headers = {"Nats-Msg-Id": delivery.id, COMMITTED: str(row.at.timestamp())}
                    sent = await jetstream.publish_async(delivery.subject, body, headers=headers)
                    acknowledgements.append(sent)
            for acknowledgement in acknowledgements:
                await acknowledgement
    finally:
        # The first failure is raised, and asyncio would log each of the others as unheard.
        for acknowledgement in acknowledgements:
            if not acknowledgement.cancel() and not acknowledgement.cancelled():
                acknowledgement.exception()
