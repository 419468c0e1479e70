"""Rests Python's cycle collector while a service is imported, or a backlog's objects are made."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work that keeps a great many objects, which each collection would walk in vain."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def quick_imports() -> Iterator[None]:
    """What a process first imports lives as long as it does, so no collection need look at it."""
    with collector_paused():
        yield
        gc.freeze()
