"""Groups the work that arrives during one transaction, so that it can share the next."""

import asyncio
import contextvars
from collections.abc import Awaitable, Callable, Hashable, Sequence
from typing import Generic, TypeVar

from wakeful.db.connection import DatabaseUnavailableError
from wakeful.runtime.background_tasks import BackgroundTasks

Key = TypeVar("Key", bound=Hashable)
Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_BATCH_SIZE = 256


class Batcher(Generic[Key, Item, Result]):
    """Handles items in batches, one batch at a time for each key. It never waits for more items."""

    def __init__(self, handle: Callable[[Key, list[Item]], Awaitable[Sequence[Result]]]) -> None:
        """`handle` must process all of its items or none, and return a result for each."""
        self.jobs = BackgroundTasks()
        self._handle = handle
        self._waiting: dict[Key, list[tuple[Item, asyncio.Future[Result]]]] = {}

    async def submit(self, key: Key, item: Item) -> Result:
        """Add the item to the key's next batch, and return its result or raise its error."""
        if key not in self._waiting:
            self._waiting[key] = []
            # Start with an empty context, or the batch would log with its first item's fields.
            contextvars.Context().run(self.jobs.start, self._run_batches(key))
        future: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting[key].append((item, future))
        return await future

    async def _run_batches(self, key: Key) -> None:
        waiting = self._waiting[key]
        try:
            while batch := waiting[:MAX_BATCH_SIZE]:
                await self._run_batch(key, batch)
                del waiting[: len(batch)]
        finally:
            for _, future in self._waiting.pop(key):
                future.cancel()

    async def _run_batch(self, key: Key, batch: list[tuple[Item, asyncio.Future[Result]]]) -> None:
        if not (batch := [(item, future) for item, future in batch if not future.done()]):
            return
        try:
            results = await self._handle(key, [item for item, _ in batch])
        except Exception as error:
            for item, future in batch:
                if len(batch) > 1 and not isinstance(error, DatabaseUnavailableError):
                    # Retry each item alone, so that one bad item does not fail the others.
                    await self._run_batch(key, [(item, future)])
                elif not future.done():
                    future.set_exception(error)
            return
        for (_, future), result in zip(batch, results, strict=True):
            if not future.done():
                future.set_result(result)
