"""Runs the services as real processes with no supervisor, so a test decides when each runs."""

import asyncio
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

import asyncpg
import httpx

from tests.support.forking import Fork
from tests.support.network import Node
from tests.support.servers import make_servers
from tests.support.waiting import until

SERVICES = ("api", "drain", "engine", "gates")
TOKEN = "a-token-for-tests"


def _start_interpreter(module, variables, log):
    with log.open("ab") as output:
        command = [sys.executable, "-m", module]
        return subprocess.Popen(
            command, env=variables, stdin=subprocess.PIPE, stdout=output, stderr=output
        )


class Service:
    """One replica of a service. Replicas that name the same host share a workspace."""

    def __init__(self, stack, name, host="one", node=None):
        self.name, self.node = name, node or Node()
        self.workspace = stack.folder / f"host-{host}"
        self.log = stack.log_folder / f"{name}-{host}.log"
        self.process = None
        self.extra = {}
        self._stack = stack
        self._port = self.node.port()
        self.url = f"http://{self._port.address}"

    @property
    def running(self):
        return self.process is not None and self.process.poll() is None

    def launch(self, **extra):
        """Start the process with these extra variables, without waiting for it to be ready."""
        assert not self.running
        assert self._stack.fsync or "WAKEFUL_CRASH_AT" not in extra, "Mark this test `crash`."
        self.kill()
        self.extra = extra
        own = {"WAKEFUL_LISTEN": self._port.address, "WAKEFUL_WORKSPACE": str(self.workspace)}
        variables = self._stack.variables() | own | extra
        module = f"wakeful_{self.name}"
        if self._stack.fork:
            self.process = Fork(module, variables, self.log, self.node, fsync=self._stack.fsync)
        else:
            self.process = _start_interpreter(module, variables, self.log)

    def start(self, **extra):
        self.launch(**extra)
        until(self.is_ready, explain=self.log.read_text)

    def restart(self, **extra):
        self.stop()
        self.start(**extra)

    def is_ready(self):
        with suppress(httpx.TransportError):
            return self._stack.http.get(f"{self.url}/readyz", timeout=5).is_success
        return False

    def signal(self, number):
        if self.running:
            self.process.send_signal(number)

    def stop(self):
        self.signal(signal.SIGTERM)
        self.signal(signal.SIGCONT)
        return self._wait()

    def kill(self):
        self.signal(signal.SIGKILL)
        self._wait()

    def _wait(self):
        if self.process:
            self.process.wait(60)
            self.process.stdin.close()
            return self.process.returncode
        return None


class Stack:
    """Postgres, NATS and the four services.

    The sweep is off by default, so whatever happens has come through JetStream. With `fork`, the
    services start faster, as forks of one process. Without `fsync`, Postgres does not wait for the
    disk, and neither does the git of a forked service.
    """

    def __init__(
        self, folder, *, lease=3, sweep="off", killable=True, logs=None, fork=False, fsync=True
    ):
        self.log_folder = logs or folder
        self.folder, self.lease, self.sweep = folder, lease, sweep
        self.fork, self.fsync = fork, fsync
        self.postgres, self.nats = make_servers(folder, killable=killable, fsync=fsync)
        self.http = httpx.Client(
            headers={"Authorization": f"Bearer {TOKEN}"}, timeout=60, trust_env=False
        )
        self.services = [Service(self, name) for name in SERVICES]
        self.api, self.drain, self.engine, self.gates = self.services
        self._loop = asyncio.new_event_loop()
        self._loop_lock = threading.Lock()
        self._connection = None

    def variables(self):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("WAKEFUL_")}
        return inherited | {
            "WAKEFUL_HOME": str(self.folder),
            "WAKEFUL_DATABASE_URL": self.postgres.url,
            "WAKEFUL_NATS_URL": self.nats.url,
            "WAKEFUL_TOKEN": TOKEN,
            "WAKEFUL_LEASE_SECONDS": str(self.lease),
            "WAKEFUL_SWEEP_SECONDS": str(self.sweep),
            # A test run that is killed takes its services with it.
            "WAKEFUL_SUPERVISED": "1",
        }

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def start(self, names=SERVICES):
        """Start any server that is not running, and then run only these services."""
        for server in (self.postgres, self.nats):
            if not server.pid:
                server.start()
        self.run_only(names)

    def run_only(self, names=SERVICES):
        """Run these services with their default variables, and stop every other and any replica."""
        for service in self.services:
            service.signal(signal.SIGCONT)
            if service.extra or service not in [getattr(self, name) for name in names]:
                service.stop()
        del self.services[len(SERVICES) :]
        wanted = [getattr(self, name) for name in names]
        for service in wanted:
            if not service.running:
                service.launch()
        for service in wanted:
            until(service.is_ready, explain=service.log.read_text)

    def set_fsync(self, fsync):
        """Turn fsync on or off. A change stops the services and restarts Postgres."""
        if fsync != self.fsync:
            self.run_only([])
            self.postgres.stop()
            self.fsync = fsync
            self.postgres.SETTINGS = self.postgres.SETTINGS | {"fsync": "on" if fsync else "off"}
            self.postgres.start()

    def replica(self, name, host="two"):
        """Add another replica of a service, and return it without starting it."""
        self.services.append(Service(self, name, host))
        return self.services[-1]

    def close(self):
        for service in self.services:
            service.kill()
        if self._connection:
            self._connection.terminate()
        self.nats.stop()
        self.postgres.stop()
        self.http.close()
        self.wait_on(asyncio.sleep(0))
        self._loop.close()

    def wait_on(self, awaitable):
        """Run an awaitable on the stack's event loop, and return its result."""
        with self._loop_lock:
            return self._loop.run_until_complete(awaitable)

    def sql(self, query, *arguments):
        async def fetch():
            if self._connection:
                # The server may have been restarted since.
                with suppress(OSError, asyncpg.InterfaceError, asyncpg.PostgresError):
                    await self._connection.execute("SELECT")
            if self._connection is None or self._connection.is_closed():
                self._connection = await asyncpg.connect(self.postgres.url)
            return await self._connection.fetch(query, *arguments)

        return self.wait_on(fetch())

    def logs(self):
        written = [service.log for service in self.services if service.log.exists()]
        return "\n".join(f"{log.name}:\n{log.read_text()[-3000:]}" for log in written)
