"""A connection to NATS that comes back by itself, and makes the streams when they are missing."""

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
"""The copies of each stream in a cluster: the fewest of which a majority outlives one."""

log = structlog.get_logger()


class BusUnavailableError(Exception):
    """NATS is down, or has lost a stream or a consumer."""


def servers(urls: str) -> list[str]:
    """One URL, or those of a cluster's nodes with commas between them."""
    return [url for url in re.split(r"\s*,\s*(?=\w+://|$)", urls.strip()) if url]


class Bus:
    def __init__(self, url: str, service: str) -> None:
        self._servers = servers(url)
        self._service = service
        self._client = Client()
        self._jetstream = self._client.jetstream()
        self._has_streams = False
        self._cause = "no answer"

    @property
    def is_ready(self) -> bool:
        return self._client.is_connected and self._has_streams

    @asynccontextmanager
    async def use(self) -> AsyncIterator[JetStreamContext]:
        """After any error, the next use starts from a new connection and checks the streams."""
        try:
            if not self.is_ready:
                await self._connect()
            yield self._jetstream
        except (nats.errors.Error, OSError) as error:
            self._has_streams = False
            raise BusUnavailableError(str(error) or self._cause) from error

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
                error_cb=self._note,
                ping_interval=10,
            )
        jetstream = self._jetstream = self._client.jetstream(timeout=DEADLINE_SECONDS)
        replicas = REPLICAS if len(self._servers) >= REPLICAS else 1
        for stream in STREAMS:
            try:
                found = (await jetstream.stream_info(str(stream.name))).config
            except NotFoundError:
                await jetstream.add_stream(replace(stream, num_replicas=replicas))
                continue
            # Raising the number in place can leave a consumer that never delivers again once its
            # first node is lost. Those of a stream made with its copies have as many.
            if (found.num_replicas or 1) < replicas:
                log.warning(
                    "stream is not replicated",
                    stream=stream.name,
                    advice="Remove it with `nats stream rm`. It is made again; no work is lost.",
                )
        self._has_streams = True

    async def _note(self, error: Exception) -> None:
        self._cause = str(error) or self._cause
