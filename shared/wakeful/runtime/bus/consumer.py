"""A durable pull consumer that replicas share."""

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
from wakeful.foundation import failpoints
from wakeful.foundation.text import storable
from wakeful.runtime.background_tasks import BackgroundTasks, wait
from wakeful.runtime.bus.connection import Bus, BusUnavailableError
from wakeful.runtime.bus.streams import COMMITTED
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
    """The message must come again soon: this replica is full, or a row is held for a moment."""


class Consumer:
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
        at_once: int = 16,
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
        self._at_once = at_once
        self._behind = 0
        """How many messages were waiting behind the last."""
        self._pull: JetStreamContext.PullSubscription | None = None
        self._failures: Counter[int] = Counter()

    @property
    def is_ready(self) -> bool:
        return self._pull is not None and self._bus.is_ready

    async def step(self) -> None:
        """Wait a while for a message, or take those that are waiting, and start handling each."""
        await self.handling.until_fewer_than(self._at_once)
        count, self._behind = min(self._behind, self._at_once - len(self.handling)), 0
        pull = self._pull if self.is_ready else None
        self._pull = pull
        try:
            async with self._bus.use() as jetstream:
                if pull is None:
                    await jetstream.add_consumer(self._stream, self._config)
                    pull = self._pull = await jetstream.pull_subscribe_bind(
                        self._name, self._stream
                    )
                    self._subscribed.set()
                try:
                    # A pull for several waits until it is full, and a replica may have taken them.
                    seconds = _BATCH_SECONDS if count > 1 else _PULL_SECONDS
                    batch = await pull.fetch(count or 1, timeout=seconds)
                except TimeoutError:
                    # A deleted consumer looks like an idle one.
                    await pull.consumer_info()
                    return
        except BusUnavailableError:
            self._pull = None
            raise
        for delivered in batch:
            self.handling.start(self._deliver(delivered))
        self._behind = batch[-1].metadata.num_pending if batch else 0

    async def sweep(self, look: Callable[[], Awaitable[None]], seconds: float | None) -> None:
        """The net under lost messages: `look` at Postgres on subscribing, and every so often."""
        await wait(self._subscribed, seconds)
        if seconds:
            await look()

    async def _deliver(self, delivered: Msg) -> None:
        # A reply that is lost only makes the message come again.
        with suppress(nats.errors.Error, OSError):
            try:
                await self._handle_or_set_aside(delivered)
            except RetryLaterError:
                await delivered.nak(delay=min(0.05 * delivered.metadata.num_delivered, 1))
            except DatabaseUnavailableError:
                await delivered.nak(delay=1)
            else:
                # Acknowledge only after the commit: a crash in between redelivers, harmlessly.
                with failpoints.around("acknowledge"):
                    await delivered.ack()

    async def _handle_or_set_aside(self, delivered: Msg) -> None:
        try:
            message = msgspec.json.decode(delivered.data, type=Message)
        except (ValueError, RecursionError) as error:
            await self._set_aside(delivered, f"It cannot be read: {error}")
            return
        number = delivered.metadata.sequence.stream
        # Each message has a context of its own, which the work that it starts inherits.
        structlog.contextvars.bind_contextvars(project=message.project, agent=message.agent)
        try:
            await self._handle(message)
        except (RetryLaterError, DatabaseUnavailableError):
            raise
        except Exception as error:
            log.exception("message failed", subject=delivered.subject)
            self._failures[number] += 1
            if self._failures[number] < MAX_FAILURES:
                raise RetryLaterError from error
            await self._set_aside(delivered, f"It failed {MAX_FAILURES} times: {error!r}")
        else:
            _observe_latency(delivered)
        self._failures.pop(number, None)

    async def _set_aside(self, delivered: Msg, reason: str) -> None:
        log.warning("message set aside", subject=delivered.subject, cause=reason[:2000])
        async with self._database.connection() as db:
            await db.execute(
                "INSERT INTO set_aside (subject, body, reason) VALUES ($1, $2, $3)",
                storable(delivered.subject),
                storable(delivered.data[:2000].decode(errors="replace")),
                storable(reason[:2000]),
            )


def _observe_latency(delivered: Msg) -> None:
    with suppress(KeyError, ValueError):
        seconds = time.time() - float((delivered.headers or {})[COMMITTED])
        # The commit was timed by Postgres, whose clock may be ahead of this host's.
        _LATENCY.observe(max(0, seconds))
