"""Runs asyncio tasks in the background, and waits for them at shutdown."""

import asyncio
import contextvars
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

import structlog

log = structlog.get_logger()


class BackgroundTasks:
    """A set of running asyncio tasks. A task that fails is logged, and leaves the set."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[None]] = set()

    def __len__(self) -> int:
        return len(self._running)

    def start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        # The callback shares the job's context, so a failure is logged with the job's log fields.
        context = contextvars.copy_context()
        job = asyncio.create_task(work, context=context)
        self._running.add(job)
        job.add_done_callback(self._on_done, context=context)
        return job

    async def until_fewer_than(self, count: int) -> None:
        while len(self._running) >= count:
            await asyncio.wait(self._running, return_when=asyncio.FIRST_COMPLETED)

    async def finish(self, timeout: float) -> None:
        """Wait up to `timeout` seconds for every task, then cancel the rest and let them unwind."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self.until_fewer_than(1), timeout)
        for job in self._running:
            job.cancel()
        with suppress(TimeoutError):
            await asyncio.wait_for(self.until_fewer_than(1), 4)

    def _on_done(self, job: asyncio.Task[None]) -> None:
        self._running.discard(job)
        if not job.cancelled() and (error := job.exception()):
            log.error("job failed", exc_info=error)


async def wait_and_clear(event: asyncio.Event, seconds: float | None) -> None:
    """Wait until the event is set or the time is up, then clear the event."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    event.clear()
