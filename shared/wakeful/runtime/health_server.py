"""/healthz, /readyz and /metrics, for the services that have no HTTP server of their own.

A web framework would add to the start and the memory of each.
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

Answer = tuple[HTTPStatus, bytes]


@dataclass
class HealthServer:
    service: str
    environment: Environment
    database: Database | None = None
    """None until the schema is known to be up to date."""
    on_bus: Callable[[], bool] = lambda: False
    needs_bus: bool = True
    readings: Callable[[], Iterable[Metric]] = tuple

    @asynccontextmanager
    async def answering(self) -> AsyncIterator[None]:
        listen = self.environment.listen
        server = await asyncio.start_server(self._converse, *listen) if listen else None
        try:
            yield
        finally:
            if server:
                server.close()

    async def answer_until_cancelled(self) -> None:
        async with self.answering():
            await asyncio.Future()

    async def _converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            with suppress(OSError, EOFError, asyncio.LimitOverrunError, h11.ProtocolError):
                http = h11.Connection(h11.SERVER)
                head = await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), REQUEST_SECONDS)
                http.receive_data(head)
                if not isinstance(request := http.next_event(), h11.Request):
                    return
                status, body = await self._answer(request)
                headers = [*_HEADERS, ("Content-Length", str(len(body)))]
                headers += [("WWW-Authenticate", "Bearer")] if status == 401 else []
                answer = h11.Response(status_code=status, reason=status.phrase, headers=headers)
                writer.write(http.send(answer) + (b"" if request.method == b"HEAD" else body))
        finally:
            writer.close()

    async def _answer(self, request: h11.Request) -> Answer:
        if request.method in (b"GET", b"HEAD"):
            match request.target.partition(b"?")[0]:
                case b"/healthz":
                    return HTTPStatus.OK, b"ok\n"
                case b"/readyz":
                    return await self._readiness()
                case b"/metrics":
                    login = dict(request.headers).get(b"authorization", b"")
                    return await self._metrics(login.decode("latin-1"))
        # Until then this also stands in for the api, whose clients wait through a 503.
        if self.database is None:
            return await self._readiness()
        return HTTPStatus.NOT_FOUND, b"Here are only GET /healthz, /readyz and /metrics.\n"

    async def _readiness(self) -> Answer:
        if not await self._postgres_answers():
            return HTTPStatus.SERVICE_UNAVAILABLE, b"Postgres does not answer.\n"
        if self.needs_bus and not self.on_bus():
            return HTTPStatus.SERVICE_UNAVAILABLE, b"NATS does not answer.\n"
        return HTTPStatus.OK, b"ok\n"

    async def _metrics(self, login: str) -> Answer:
        scheme, _, token = login.partition(" ")
        try:
            if scheme.lower() != "bearer" or not await self._accepts(token.strip()):
                return HTTPStatus.UNAUTHORIZED, b"Send a token: Authorization: Bearer TOKEN\n"
        except (DatabaseUnavailableError, TimeoutError):
            return HTTPStatus.SERVICE_UNAVAILABLE, b"Postgres, which knows named tokens, is away.\n"
        postgres = await self._postgres_answers()
        return HTTPStatus.OK, metrics.exposition(
            self.service, self.readings(), postgres=postgres, nats=self.on_bus()
        )

    async def _accepts(self, token: str) -> bool:
        own = self.environment.token
        if own and hmac.compare_digest(token.encode(), own.encode()):
            return True
        if not token.startswith(tokens.PREFIX):
            return False
        if self.database is None:
            raise DatabaseUnavailableError
        async with asyncio.timeout(REQUEST_SECONDS), self.database.connection() as db:
            return await tokens.holder(db, token) is not None

    async def _postgres_answers(self) -> bool:
        return self.database is not None and await self.database.answers()
