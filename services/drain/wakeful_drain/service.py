"""The drain's loops."""

import asyncio
from contextlib import suppress

from prometheus_client import Counter

from wakeful.db import events
from wakeful.db.connection import Database
from wakeful.runtime.bus.connection import Bus
from wakeful.runtime.health_server import HealthServer
from wakeful.runtime.main_loop import repeating
from wakeful.settings.environment import Environment
from wakeful_drain import notifications, retention
from wakeful_drain.publishing import BATCH_SIZE, publish_batch

POLL_SECONDS = 1
"""The net under LISTEN."""

_PUBLISHED = Counter("wakeful_outbox_published", "Outbox rows that JetStream has acknowledged.")


async def serve(environment: Environment) -> None:
    database = Database(environment.database_url, service="drain", patience=10, size=3)
    bus = Bus(environment.nats_url, "drain")
    heard: asyncio.Queue[str] = asyncio.Queue()

    async def drain() -> None:
        while not heard.empty():
            heard.get_nowait()
        _PUBLISHED.inc(published := await publish_batch(database, bus))
        if published < BATCH_SIZE:
            with suppress(TimeoutError):
                async with asyncio.timeout(POLL_SECONDS):
                    await heard.get()

    probes = HealthServer("drain", environment, database, lambda: bus.is_ready)
    try:
        async with repeating(
            (lambda: database.listen(events.CHANNEL, heard), 0.1),
            (drain, 0),
            (lambda: notifications.send_due_notifications(database), 0.5),
            (lambda: retention.prune(database), 3600),
        ):
            await probes.answer_until_cancelled()
    finally:
        await bus.close()
        await database.close()
