"""Work in the background."""

import asyncio
import contextvars
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

import structlog

log = structlog.get_logger()


class BackgroundTasks:
    def __init__(self) -> None:
        self._running: set[asyncio.Task[None]] = set()

    def __len__(self) -> int:
        return len(self._running)

    def start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        # In the context that the job leaves, "job failed" names its task.
        context = contextvars.copy_context()
        job = asyncio.create_task(work, context=context)
        self._running.add(job)
        job.add_done_callback(self._ended, context=context)
        return job

    async def until_fewer_than(self, count: int) -> None:
        while len(self._running) >= count:
            await asyncio.wait(self._running, return_when=asyncio.FIRST_COMPLETED)

    async def finish(self, patience: float) -> None:
        """Wait for every job, and cancel those that take too long."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self.until_fewer_than(1), patience)
        for job in self._running:
            job.cancel()
        with suppress(TimeoutError):
            await asyncio.wait_for(self.until_fewer_than(1), 4)

    def _ended(self, job: asyncio.Task[None]) -> None:
        self._running.discard(job)
        if not job.cancelled() and (error := job.exception()):
            log.error("job failed", exc_info=error)


async def wait(event: asyncio.Event, seconds: float | None) -> None:
    """Until the event is set or the time is up. The event is clear afterwards."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    event.clear()
