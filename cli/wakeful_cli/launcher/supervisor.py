"""The supervisor: one process per home, which runs components while its clients need them.

The client that starts it passes on the home's lock and a listening socket. It exits when its last
client leaves, unless the stack is pinned.
"""

import itertools
import logging
import os
import select
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, get_args

from wakeful.foundation.errors import WakefulError
from wakeful.settings.environment import DUTIES
from wakeful_cli.launcher.child_process import START_SECONDS, wait_for
from wakeful_cli.launcher.components import Components
from wakeful_cli.launcher.home import STOP_ORDER, Home
from wakeful_cli.launcher.log import Log
from wakeful_cli.launcher.protocol import (
    WORKER_VARIABLES,
    Attach,
    Connection,
    Detached,
    Failure,
    Message,
    Need,
    StackInfo,
    StartWorker,
    Worker,
)
from wakeful_cli.launcher.restarter import Component, Restarter
from wakeful_cli.launcher.version import installed_version

COMPONENTS: dict[Need, tuple[str, ...]] = {
    "api": ("postgres", "api"),
    "bus": ("postgres", "api", "nats", "drain"),
    "workers": ("postgres", "api", "nats", "drain", "engine", "gates"),
}

log = logging.getLogger("supervisor")


class Key(NamedTuple):
    """Identifies a running component."""

    name: str
    replica: int = 0
    """Zero for a component that all clients share. Otherwise, the number of one client's worker."""


@dataclass(eq=False)
class Client:
    """An attached command, and what it has asked for."""

    connection: Connection
    needs: set[Need] = field(default_factory=set)
    variables: dict[str, str] = field(default_factory=dict)
    workers: dict[Key, StartWorker] = field(default_factory=dict)

    def needed_keys(self) -> list[Key]:
        return [*(Key(name) for need in self.needs for name in COMPONENTS[need]), *self.workers]


