"""/healthz, /readyz and /metrics, for the services that have no HTTP server of their own."""

import asyncio
import hmac
import http.client
import io
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from http import HTTPStatus

from prometheus_client import Metric

from wakeful.environment import Environment
from wakeful.store import tokens
from wakeful.store.connection import Database, DatabaseAwayError
from wakeful.telemetry import metrics

REQUEST_SECONDS = 5

Answer = tuple[HTTPStatus, bytes]


@dataclass
class Probes:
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
            with suppress(OSError, EOFError, asyncio.LimitOverrunError, http.client.HTTPException):
                head = await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), REQUEST_SECONDS)
                request, _, headers = head.partition(b"\r\n")
                login = http.client.parse_headers(io.BytesIO(headers)).get("Authorization", "")
                method, _, target = request.decode("latin-1").partition(" ")
                path = target.partition(" ")[0].partition("?")[0]
                status, body = await self._answer(method, path, login)
                challenge = "WWW-Authenticate: Bearer\r\n" if status == 401 else ""
                writer.write(
                    f"HTTP/1.1 {status.value} {status.phrase}\r\n{challenge}"
                    f"Content-Type: {metrics.CONTENT_TYPE}; charset=utf-8\r\n"
                    f"Content-Length: {len(body)}\r\nConnection: close\r\n\r\n".encode()
                    + (b"" if method == "HEAD" else body)
                )
        finally:
            writer.close()

    async def _answer(self, method: str, path: str, login: str) -> Answer:
        if method in ("GET", "HEAD"):
            match path:
                case "/healthz":
                    return HTTPStatus.OK, b"ok\n"
                case "/readyz":
                    return await self._readiness()
                case "/metrics":
                    return await self._metrics(login)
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
        except (DatabaseAwayError, TimeoutError):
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
            raise DatabaseAwayError
        async with asyncio.timeout(REQUEST_SECONDS), self.database.connection() as db:
            return await tokens.holder(db, token) is not None

    async def _postgres_answers(self) -> bool:
        return self.database is not None and await self.database.answers()
