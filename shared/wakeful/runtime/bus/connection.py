"""A connection to NATS that reconnects when it is next used, and creates missing streams."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

import nats.errors
import structlog
from nats.aio.client import Client
from nats.js import JetStreamContext
from nats.js.errors import NotFoundError

from wakeful.runtime.bus.streams import STREAMS

DEADLINE_SECONDS = 3
REPLICAS = 3
"""The copies of each stream in a cluster. With three, a majority survives the loss of a node."""

log = structlog.get_logger()


class BusUnavailableError(Exception):
    """NATS is down, or has lost a stream or a consumer."""


def split_server_urls(urls: str) -> list[str]:
    """Split a comma-separated list of NATS URLs. A comma within a password is not a separator."""
    return [url for url in re.split(r"\s*,\s*(?=\w+://|$)", urls.strip()) if url]


class Bus:
    """One process's connection to JetStream."""

    def __init__(self, url: str, service: str) -> None:
        self._servers = split_server_urls(url)
        self._service = service
        self._client = Client()
        self._jetstream = self._client.jetstream()
        self._has_streams = False
        self._last_error = "no answer"

    @property
    def is_ready(self) -> bool:
        return self._client.is_connected and self._has_streams

    @asynccontextmanager
    async def use(self) -> AsyncIterator[JetStreamContext]:
        """Yield JetStream, connecting first if needed. Raise BusUnavailableError on any NATS error.

        After an error, the next use opens a new connection and checks the streams again.
        """
        try:
            if not self.is_ready:
                await self._connect()
            yield self._jetstream
        except (nats.errors.Error, OSError) as error:
            self._has_streams = False
            raise BusUnavailableError(str(error) or self._last_error) from error

    async def close(self) -> None:
        if self._client.is_connected:
            with suppress(nats.errors.Error, OSError):
                await asyncio.wait_for(self._client.close(), 1)

    async def _connect(self) -> None:
        await self.close()
        self._client = Client()
        async with asyncio.timeout(DEADLINE_SECONDS):
            await self._client.connect(
                self._servers,
                name=f"wakeful-{self._service}",
                allow_reconnect=False,
                error_cb=self._remember_error,
                ping_interval=10,
            )
        jetstream = self._jetstream = self._client.jetstream(timeout=DEADLINE_SECONDS)
        replicas = REPLICAS if len(self._servers) >= REPLICAS else 1
        for stream in STREAMS:
            try:
                existing = (await jetstream.stream_info(str(stream.name))).config
            except NotFoundError:
                await jetstream.add_stream(replace(stream, num_replicas=replicas))
                continue
            # Only warn. Adding replicas to an existing stream can leave a consumer that stops for
            # good when its first node is lost. A new stream's consumers are replicated with it.
            if (existing.num_replicas or 1) < replicas:
                log.warning(
                    "stream is not replicated",
                    stream=stream.name,
                    advice="Remove it with `nats stream rm`. It is recreated; no work is lost.",
                )
        self._has_streams = True

    async def _remember_error(self, error: Exception) -> None:
        self._last_error = str(error) or self._last_error