class Supervisor:
    """Serves each client on a thread, and keeps a Restarter for each component that is needed."""

    def __init__(self, home: Home, lock: int, listener: socket.socket) -> None:
        self._home = home
        self._home_lock = lock
        self._listener = listener
        self._components = Components(home, os.environ)
        self._replicas = itertools.count(1)
        # Read only once, because an upgrade replaces the files under a running supervisor.
        self._version = installed_version()
        self._closing = False
        # Guards every change to the three attributes below.
        self._state_lock = threading.Lock()
        self._clients: list[Client] = []
        self._restarters: dict[Key, Restarter] = {}
        self._pinned = False

    def run(self) -> None:
        """Accept clients until it is time to exit, and then stop every component."""
        wakeup, self._wakeup_sender = socket.socketpair()
        for request in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(request, lambda *_: self._close())
        watchdog = Restarter(self._components.watchdog(self._home_lock, os.environ))
        while not self._closing:
            if self._listener in select.select([self._listener, wakeup], [], [], 1)[0]:
                self._accept()
            self._do_housekeeping()
        self._listener.close()
        for client in list(self._clients):
            client.connection.close_writing()
        with self._state_lock:
            self._stop(set(self._restarters))
        watchdog.request_stop()
        watchdog.wait_stopped()

    def _close(self) -> None:
        self._closing = True
        self._wakeup_sender.send(b".")

    def _accept(self) -> None:
        with suppress(OSError):
            client = Client(Connection(self._listener.accept()[0]))
            threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _do_housekeeping(self) -> None:
        """Exit if the home has been deleted, and rotate the logs."""
        if os.fstat(self._home_lock).st_nlink == 0:
            log.warning("The home has been deleted.")
            self._close()
        for path in self._home.logs.glob("*.log"):
            with suppress(OSError):
                Log(path).rotate()

    def _serve(self, client: Client) -> None:
        with self._state_lock:
            if self._closing:
                # The client waits for this supervisor to exit, and starts another.
                return client.connection.close()
            self._clients.append(client)
        try:
            while request := client.connection.receive():
                client.connection.send(self._handle(client, request))
        finally:
            self._detach(client)

    def _handle(self, client: Client, request: Message) -> Message:
        try:
            match request:
                case Attach():
                    self._attach(client, request)
                case StartWorker():
                    self._start_worker(client, request)
                case Failure():
                    return request
        except (WakefulError, OSError) as error:
            return Failure(str(error))
        return self._describe(client)

    def _attach(self, client: Client, request: Attach) -> None:
        self._components.check_same_servers(request.variables)
        with self._state_lock:
            client.needs, client.variables = {request.need}, request.variables
            self._reconcile()
            if request.need == "workers":
                self._share_worker_variables(request.variables)
        self._wait_until_ready(client)
        if request.pin:
            with self._state_lock:
                self._pinned = True

    def _start_worker(self, client: Client, request: StartWorker) -> None:
        """Start a worker for the client's project, replacing one that has fewer duties."""
        with self._state_lock:
            existing = {(w.service, w.project): key for key, w in client.workers.items()}
            key = existing.get((request.service, request.project))
            if key and DUTIES.index(client.workers[key].duties) < DUTIES.index(request.duties):
                del client.workers[key]
                key = None
            key = key or Key(request.service, next(self._replicas))
            client.needs = client.needs | {"bus"}
            client.workers.setdefault(key, request)
            self._reconcile()
            self._share_worker_variables(request.variables, request.project)
        try:
            self._wait_until_ready(client)
        except WakefulError:
            with self._state_lock:
                del client.workers[key]
                self._reconcile()
            raise

    def _share_worker_variables(
        self, variables: dict[str, str], project: str | None = None
    ) -> None:
        """Give a command's tokens to every worker that may act for it, whoever started it."""
        given = {name: variables[name] for name in WORKER_VARIABLES if variables.get(name)}
        keys = [Key(name) for name in get_args(Worker)]
        keys += [k for c in self._clients for k, w in c.workers.items() if w.project == project]
        for key in keys:
            if restarter := self._restarters.get(key):
                restarter.component.update_variables(given)

    def _detach(self, client: Client) -> None:
        with self._state_lock:
            self._clients.remove(client)
            if not self._clients and not self._pinned:
                self._close()
            self._reconcile()
            if not self._closing:
                client.connection.send(Detached())
        client.connection.close()

    def _reconcile(self) -> None:
        """Start the needed components and stop the others. While closing, `run` stops them all."""
        if self._closing:
            return
        wanted = {Key(name) for name in COMPONENTS["workers"]} if self._pinned else set()
        for client in self._clients:
            for key in self._wanted_by(client):
                wanted.add(key)
                if key not in self._restarters:
                    self._restarters[key] = Restarter(self._build_component(key, client))
        self._stop(set(self._restarters) - wanted)

    def _wanted_by(self, client: Client) -> Iterator[Key]:
        """Yield the client's components, without its own workers if shared ones can do the work."""
        # Keep a worker that is already running, because it may be in the middle of a round.
        shared = self._has_shared_workers(client)
        for key in client.needed_keys():
            if key in self._restarters or not (key.replica and shared):
                yield key

    def _has_shared_workers(self, client: Client) -> bool:
        others = [other for other in self._clients if other is not client]
        return self._pinned or any("workers" in other.needs for other in others)

    def _build_component(self, key: Key, client: Client) -> Component:
        if worker := client.workers.get(key):
            return self._components.service(
                key.name, worker.variables, key.replica, worker.project, worker.duties
            )
        if key.name == "postgres":
            return self._components.postgres()
        if key.name == "nats":
            return self._components.nats()
        return self._components.service(key.name, client.variables)

    def _stop(self, keys: set[Key]) -> None:
        for names in STOP_ORDER:
            restarters = [self._restarters.pop(key) for key in keys if key.name in names]
            for restarter in restarters:
                restarter.request_stop()
            for restarter in restarters:
                restarter.wait_stopped()

    def _restarters_of(self, client: Client) -> list[Restarter]:
        return [r for key in client.needed_keys() if (r := self._restarters.get(key))]

    def _wait_until_ready(self, client: Client) -> None:
        """Wait until the client's components are ready. Raise if one fails to start meanwhile."""
        old_failures = {restarter: restarter.failure for restarter in self._restarters_of(client)}

        def ready() -> bool:
            if self._closing or not client.connection.is_open():
                raise WakefulError("The stack was stopped while it started.")
            for restarter, failure in old_failures.items():
                if restarter.failure and restarter.failure is not failure:
                    raise restarter.failure
            return all(restarter.ready for restarter in old_failures)

        if not wait_for(ready, 2 * START_SECONDS):
            late = ", ".join(r.component.name for r in old_failures if not r.ready)
            raise WakefulError(f"Not ready in time: {late}. The logs are in {self._home.logs}.")

    def _describe(self, client: Client) -> StackInfo:
        shared = [r for key, r in self._restarters.copy().items() if not key.replica]
        restarters = [*shared, *self._restarters_of(client)]
        return StackInfo(
            api_url=self._components.api_url,
            token=self._components.token,
            nats_url=self._components.nats_url,
            database_url=self._components.database_url,
            pids={r.component.name: pid for r in restarters if (pid := r.pid)},
            shared=self._has_shared_workers(client),
            supervisor=os.getpid(),
            metrics_urls=self._components.metrics_urls,
            version=self._version,
        )


def main(path: str, lock: str, listener: str) -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    home = Home(Path(path))
    home.stop_leftovers()
    Supervisor(home, int(lock), socket.socket(fileno=int(listener))).run()


if __name__ == "__main__":
    main(*sys.argv[1:])
