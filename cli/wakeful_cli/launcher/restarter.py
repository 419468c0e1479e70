"""Keeps one component of the stack running."""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from wakeful.foundation.errors import WakefulError
from wakeful_cli.launcher.child_process import STOP_SECONDS, ChildProcess

FIRST_DELAY = 0.1
MAX_DELAY = 5.0
STEADY_SECONDS = 10

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Component:
    """A server or a service of the stack, with the functions that start and stop it."""

    name: str
    start: Callable[[], None]
    """Returns once the component is ready."""
    stop: Callable[[], None] = lambda: None
    child: ChildProcess | None = None
    """None for an external server, which the launcher does not run."""
    update_variables: Callable[[Mapping[str, str]], None] = lambda _: None
    """Changes a service's variables, both in the running process and for later restarts."""


class Restarter:
    """A thread that starts a component, restarts it with backoff when it dies, and stops it."""

    def __init__(self, component: Component) -> None:
        self.component = component
        self.failure: WakefulError | None = None
        """Why the latest start failed. Each failure is a new object, so `is` detects a new one."""
        self._started = False
        self._stopping = component.child.stopping if component.child else threading.Event()
        self._stopping.clear()
        self._thread = threading.Thread(target=self._keep_running, name=component.name, daemon=True)
        self._thread.start()

    @property
    def pid(self) -> int | None:
        return self.component.child.pid if self.component.child else None

    @property
    def ready(self) -> bool:
        return self._started and (self.component.child is None or self.pid is not None)

    def request_stop(self) -> None:
        self._stopping.set()

    def wait_stopped(self) -> None:
        self._thread.join(2 * STOP_SECONDS)

    def _keep_running(self) -> None:
        delay = FIRST_DELAY
        while not self._stopping.is_set():
            started_at = time.monotonic()
            self._run_once()
            if time.monotonic() - started_at > STEADY_SECONDS:
                delay = FIRST_DELAY
            self._stopping.wait(delay)
            delay = min(2 * delay, MAX_DELAY)
        self.component.stop()
        log.info("%s has stopped.", self.component.name)

    def _run_once(self) -> None:
        """Start the component, and return when it fails to start, dies or is asked to stop."""
        try:
            self.component.start()
        except Exception as error:
            if not isinstance(error, WakefulError):
                error = WakefulError(f"{self.component.name} could not start: {error}")
            self.failure = error
            log.error("%s", error)
            return
        self._started = True
        log.info("%s is ready.", self.component.name)
        while self.ready:
            if self._stopping.wait(0.2):
                return
        self._started = False
        assert self.component.child
        log.warning("%s", self.component.child.describe_exit())
