"""Runs the api: the HTTP server, and the listener for Postgres notifications."""

import asyncio
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from wakeful.db import events
from wakeful.db.connection import Database
from wakeful.foundation.errors import InvalidError
from wakeful.runtime.main_loop import repeating
from wakeful.settings.environment import Environment
from wakeful_api.app import create_app
from wakeful_api.backend import Backend
from wakeful_api.shutdown import ShutdownMiddleware

DEFAULT_ADDRESS = ("127.0.0.1", 8321)


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Install no handlers, because the service's main loop handles signals."""
        yield


async def serve(environment: Environment) -> None:
    """Serve requests until this task is cancelled, and then shut down gracefully."""
    if not environment.token:
        raise InvalidError("WAKEFUL_TOKEN is not set. Set it to a long random string.")
    database = Database(
        environment.database_url,
        service="api",
        idle_timeout=30,
        lease_seconds=environment.lease_seconds,
        size=10,
    )
    backend = Backend(database, environment.nats_url)
    address = environment.listen or DEFAULT_ADDRESS
    family = socket.AF_INET6 if ":" in address[0] else socket.AF_INET
    listener = socket.create_server(address, family=family)
    # Without this, each response on a keep-alive connection waits for a delayed TCP ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    app = ShutdownMiddleware(create_app(backend, environment.token))
    config = uvicorn.Config(
        app, log_config=None, access_log=False, timeout_graceful_shutdown=3, timeout_keep_alive=75
    )
    server = _Server(config)
    serving = asyncio.create_task(server.serve([listener]))
    try:
        async with repeating(
            (lambda: database.listen(events.CHANNEL, backend.feed.notifications), 0.1),
            (backend.feed.wake_followers, 0),
        ):
            await asyncio.shield(serving)
    finally:
        backend.feed.close()
        server.should_exit = True
        await serving
        await database.close()
