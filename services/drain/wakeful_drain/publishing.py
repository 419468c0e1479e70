"""Publishes outbox rows, and deletes those that JetStream has acknowledged."""

import asyncio
from collections.abc import Sequence

import msgspec
from nats.js import JetStreamContext

from wakeful import faults
from wakeful.bus.connection import Bus
from wakeful.bus.messages import COMMITTED
from wakeful.store.connection import Connection, Database
from wakeful_drain.routing import Modules, Row, route

BATCH = 500


async def publish_batch(database: Database, bus: Bus) -> int:
    """Return how many rows went out. Replicas skip each other's rows."""
    async with bus.use():
        pass
    async with database.connection() as db:
        whole = db.transaction()
        await whole.start()
        try:
            rows = await _take(db)
            if rows:
                modules = await _modules(db, rows)
                # If any publish fails, all the rows stay, and their ids make a repeat harmless.
                async with bus.use() as jetstream:
                    with faults.around("publish"):
                        await _publish(jetstream, rows, modules)
        except Exception:
            await whole.rollback()
            raise
        with faults.around("drain" if rows else None):
            await whole.commit()
    return len(rows)


async def _take(db: Connection) -> list[Row]:
    # Wakes go first, so that the events of a large import do not keep agents waiting.
    found = await db.fetch(
        """DELETE FROM outbox WHERE id = ANY(ARRAY(
               SELECT id FROM outbox ORDER BY event IS NOT NULL, id
               LIMIT $1 FOR UPDATE SKIP LOCKED))
           RETURNING id, uid, project, kind, agent, module, task, event, at""",
        BATCH,
    )
    return sorted((Row(*row.values()) for row in found), key=lambda row: row.id)


async def _modules(db: Connection, rows: Sequence[Row]) -> Modules:
    projects = list({row.project for row in rows if row.module is not None})
    if not projects:
        return {}
    found = await db.fetch(
        """SELECT p.name, module, array_agg(a.name ORDER BY ordinal) AS agents
           FROM agents a JOIN projects p ON p.id = a.project
           WHERE p.name = ANY($1) GROUP BY p.name, module""",
        projects,
    )
    return {(row["name"], row["module"]): row["agents"] for row in found}


async def _publish(jetstream: JetStreamContext, rows: Sequence[Row], modules: Modules) -> None:
    sending = [
        jetstream.publish(
            delivery.subject,
            msgspec.json.encode(delivery.message),
            headers={"Nats-Msg-Id": delivery.id, COMMITTED: str(row.at.timestamp())},
        )
        for row in rows
        for delivery in route(row, modules)
    ]
    for result in await asyncio.gather(*sending, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
