"""Defines how each component of the local stack is started, and with which variables."""

import asyncio
import http.client
import json
import sys
import threading
from collections.abc import Mapping
from contextlib import closing
from functools import partial
from typing import get_args

from wakeful.foundation.errors import WakefulError
from wakeful.settings.environment import Duties
from wakeful_cli.launcher.home import Home
from wakeful_cli.launcher.port import Port
from wakeful_cli.launcher.postgres import without_tls
from wakeful_cli.launcher.protocol import Worker, without_worker_variables
from wakeful_cli.launcher.restarter import Component

DATABASE_URL = "WAKEFUL_DATABASE_URL"
NATS_URL = "WAKEFUL_NATS_URL"
CONNECT_SECONDS = 10
SERVICES = ("api", "drain", "engine", "gates")


class Components:
    """Builds the components of one home, and holds the addresses at which they reach each other.

    A Postgres or NATS server that the user's variables name is checked, but not started.
    """

    def __init__(self, home: Home, variables: Mapping[str, str]) -> None:
        self._home = home
        self._external = {name for name in (DATABASE_URL, NATS_URL) if variables.get(name)}
        self._ports = {name: Port(home.run / f"{name}.port") for name in SERVICES}
        self.api_url = f"http://{self._ports['api'].address}"
        self.metrics_urls = {n: f"http://{port.address}/metrics" for n, port in self._ports.items()}
        self.token = home.token()
        self.database_url = variables.get(DATABASE_URL) or home.postgres.url
        self.nats_url = variables.get(NATS_URL) or home.nats.url
        self._services_database_url = variables.get(DATABASE_URL) or without_tls(self.database_url)

    def check_same_servers(self, variables: Mapping[str, str]) -> None:
        """Raise if a client's variables name other servers than the ones this stack uses."""
        for name, url in ((DATABASE_URL, self.database_url), (NATS_URL, self.nats_url)):
            if (variables.get(name) or url) != url:
                raise WakefulError(
                    f"The stack in {self._home.path} is using a different server from the one "
                    f"in {name}. Run `wakeful down` first, or set WAKEFUL_HOME to another folder."
                )

    def postgres(self) -> Component:
        if DATABASE_URL in self._external:
            return Component("postgres", lambda: self._migrate(f"the database in {DATABASE_URL}"))
        server = self._home.postgres

        def start() -> None:
            server.start()
            self._migrate(f"the database in {server.folder}")

        return Component("postgres", start, server.stop, server.child)

    def nats(self) -> Component:
        if NATS_URL in self._external:
            return Component("nats", lambda: asyncio.run(_check_jetstream(self.nats_url)))
        server = self._home.nats
        return Component("nats", server.start, server.stop, server.child)

    def service(
        self,
        name: str,
        variables: Mapping[str, str],
        replica: int = 0,
        project: str = "",
        duties: Duties = "all",
    ) -> Component:
        """Build a service. Replica 0 is the shared one, and keeps its port across restarts."""
        child = self._home.child(name, replica)
        port = Port() if replica else self._ports[name]
        start_lock = threading.Lock()
        service_variables = {
            **(variables if name in get_args(Worker) else without_worker_variables(variables)),
            "WAKEFUL_HOME": str(self._home.path),
            DATABASE_URL: self._services_database_url,
            NATS_URL: self.nats_url,
            "WAKEFUL_TOKEN": self.token,
            "WAKEFUL_LISTEN": port.address,
            "WAKEFUL_ONLY_PROJECT": project,
            "WAKEFUL_DUTIES": duties,
            "WAKEFUL_SUPERVISED": "1",
        }

        def start() -> None:
            with start_lock:
                child.start([sys.executable, "-P", "-m", f"wakeful_{name}"], service_variables)
            child.wait_until_ready(lambda: _is_ready(port))

        def update_variables(wanted: Mapping[str, str]) -> None:
            with start_lock:
                if changes := dict(wanted.items() - service_variables.items()):
                    service_variables.update(changes)
                    child.send_line(json.dumps(changes))

        return Component(name, start, child.stop, child, update_variables)

    def watchdog(self, lock: int, variables: Mapping[str, str]) -> Component:
        """Build the watchdog, a shell that stops the leftovers if the supervisor dies.

        It shares the home's lock, so no new supervisor starts before it has finished.
        """
        child = self._home.child("watchdog")
        command = ["/bin/sh", "-c", 'read -r _; exec "$@"', "wakeful-watchdog", sys.executable]
        command += ["-P", "-m", "wakeful_cli.launcher.watchdog", str(self._home.path)]
        start = partial(child.start, command, variables, descriptors=[lock])
        return Component("watchdog", start, child.kill, child)

    def _migrate(self, description: str) -> None:
        # Imported late, so that the import does not delay the start of the other components.
        from wakeful_cli.launcher import schema

        schema.update(self._services_database_url, description)


async def _check_jetstream(url: str) -> None:
    """Raise unless the user's own NATS server accepts our login and has JetStream on."""
    import nats.errors

    from wakeful.runtime.bus.connection import split_server_urls

    causes: list[Exception] = []

    async def record_error(error: Exception) -> None:
        causes.append(error)

    try:
        async with asyncio.timeout(CONNECT_SECONDS):
            connecting = nats.connect(
                split_server_urls(url),
                error_cb=record_error,
                max_reconnect_attempts=1,
                reconnect_time_wait=0,
            )
            async with await connecting as client:
                await client.jetstream().account_info()
    except (OSError, nats.errors.Error) as error:
        cause = str(causes[-1] if causes else error) or "no answer"
        # A server that refuses a login disconnects at once, so its reason may not reach us.
        raise WakefulError(
            f"Cannot use the server in {NATS_URL}. Check its address, its login and that "
            f"JetStream is on: {cause}"
        ) from error


def _is_ready(port: Port) -> bool:
    try:
        with closing(http.client.HTTPConnection(port.address, timeout=2)) as service:
            service.request("GET", "/readyz")
            response = service.getresponse()
            response.read()
            return response.status == 200
    except (OSError, http.client.HTTPException):
        return False
