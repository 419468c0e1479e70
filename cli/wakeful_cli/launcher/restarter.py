"""Keeping one part of the stack running."""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from wakeful.foundation.errors import WakefulError
from wakeful_cli.launcher.child_process import STOP_SECONDS, Child

FIRST_DELAY = 0.1
LONGEST_DELAY = 5.0
STEADY_SECONDS = 10

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Component:
    name: str
    start: Callable[[], None]
    """Returns once the part is ready."""
    stop: Callable[[], None] = lambda: None
    child: Child | None = None
    """None for a server that somebody else runs."""
    hand_over: Callable[[Mapping[str, str]], None] = lambda _: None
    """Changes a service's variables, as it runs and for its later starts."""


class Restarter:
    """A thread that starts a part, starts it again whenever it dies, and stops it when told."""

    def __init__(self, part: Component) -> None:
        self.part = part
        self.failure: WakefulError | None = None
        """Why the latest start failed: a new object for each failure."""
        self._started = False
        self._unwanted = part.child.unwanted if part.child else threading.Event()
        self._unwanted.clear()
        self._thread = threading.Thread(target=self._keep, name=part.name, daemon=True)
        self._thread.start()

    @property
    def pid(self) -> int | None:
        return self.part.child.pid if self.part.child else None

    @property
    def ready(self) -> bool:
        return self._started and (self.part.child is None or self.pid is not None)

    def ask_to_stop(self) -> None:
        self._unwanted.set()

    def finish(self) -> None:
        self._thread.join(2 * STOP_SECONDS)

    def _keep(self) -> None:
        delay = FIRST_DELAY
        while not self._unwanted.is_set():
            began = time.monotonic()
            self._run_once()
            if time.monotonic() - began > STEADY_SECONDS:
                delay = FIRST_DELAY
            self._unwanted.wait(delay)
            delay = min(2 * delay, LONGEST_DELAY)
        self.part.stop()
        log.info("%s has stopped.", self.part.name)

    def _run_once(self) -> None:
        try:
            self.part.start()
        except Exception as error:
            if not isinstance(error, WakefulError):
                error = WakefulError(f"{self.part.name} could not start: {error}")
            self.failure = error
            log.error("%s", error)
            return
        self._started = True
        log.info("%s is ready.", self.part.name)
        while self.ready:
            if self._unwanted.wait(0.2):
                return
        self._started = False
        assert self.part.child
        log.warning("%s", self.part.child.obituary())
