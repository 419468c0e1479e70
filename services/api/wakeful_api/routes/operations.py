"""Routes for operators: health, metrics, the OpenAPI document and the state of the bus."""

from typing import Any

from litestar import Request, get

from wakeful.db.connection import DatabaseUnavailableError
from wakeful.runtime.telemetry.metrics import CONTENT_TYPE
from wakeful.schemas.response_bodies import BusView
from wakeful_api.backend import BackendDep
from wakeful_api.bus_status import load_bus_view
from wakeful_api.metrics import scrape


@get("/healthz")
async def health() -> dict[str, str]:
    """Report that the process is alive."""
    return {"status": "ok"}


@get("/readyz")
async def readiness(backend: BackendDep) -> dict[str, str]:
    """Report whether Postgres answers, which is all that the api needs."""
    if not await backend.database.is_reachable():
        raise DatabaseUnavailableError("it does not answer")
    return {"status": "ok"}


@get("/metrics", media_type=CONTENT_TYPE)
async def metrics(backend: BackendDep) -> str:
    """Return the metrics of the deployment and of this process, for Prometheus."""
    return (await scrape(backend.database, backend.nats_url)).decode()


@get("/openapi.json", include_in_schema=False)
async def describe(request: Request[Any, Any, Any]) -> dict[str, Any]:
    return request.app.openapi_schema.to_schema()


@get("/bus")
async def show_bus(backend: BackendDep) -> BusView:
    """Return the streams, each consumer's lag, the outbox's depth and the set-aside messages."""
    return await load_bus_view(backend.database, backend.nats_url)
