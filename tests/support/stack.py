"""The services as real processes, with no supervisor: a test says when each runs."""

import asyncio
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

import asyncpg
import httpx

from tests.support.servers import make_servers
from tests.support.waiting import until
from wakeful_cli.launcher.port import Port

SERVICES = ("api", "drain", "engine", "gates")
TOKEN = "a-token-for-tests"


def afresh(module, variables, log):
    with log.open("ab") as output:
        command = [sys.executable, "-m", module]
        return subprocess.Popen(
            command, env=variables, stdin=subprocess.PIPE, stdout=output, stderr=output
        )


class Service:
    def __init__(self, stack, name, host="one"):
        self.name = name
        self.workspace = stack.folder / f"host-{host}"
        self.log = stack.log_folder / f"{name}-{host}.log"
        self.process = None
        self.extra = {}
        self._stack = stack
        self._port = Port()
        self.url = f"http://{self._port.address}"

    @property
    def running(self):
        return self.process is not None and self.process.poll() is None

    def launch(self, **extra):
        assert not self.running
        self.kill()
        self.extra = extra
        own = {"WAKEFUL_LISTEN": self._port.address, "WAKEFUL_WORKSPACE": str(self.workspace)}
        variables = self._stack.variables() | own | extra
        self.process = self._stack.spawn(f"wakeful_{self.name}", variables, self.log)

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
    """The sweep is off unless asked for, so that whatever happens has come through JetStream."""

    def __init__(self, folder, *, lease=3, sweep="off", killable=True, logs=None, spawn=afresh):
        self.log_folder = logs or folder
        self.folder, self.lease, self.sweep, self.spawn = folder, lease, sweep, spawn
        self.postgres, self.nats = make_servers(folder, killable=killable)
        self.http = httpx.Client(
            headers={"Authorization": f"Bearer {TOKEN}"}, timeout=60, trust_env=False
        )
        self.services = [Service(self, name) for name in SERVICES]
        self.api, self.drain, self.engine, self.gates = self.services
        self._loop = asyncio.new_event_loop()
        self._asking = threading.Lock()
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
        """Start the servers, unless they run, and have just these services running."""
        for server in (self.postgres, self.nats):
            if not server.pid:
                server.start()
        self.run_only(names)

    def run_only(self, names=SERVICES):
        """Have just these services of the first host running, each as it is by default."""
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

    def replica(self, name, host="two"):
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
        with self._asking:
            return self._loop.run_until_complete(awaitable)

    def sql(self, query, *arguments):
        async def ask():
            if self._connection:
                # The server may have been restarted since.
                with suppress(OSError, asyncpg.InterfaceError, asyncpg.PostgresError):
                    await self._connection.execute("SELECT")
            if self._connection is None or self._connection.is_closed():
                self._connection = await asyncpg.connect(self.postgres.url)
            return await self._connection.fetch(query, *arguments)

        return self.wait_on(ask())

    def logs(self):
        written = [service.log for service in self.services if service.log.exists()]
        return "\n".join(f"{log.name}:\n{log.read_text()[-3000:]}" for log in written)
