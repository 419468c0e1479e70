"""Starts the drain's loops."""

import asyncio
from contextlib import suppress

from prometheus_client import Counter

from wakeful.db import events
from wakeful.db.connection import Database
from wakeful.runtime.bus.connection import Bus
from wakeful.runtime.health_server import HealthServer
from wakeful.runtime.main_loop import repeating
from wakeful.settings.environment import Environment
from wakeful_drain.notifications import send_due_notifications
from wakeful_drain.publishing import BATCH_SIZE, publish_batch
from wakeful_drain.queries.retention import delete_old_rows

POLL_SECONDS = 1
"""How often the outbox is polled, in case a notification from Postgres was lost."""

_PUBLISHED = Counter("wakeful_outbox_published", "Outbox rows that JetStream has acknowledged.")


async def serve(environment: Environment) -> None:
    """Run the drain until it is cancelled."""
    database = Database(
        environment.database_url,
        service="drain",
        idle_timeout=10,
        lease_seconds=environment.lease_seconds,
        size=3,
    )
    bus = Bus(environment.nats_url, "drain")
    commits: asyncio.Queue[str] = asyncio.Queue()

    async def publish_and_wait() -> None:
        """Publish a batch. If that emptied the outbox, wait until more rows are committed."""
        while not commits.empty():
            commits.get_nowait()
        _PUBLISHED.inc(published := await publish_batch(database, bus))
        if published < BATCH_SIZE:
            with suppress(TimeoutError):
                async with asyncio.timeout(POLL_SECONDS):
                    await commits.get()

    health_server = HealthServer("drain", environment, database, lambda: bus.is_ready)
    try:
        async with repeating(
            (lambda: database.listen(events.CHANNEL, commits), 0.1),
            (publish_and_wait, 0),
            (lambda: send_due_notifications(database), 0.5),
            (lambda: delete_old_rows(database), 3600),
        ):
            await health_server.serve_forever()
    finally:
        await bus.close()
        await database.close()
