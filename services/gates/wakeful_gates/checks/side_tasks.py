"""Runs one check beside another."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from typing import TypeVar

T = TypeVar("T")


@asynccontextmanager
async def running_beside(work: Coroutine[None, None, T]) -> AsyncIterator[asyncio.Task[T]]:
    """Start the work, and stop it when the block ends.

    Unlike in a TaskGroup, its error is raised only where it is awaited, and is not wrapped.
    """
    task = asyncio.create_task(work)
    try:
        yield task
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
