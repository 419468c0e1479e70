"""The faults that the soak injects, and how each is repaired a while later."""

import os
import shutil
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime

WEIGHTS = {
    "kill": 24,
    "freeze": 14,
    "terminate": 5,
    "kill_postgres": 1.5,
    "restart_postgres": 1.5,
    "kill_nats": 3,
    "wipe_jetstream": 3,
    "fill_disk": 1,
    "lose_host": 2,
}
NETWORK_WEIGHTS = {
    "partition_postgres": 11,
    "partition_nats": 8,
    "partition_remote": 9,
    "partition_host": 3,
    "one_way_loss": 14,
}
_STOP_SECONDS = 90


@dataclass
class Fault:
    kind: str
    target: str
    seconds: float
    """How long it lasts."""
    affects: list = field(default_factory=list)
    """The services and servers that it keeps from working."""
    repair: Callable[[], bool | None] = lambda: None
    """Ends it. It returns False if it must be called again later."""
    is_felt: bool = True
    """A fault of the network is felt only once it has dropped a packet."""
    at: datetime = field(default_factory=lambda: datetime.now(UTC))

    @property
    def age(self):
        return (datetime.now(UTC) - self.at).total_seconds()


class Faults:
    """Injects faults. They overlap, because each lasts a while."""

    def __init__(self, stack, remote_address):
        self.weights = WEIGHTS | (NETWORK_WEIGHTS if stack.network.can_drop else {})
        self.history, self.active = [], []
        self.full_disks = []
        """When each filling of the disk began and ended."""
        self.disk_in_use = threading.Lock()
        """Held while a user works in a repository, so that the user's own git has room."""
        self._stack, self._lease = stack, stack.lease
        self._peers = {
            "postgres": stack.postgres.node.address,
            "nats": stack.nats.node.address,
            "remote": remote_address,
        }

    def inject(self, kind, random):
        """Inject a fault and return it, or return None if there is nothing left that it can hit."""
        if fault := getattr(self, f"_{kind}")(random):
            self.history.append(fault)
            self.active = [*self.active, fault]
        return fault

    def repair(self, *, everything=False):
        for fault in self.active:
            if (everything or fault.age >= fault.seconds) and fault.repair() is not False:
                self.active = [other for other in self.active if other is not fault]
        for server in (self._stack.postgres, self._stack.nats):
            if self.is_healthy(server) and not server.pid:
                server.start()
        for service in self._stack.services:
            is_accounted_for = service.running or self._is_down(service)
            assert is_accounted_for, f"{service.log} exited by itself: {service.process.returncode}"

    def is_healthy(self, part):
        return not any(part in fault.affects for fault in self.active)

    def _is_down(self, service):
        return any(service in f.affects and f.kind in WEIGHTS for f in self.active)

    def _pick_service(self, random):
        running = [service for service in self._stack.services if not self._is_down(service)]
        weights = [3 if service.name in ("engine", "gates") else 1 for service in running]
        return random.choices(running, weights)[0] if running else None

    def _relaunch(self, service):
        if service in self._stack.services:
            service.launch()

    def _kill(self, random):
        if not (service := self._pick_service(random)):
            return None
        seconds = random.random() * self._lease
        fault = Fault("kill", service.log.stem, seconds, [service], lambda: self._relaunch(service))
        service.kill()
        return fault

    def _terminate(self, random):
        if not (service := self._pick_service(random)):
            return None

        def relaunch_once_stopped():
            if service.running:
                assert fault.age < _STOP_SECONDS, f"{service.log} does not stop"
                return False
            return self._relaunch(service)

        fault = Fault("terminate", service.log.stem, 0, [service], relaunch_once_stopped)
        service.signal(signal.SIGTERM)
        return fault

    def _freeze(self, random):
        if not (service := self._pick_service(random)):
            return None
        service.signal(signal.SIGSTOP)
        seconds = self._draw_seconds(random)
        return Fault(
            "freeze", service.log.stem, seconds, [service], lambda: service.signal(signal.SIGCONT)
        )

    def _kill_postgres(self, random):
        return self._take_down("kill_postgres", self._stack.postgres, "kill", 2 * random.random())

    def _restart_postgres(self, random):
        return self._take_down("restart_postgres", self._stack.postgres, "stop", random.random())

    def _kill_nats(self, random):
        return self._take_down("kill_nats", self._stack.nats, "kill", random.random())

    def _wipe_jetstream(self, random):
        if fault := self._take_down("wipe_jetstream", self._stack.nats, "kill", 0):
            shutil.rmtree(self._stack.nats.store)
        return fault

    def _take_down(self, kind, server, method, leases):
        if not server.pid:
            return None
        fault = Fault(kind, server.NAME, leases * self._lease, [server])
        getattr(server, method)()
        return fault

    def _fill_disk(self, random):
        """Fill the disk that holds both servers, the workspaces and the users' own folders."""
        if not self.disk_in_use.acquire(timeout=1):
            return None
        fault = Fault("fill_disk", "the disk", 1 + random.random() * 3)
        filler = self._stack.folder / "filler"
        with filler.open("wb", buffering=0) as file:
            while fault.age < fault.seconds:
                with suppress(OSError):
                    free = shutil.disk_usage(filler.parent).free
                    os.posix_fallocate(file.fileno(), filler.stat().st_size, max(free, 1))
                time.sleep(0.01)
        self.full_disks.append((fault.at, datetime.now(UTC)))
        filler.unlink()
        self.disk_in_use.release()
        # A nats-server that meets a full disk turns JetStream off until it is restarted.
        self._stack.nats.kill()
        return fault

    def _lose_host(self, random):
        """Remove a host for good. A new one, with an empty workspace, comes a while later."""
        if len(self._stack.hosts) < 2:
            return None

        def replace():
            for service in self._stack.add_host().services:
                service.launch()

        host = random.choice(self._stack.hosts)
        fault = Fault("lose_host", f"host {host.name}", random.random() * 2 * self._lease)
        fault.repair = replace
        self._stack.lose_host(host)
        return fault

    def _partition_postgres(self, random):
        return self._drop("partition_postgres", random, ["postgres"])

    def _partition_nats(self, random):
        return self._drop("partition_nats", random, ["nats"])

    def _partition_remote(self, random):
        return self._drop("partition_remote", random, ["remote"])

    def _partition_host(self, random):
        return self._drop("partition_host", random, list(self._peers))

    def _one_way_loss(self, random):
        peer = random.choice(["postgres", *self._peers])
        direction, share = random.choice(["in", "out"]), random.choice([0.1, 0.3, 0.6, 1, 1])
        return self._drop("one_way_loss", random, [peer], [direction], share)

    def _drop(self, kind, random, peers, directions=("in", "out"), share=1):
        host = random.choice(self._stack.hosts)
        drops = [
            self._stack.network.drop(host.node, self._peers[peer], direction, share)
            for peer in peers
            for direction in directions
        ]

        def end():
            fault.is_felt = sum(drop.end() for drop in drops) > 0

        target = f"host {host.name}: {share:.0%} {'+'.join(directions)}, {'+'.join(peers)}"
        affects = [host.api] if "postgres" in peers else []
        fault = Fault(kind, target, self._draw_seconds(random), affects, end, is_felt=False)
        return fault

    def _draw_seconds(self, random):
        """Draw a length around that of a lease, or now and then one that outlasts the timeouts."""
        return random.random() * self._lease * (8 if random.random() < 0.06 else 2.5)
