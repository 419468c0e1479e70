"""File locks, which hold across the processes of one host and end with their holder."""

import asyncio
import fcntl
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path


@contextmanager
def try_lock(path: Path) -> Iterator[int | None]:
    """Yield the lock's descriptor, or None if somebody holds it. A child may inherit it."""
    with path.open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            taken = True
        except BlockingIOError:
            taken = False
        yield file.fileno() if taken else None


@asynccontextmanager
async def lock(path: Path) -> AsyncIterator[int]:
    """A child that inherits the lock keeps it only if the block is cancelled or its process dies.

    Otherwise a daemon that git starts, such as its credential cache, would hold it for hours.
    """
    # Polling keeps the wait cancellable, which a blocking flock in a thread is not.
    while True:
        with try_lock(path) as descriptor:
            if descriptor is not None:
                try:
                    yield descriptor
                except Exception:
                    fcntl.flock(descriptor, fcntl.LOCK_UN)
                    raise
                fcntl.flock(descriptor, fcntl.LOCK_UN)
                return
        await asyncio.sleep(0.01)
