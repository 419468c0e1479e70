"""A stack whose Postgres, NATS and hosts are each a machine of their own on a network."""

import itertools
import shutil
import socket
from contextlib import suppress

import psutil

from tests.support.stack import SERVICES, Service, Stack
from wakeful_cli.launcher.nats import Nats
from wakeful_cli.launcher.postgres import Postgres


class _OnNode:
    """Runs one of the launcher's servers on a node, and not on loopback."""

    def __init__(self, node, folder, log):
        super().__init__(folder, log)
        self.node, self._port = node, node.port()

    def start(self):
        with self.node.entered():
            super().start()


class _PostgresOnNode(_OnNode, Postgres):
    def _create(self):
        super()._create()
        self.SETTINGS = self.SETTINGS | {"listen_addresses": self.node.address}
        with (self.data / "pg_hba.conf").open("a") as rules:
            rules.write("host all all samenet scram-sha-256\n")


class _NatsOnNode(_OnNode, Nats):
    def _ready(self):
        address = (self.node.address, self._port.number)
        with suppress(OSError), socket.create_connection(address, timeout=1) as server:
            return server.recv(4096).startswith(b"INFO ")
        return False


class Host:
    """A machine with a workspace and one replica of each service."""

    def __init__(self, stack, name):
        self.name, self.node = name, stack.network.add_node()
        self.services = [Service(stack, service, name, self.node) for service in SERVICES]
        self.api, self.drain, self.engine, self.gates = self.services
        self.workspace = self.engine.workspace


class HostsStack(Stack):
    """Two hosts, whose services are not started. `extra_variables` go to every service."""

    def __init__(self, folder, network, **options):
        super().__init__(folder, fork=True, **options)
        self.network, self.extra_variables = network, {}
        logs = self.log_folder
        self.postgres = _PostgresOnNode(network.add_node(), folder / "postgres", logs / "pg.log")
        self.nats = _NatsOnNode(network.add_node(), folder / "nats", logs / "nats.log")
        self.hosts, self.lost_hosts, self.services = [], [], []
        self._names = map(str, itertools.count(1))
        self.api, self.drain, self.engine, self.gates = self.add_host().services
        self.add_host()

    def variables(self):
        return super().variables() | self.extra_variables

    def start(self):
        self.postgres.start()
        self.nats.start()
        for service in self.services:
            service.start()

    def add_host(self):
        host = Host(self, next(self._names))
        self.hosts, self.services = [*self.hosts, host], [*self.services, *host.services]
        return host

    def lose_host(self, host):
        """Remove a host and its files for good. Its connections are left open at the other end."""
        self.network.unplug(host.node)
        self.lost_hosts.append(host)
        self.hosts = [other for other in self.hosts if other is not host]
        self.services = [service for other in self.hosts for service in other.services]
        _end_processes(host)
        shutil.rmtree(host.workspace, ignore_errors=True)

    def close(self):
        for host in self.hosts:
            _end_processes(host)
        super().close()


def _end_processes(host):
    for service in host.services:
        service.kill()
    # Git outlives its service. SIGTERM lets it remove its locks from a user's own folder.
    for process in host.node.processes():
        with suppress(psutil.Error):
            process.terminate()
