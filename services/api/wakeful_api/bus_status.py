"""Reports on the bus: JetStream's streams and consumers, the outbox, and set-aside messages."""

from wakeful.db.connection import Database
from wakeful.schemas.response_bodies import BusView, ConsumerView, StreamView
from wakeful_api.queries.bus import count_outbox, list_set_aside


async def load_bus_view(database: Database, nats_url: str) -> BusView:
    async with database.connection() as db:
        outbox, set_aside = await count_outbox(db), await list_set_aside(db)
    error, streams, consumers = await inspect_jetstream(nats_url, subjects=True)
    return BusView(
        error=error, streams=streams, consumers=consumers, outbox=outbox, set_aside=set_aside
    )


async def inspect_jetstream(
    url: str, *, subjects: bool
) -> tuple[str | None, list[StreamView], list[ConsumerView]]:
    """Return an error or None, then the streams, then their consumers.

    If NATS cannot be reached, the error says why and both lists are empty. With `subjects`, each
    stream also has its message count for each subject.
    """
    # Nothing else in the api needs NATS, so importing it here lets the api start sooner.
    from wakeful.runtime.bus.connection import Bus, BusUnavailableError
    from wakeful.runtime.bus.streams import STREAMS

    bus, streams, consumers = Bus(url, "api"), [], []
    try:
        async with bus.use() as jetstream:
            for name in (str(stream.name) for stream in STREAMS):
                info = await jetstream.stream_info(name, subjects_filter=">" if subjects else None)
                count, size, by_subject = info.state.messages, info.state.bytes, info.state.subjects
                streams.append(
                    StreamView(name=name, messages=count, bytes=size, subjects=by_subject or {})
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
