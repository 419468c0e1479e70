"""Pause Python's cycle collector during work that creates many long-lived objects."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Disable the collector for the block, where each run would scan live objects for nothing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def quick_imports() -> Iterator[None]:
    """Speed up a process's first imports, and exempt their objects from all later collections."""
    with collector_paused():
        yield
        gc.freeze()
