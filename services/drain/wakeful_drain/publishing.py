"""Publishes outbox rows, and deletes them once JetStream has acknowledged them."""

import asyncio
from collections.abc import Sequence
from contextlib import ExitStack

import msgspec
from nats.js import JetStreamContext

from wakeful.db.connection import Database
from wakeful.foundation import failpoints
from wakeful.runtime.bus.connection import DEADLINE_SECONDS, Bus
from wakeful.runtime.bus.streams import COMMITTED_HEADER
from wakeful_drain.queries.outbox import OutboxRow, take_outbox_rows
from wakeful_drain.routing import MAX_RECIPIENTS, route_row

BATCH_SIZE = 500


async def publish_batch(database: Database, bus: Bus) -> int:
    """Publish the next batch of rows in one transaction, and return how many there were."""
    # Connect to NATS first, so that no transaction is opened while NATS is unavailable.
    async with bus.use():
        pass
    async with database.connection() as db:
        with ExitStack() as around_commit:
            async with db.transaction():
                # Read one extra agent, to detect a module that has more than MAX_RECIPIENTS.
                max_agents = MAX_RECIPIENTS + 1
                if rows := await take_outbox_rows(db, max_rows=BATCH_SIZE, max_agents=max_agents):
                    # If a publish fails, all the rows stay. JetStream drops repeats by their ids.
                    async with bus.use() as jetstream:
                        with failpoints.around("publish"):
                            await _publish_rows(jetstream, rows)
                    around_commit.enter_context(failpoints.around("drain"))
    return len(rows)


async def _publish_rows(jetstream: JetStreamContext, rows: Sequence[OutboxRow]) -> None:
    acknowledgements = []
    try:
        async with asyncio.timeout(DEADLINE_SECONDS):
            for row in rows:
                for outgoing in route_row(row):
                    body = msgspec.json.encode(outgoing.message)
                    headers = {
                        "Nats-Msg-Id": outgoing.id,
                        COMMITTED_HEADER: str(row.at.timestamp()),
                    }
                    sent = await jetstream.publish_async(outgoing.subject, body, headers=headers)
                    acknowledgements.append(sent)
            for acknowledgement in acknowledgements:
                await acknowledgement
    finally:
        # Only the first failure is raised. Retrieve the others, or asyncio would log each of them.
        for acknowledgement in acknowledgements:
            if not acknowledgement.cancel() and not acknowledgement.cancelled():
                acknowledgement.exception()
