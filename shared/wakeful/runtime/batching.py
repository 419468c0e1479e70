"""Lets the work that arrives while one transaction runs share the next."""

import asyncio
import contextvars
from collections.abc import Awaitable, Callable, Hashable, Sequence
from typing import Generic, TypeVar

from wakeful.db.connection import DatabaseUnavailableError
from wakeful.runtime.background_tasks import BackgroundTasks

Key = TypeVar("Key", bound=Hashable)
Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_AT_ONCE = 256


class Batcher(Generic[Key, Item, Result]):
    """Each key has one batch under way at a time. Nothing waits for a batch to fill."""

    def __init__(self, handle: Callable[[Key, list[Item]], Awaitable[Sequence[Result]]]) -> None:
        """`handle` does all of its items or none, and returns a result for each."""
        self.jobs = BackgroundTasks()
        self._handle = handle
        self._waiting: dict[Key, list[tuple[Item, asyncio.Future[Result]]]] = {}

    async def submit(self, key: Key, item: Item) -> Result:
        if key not in self._waiting:
            self._waiting[key] = []
            # What it logs is about all of its items, not about the first.
            contextvars.Context().run(self.jobs.start, self._work_through(key))
        answer: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting[key].append((item, answer))
        return await answer

    async def _work_through(self, key: Key) -> None:
        waiting = self._waiting[key]
        try:
            while batch := waiting[:MOST_AT_ONCE]:
                await self._answer(key, batch)
                del waiting[: len(batch)]
        finally:
            for _, answer in self._waiting.pop(key):
                answer.cancel()

    async def _answer(self, key: Key, batch: list[tuple[Item, asyncio.Future[Result]]]) -> None:
        if not (batch := [(item, answer) for item, answer in batch if not answer.done()]):
            return
        try:
            results = await self._handle(key, [item for item, _ in batch])
        except Exception as error:
            for item, answer in batch:
                if len(batch) > 1 and not isinstance(error, DatabaseUnavailableError):
                    # One item's fault must not become the others'.
                    await self._answer(key, [(item, answer)])
                elif not answer.done():
                    answer.set_exception(error)
            return
        for (_, answer), result in zip(batch, results, strict=True):
            if not answer.done():
                answer.set_result(result)
