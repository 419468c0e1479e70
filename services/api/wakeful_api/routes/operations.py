"""Health, metrics, and the state of the bus."""

from typing import Any

from litestar import Request, get
from litestar.di import NamedDependency

from wakeful.db.connection import DatabaseUnavailableError
from wakeful.runtime.telemetry.metrics import CONTENT_TYPE
from wakeful.schemas.api import BusView
from wakeful_api.backend import Backend
from wakeful_api.metrics import scrape
from wakeful_api.queries.bus import bus_view


@get("/healthz")
async def health() -> dict[str, str]:
    """The process is alive."""
    return {"status": "ok"}


@get("/readyz")
async def readiness(backend: NamedDependency[Backend]) -> dict[str, str]:
    """Postgres answers. The api needs nothing else."""
    if not await backend.database.answers():
        raise DatabaseUnavailableError("it does not answer")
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
    return await bus_view(backend.database, backend.nats_url)
