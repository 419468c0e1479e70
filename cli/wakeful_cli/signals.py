"""Turns SIGINT, SIGTERM and SIGHUP into an exception, so that every command cleans up alike."""

import signal
from types import FrameType
from typing import NoReturn


class StopRequested(KeyboardInterrupt):
    """A signal asked the command to stop.

    It is a KeyboardInterrupt, because asyncio lets only that and SystemExit out of a callback.
    """

    def __init__(self, number: int) -> None:
        self.exit_status = 128 + number


def stop_on_signals() -> None:
    """Install handlers that raise StopRequested."""
    signal.signal(signal.SIGINT, _stop)
    signal.signal(signal.SIGTERM, _stop)
    # Under nohup the signal is ignored, and must stay so.
    if signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, _stop)


def _stop(number: int, _: FrameType | None) -> NoReturn:
    raise StopRequested(number)
