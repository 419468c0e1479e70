"""Pulls messages from JetStream and handles them, with retries for those that fail."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress

import msgspec
import nats.errors
import structlog
from nats.aio.msg import Msg
from nats.js import JetStreamContext
from nats.js.api import ConsumerConfig, StreamConfig
from prometheus_client import Histogram

from wakeful.db.connection import Database, DatabaseUnavailableError
from wakeful.db.dead_letters import set_message_aside
from wakeful.foundation import failpoints
from wakeful.runtime.background_tasks import BackgroundTasks, wait_and_clear
from wakeful.runtime.bus.connection import Bus, BusUnavailableError
from wakeful.runtime.bus.streams import COMMITTED_HEADER
from wakeful.schemas.messages import Message

MAX_FAILURES = 5
_PULL_SECONDS = 2
_BATCH_SECONDS = 0.1
_LATENCY = Histogram(
    "wakeful_wake_latency_seconds",
    "From the commit that caused a message until it has been handled.",
    buckets=(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300),
)

log = structlog.get_logger()


class RetryLaterError(Exception):
    """Asks for the message to be redelivered soon, because the replica is full or a row locked."""


class Consumer:
    """A durable pull consumer, which all replicas of a service share.

    A message that cannot be decoded, or whose handler fails `MAX_FAILURES` times, is set aside in
    Postgres so that it is not redelivered for ever.
    """

    def __init__(
        self,
        bus: Bus,
        database: Database,
        *,
        stream: StreamConfig,
        name: str,
        subjects: str,
        handle: Callable[[Message], Awaitable[None]],
        redeliver_seconds: float,
        concurrency: int = 16,
    ) -> None:
        self.handling = BackgroundTasks()
        self._subscribed = asyncio.Event()
        self._bus = bus
        self._database = database
        self._stream = str(stream.name)
        self._name = name
        self._config = ConsumerConfig(
            durable_name=name,
            filter_subject=subjects,
            ack_wait=redeliver_seconds,
            max_ack_pending=100_000,
            inactive_threshold=stream.max_age,
        )
        self._handle = handle
        self._concurrency = concurrency
        self._backlog = 0
        """How many messages were still waiting after the last pull."""
        self._pull: JetStreamContext.PullSubscription | None = None
        self._failures: Counter[int] = Counter()
        """How often each message has failed here, by its sequence number in the stream."""

    @property
    def is_ready(self) -> bool:
        return self._pull is not None and self._bus.is_ready

    async def step(self) -> None:
        """Pull the waiting messages, or wait a while for one, and start handling each of them."""
        await self.handling.until_fewer_than(self._concurrency)
        count = min(self._backlog, self._concurrency - len(self.handling))
        self._backlog = 0
        pull = self._pull = self._pull if self.is_ready else None
        try:
            async with self._bus.use() as jetstream:
                if pull is None:
                    await jetstream.add_consumer(self._stream, self._config)
                    pull = self._pull = await jetstream.pull_subscribe_bind(
                        self._name, self._stream
                    )
                    self._subscribed.set()
                try:
                    # A pull for several messages waits until it has them all. Keep that wait short,
                    # because another replica may have taken them.
                    seconds = _BATCH_SECONDS if count > 1 else _PULL_SECONDS
                    batch = await pull.fetch(count or 1, timeout=seconds)
                except TimeoutError:
                    # A deleted consumer times out like an idle one. This raises if it was deleted.
                    await pull.consumer_info()
                    return
        except BusUnavailableError:
            self._pull = None
            raise
        for delivered in batch:
            self.handling.start(self._handle_and_reply(delivered))
        self._backlog = batch[-1].metadata.num_pending if batch else 0

    async def sweep(self, poll: Callable[[], Awaitable[None]], seconds: float | None) -> None:
        """Wait for a new subscription or for `seconds`, then poll Postgres for lost messages.

        If `seconds` is None, Postgres is never polled.
        """
        await wait_and_clear(self._subscribed, seconds)
        if seconds:
            await poll()

    async def _handle_and_reply(self, delivered: Msg) -> None:
        # If the reply is lost, the message is only delivered again.
        with suppress(nats.errors.Error, OSError):
            try:
                await self._handle_or_set_aside(delivered)
            except RetryLaterError:
                await delivered.nak(delay=min(0.05 * delivered.metadata.num_delivered, 1))
            except DatabaseUnavailableError:
                await delivered.nak(delay=1)
            else:
                # Acknowledge only after the commit: a crash in between causes a harmless repeat.
                with failpoints.around("acknowledge"):
                    await delivered.ack()

    async def _handle_or_set_aside(self, delivered: Msg) -> None:
        try:
            message = msgspec.json.decode(delivered.data, type=Message)
        except (ValueError, RecursionError) as error:
            await self._set_aside(delivered, f"It cannot be read: {error}")
            return
        sequence = delivered.metadata.sequence.stream
        # Each message has its own log context, which any job that it starts inherits.
        structlog.contextvars.bind_contextvars(project=message.project, agent=message.agent)
        try:
            await self._handle(message)
        except (RetryLaterError, DatabaseUnavailableError):
            raise
        except Exception as error:
            log.exception("message failed", subject=delivered.subject)
            self._failures[sequence] += 1
            if self._failures[sequence] < MAX_FAILURES:
                raise RetryLaterError from error
            await self._set_aside(delivered, f"It failed {MAX_FAILURES} times: {error!r}")
        else:
            _observe_latency(delivered)
        self._failures.pop(sequence, None)

    async def _set_aside(self, delivered: Msg, reason: str) -> None:
        log.warning("message set aside", subject=delivered.subject, cause=reason[:2000])
        async with self._database.connection() as db:
            await set_message_aside(db, delivered.subject, delivered.data, reason)


def _observe_latency(delivered: Msg) -> None:
    with suppress(KeyError, ValueError):
        seconds = time.time() - float((delivered.headers or {})[COMMITTED_HEADER])
        # The commit was timed by Postgres, whose clock may be ahead of this host's.
        _LATENCY.observe(max(0, seconds))
