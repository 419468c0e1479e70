"""Serves /healthz, /readyz and /metrics for the services that have no HTTP server of their own.

It uses h11 directly, because a web framework would add to each service's start-up time and memory.
"""

import asyncio
import hmac
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from http import HTTPStatus

import h11
from prometheus_client import Metric

from wakeful.db import tokens
from wakeful.db.connection import Database, DatabaseUnavailableError
from wakeful.runtime.telemetry import metrics
from wakeful.settings.environment import Environment

REQUEST_SECONDS = 5
_HEADERS = [("Content-Type", f"{metrics.CONTENT_TYPE}; charset=utf-8"), ("Connection", "close")]

_Response = tuple[HTTPStatus, bytes]


@dataclass
class HealthServer:
    """Listens on the address in `environment.listen`, and does nothing if there is none."""

    service: str
    environment: Environment
    database: Database | None = None
    """None while the service waits for Postgres to run the migrations."""
    is_bus_ready: Callable[[], bool] = lambda: False
    needs_bus: bool = True
    """Whether the service counts as not ready while NATS is unavailable."""
    read_gauges: Callable[[], Iterable[Metric]] = tuple
    """Returns the service's own gauges, at each scrape."""

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        """Serve requests for the length of the block."""
        listen = self.environment.listen
        server = await asyncio.start_server(self._serve_one, *listen) if listen else None
        try:
            yield
        finally:
            if server:
                server.close()

    async def serve_forever(self) -> None:
        async with self.serving():
            await asyncio.Future()

    async def _serve_one(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            with suppress(OSError, EOFError, asyncio.LimitOverrunError, h11.ProtocolError):
                http = h11.Connection(h11.SERVER)
                head = await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), REQUEST_SECONDS)
                http.receive_data(head)
                if not isinstance(request := http.next_event(), h11.Request):
                    return
                status, body = await self._route(request)
                headers = [*_HEADERS, ("Content-Length", str(len(body)))]
                headers += [("WWW-Authenticate", "Bearer")] if status == 401 else []
                response = h11.Response(status_code=status, reason=status.phrase, headers=headers)
                writer.write(http.send(response) + (b"" if request.method == b"HEAD" else body))
        finally:
            writer.close()

    async def _route(self, request: h11.Request) -> _Response:
        if request.method in (b"GET", b"HEAD"):
            match request.target.partition(b"?")[0]:
                case b"/healthz":
                    return HTTPStatus.OK, b"ok\n"
                case b"/readyz":
                    return await self._check_readiness()
                case b"/metrics":
                    authorization = dict(request.headers).get(b"authorization", b"")
                    return await self._serve_metrics(authorization.decode("latin-1"))
        # Before the migrations have run, this also stands in for the api. Its clients retry a 503.
        if self.database is None:
            return await self._check_readiness()
        return HTTPStatus.NOT_FOUND, b"Only GET /healthz, /readyz and /metrics are served.\n"

    async def _check_readiness(self) -> _Response:
        if not await self._is_postgres_up():
            return HTTPStatus.SERVICE_UNAVAILABLE, b"Postgres does not answer.\n"
        if self.needs_bus and not self.is_bus_ready():
            return HTTPStatus.SERVICE_UNAVAILABLE, b"NATS does not answer.\n"
        return HTTPStatus.OK, b"ok\n"

    async def _serve_metrics(self, authorization: str) -> _Response:
        scheme, _, token = authorization.partition(" ")
        try:
            if scheme.lower() != "bearer" or not await self._is_valid_token(token.strip()):
                return HTTPStatus.UNAUTHORIZED, b"Send a token: Authorization: Bearer TOKEN\n"
        except (DatabaseUnavailableError, TimeoutError):
            return HTTPStatus.SERVICE_UNAVAILABLE, b"Cannot check the token: Postgres is down.\n"
        postgres = await self._is_postgres_up()
        return HTTPStatus.OK, metrics.exposition(
            self.service, self.read_gauges(), postgres=postgres, nats=self.is_bus_ready()
        )

    async def _is_valid_token(self, token: str) -> bool:
        configured = self.environment.token
        if configured and hmac.compare_digest(token.encode(), configured.encode()):
            return True
        if not token.startswith(tokens.PREFIX):
            return False
        if self.database is None:
            raise DatabaseUnavailableError
        async with asyncio.timeout(REQUEST_SECONDS), self.database.connection() as db:
            return await tokens.find_caller(db, token) is not None

    async def _is_postgres_up(self) -> bool:
        return self.database is not None and await self.database.is_reachable()
