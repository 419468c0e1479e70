"""Moves the calling thread, and whatever it starts from then on, between network namespaces."""

import ctypes
import os
from contextlib import contextmanager
from pathlib import Path

CURRENT = "/proc/thread-self/ns/net"
_CLONE_NEWNET = 0x40000000

_libc = ctypes.CDLL(None, use_errno=True)


def enter(path):
    with Path(path).open() as namespace:
        _check(_libc.setns(namespace.fileno(), _CLONE_NEWNET))


def enter_new():
    _check(_libc.unshare(_CLONE_NEWNET))


@contextmanager
def restored():
    """Return to the current namespace when the block ends."""
    with Path(CURRENT).open() as before:
        try:
            yield
        finally:
            _check(_libc.setns(before.fileno(), _CLONE_NEWNET))


def _check(status):
    if status:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
