"""File locks that work across the processes of one host, and are released if the holder dies."""

import asyncio
import fcntl
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path


@contextmanager
def try_lock(path: Path) -> Iterator[int | None]:
    """Take the lock without waiting. Yield its descriptor, or None if it is already held.

    A child process that inherits the descriptor holds the lock too.
    """
    with path.open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            taken = True
        except BlockingIOError:
            taken = False
        yield file.fileno() if taken else None


@asynccontextmanager
async def lock(path: Path) -> AsyncIterator[int]:
    """Wait for the lock, and yield its descriptor.

    When the block returns or raises, the lock is released even if a child process inherited it.
    Otherwise a daemon that git starts, such as its credential cache, would hold it for hours. If
    the block is cancelled or this process dies, the child keeps the lock until it exits.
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
