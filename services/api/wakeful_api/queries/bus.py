"""What JetStream holds, and what waits on either side of it."""

from wakeful.db.connection import Database
from wakeful.schemas.api import BusView, ConsumerView, SetAsideView, StreamView


async def bus_view(database: Database, nats_url: str) -> BusView:
    async with database.connection() as db:
        outbox = await db.fetchval("SELECT count(*) FROM outbox")
        rows = await db.fetch(
            "SELECT at, subject, body, reason FROM set_aside ORDER BY id DESC LIMIT 100"
        )
    error, streams, consumers = await ask_jetstream(nats_url, subjects=True)
    set_aside = [SetAsideView(**row) for row in rows]
    return BusView(
        error=error, streams=streams, consumers=consumers, outbox=outbox, set_aside=set_aside
    )


async def ask_jetstream(
    url: str, *, subjects: bool
) -> tuple[str | None, list[StreamView], list[ConsumerView]]:
    """Why it cannot be asked; or its streams, with or without their subjects, and consumers."""
    # Nothing else in the api needs NATS, and it starts sooner without this import.
    from wakeful.runtime.bus.connection import Bus, BusUnavailableError
    from wakeful.runtime.bus.streams import STREAMS

    bus, streams, consumers = Bus(url, "api"), [], []
    try:
        async with bus.use() as jetstream:
            for name in (str(stream.name) for stream in STREAMS):
                info = await jetstream.stream_info(name, subjects_filter=">" if subjects else None)
                held = info.state
                streams.append(
                    StreamView(
                        name=name,
                        messages=held.messages,
                        bytes=held.bytes,
                        subjects=held.subjects or {},
                    )
                )
                consumers += [
                    ConsumerView(
                        stream=name,
                        name=consumer.name,
                        lag=consumer.num_pending or 0,
                        unacknowledged=consumer.num_ack_pending or 0,
                    )
                    for consumer in await jetstream.consumers_info(name)
                ]
    except BusUnavailableError as error:
        return str(error), [], []
    finally:
        await bus.close()
    return None, streams, consumers
