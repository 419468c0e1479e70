"""Health, metrics, and the state of the bus."""

from typing import Any

from litestar import Request, get
from litestar.di import NamedDependency

from wakeful.store.connection import DatabaseAwayError
from wakeful.telemetry.metrics import CONTENT_TYPE
from wakeful.wire import BusView, ConsumerView, SetAsideView, StreamView
from wakeful_api.backend import Backend
from wakeful_api.readings import scrape


@get("/healthz")
async def health() -> dict[str, str]:
    """The process is alive."""
    return {"status": "ok"}


@get("/readyz")
async def readiness(backend: NamedDependency[Backend]) -> dict[str, str]:
    """Postgres answers. The api needs nothing else."""
    if not await backend.database.answers():
        raise DatabaseAwayError("it does not answer")
    return {"status": "ok"}


@get("/metrics", media_type=CONTENT_TYPE)
async def metrics(backend: NamedDependency[Backend]) -> str:
    """The deployment's metrics and this process's, for Prometheus."""
    return (await scrape(backend.database, backend.nats_url)).decode()


@get("/openapi.json", include_in_schema=False)
async def describe(request: Request[Any, Any, Any]) -> dict[str, Any]:
    return request.app.openapi_schema.to_schema()


@get("/bus")
async def show_bus(backend: NamedDependency[Backend]) -> BusView:
    """The streams, each consumer's lag, the outbox's depth, and what was set aside."""
    # Only this route needs NATS, and the api starts sooner without its import.
    from wakeful.bus.connection import Bus, BusAwayError
    from wakeful.bus.messages import STREAMS

    async with backend.database.connection() as db:
        outbox = await db.fetchval("SELECT count(*) FROM outbox")
        rows = await db.fetch(
            "SELECT at, subject, body, reason FROM set_aside ORDER BY id DESC LIMIT 100"
        )
    set_aside = [SetAsideView(**row) for row in rows]
    view = BusView(error=None, streams=[], consumers=[], outbox=outbox, set_aside=set_aside)
    bus = Bus(backend.nats_url, "api")
    try:
        async with bus.use() as jetstream:
            for name in (str(stream.name) for stream in STREAMS):
                state = (await jetstream.stream_info(name, subjects_filter=">")).state
                subjects = state.subjects or {}
                view.streams.append(
                    StreamView(
                        name=name, messages=state.messages, bytes=state.bytes, subjects=subjects
                    )
                )
                view.consumers += [
                    ConsumerView(
                        stream=name,
                        name=consumer.name,
                        lag=consumer.num_pending or 0,
                        unacknowledged=consumer.num_ack_pending or 0,
                    )
                    for consumer in await jetstream.consumers_info(name)
                ]
    except BusAwayError as error:
        view.error, view.streams, view.consumers = str(error), [], []
    finally:
        await bus.close()
    return view
