"""The faults that the soak injects, and how each is repaired a while later."""

import os
import shutil
import signal
import time
from contextlib import suppress
from datetime import UTC, datetime

WEIGHTS = {
    "kill": 50,
    "freeze": 22,
    "terminate": 6,
    "kill_postgres": 4,
    "restart_postgres": 3,
    "kill_nats": 5,
    "wipe_jetstream": 5,
    "fill_disk": 5,
}


class Faults:
    """Injects faults. They overlap, because a service stays down or frozen for a while."""

    def __init__(self, stack, random):
        self._stack, self._random = stack, random
        self._recover_at = {}
        self.full_disks = []
        """When each filling of the disk began and ended."""

    def inject(self, kind):
        # The same numbers are drawn for every kind, so a seed always means the same faults.
        service = self._random.choice([s for s in self._stack.services for _ in range(_weight(s))])
        getattr(self, f"_{kind}")(service, self._random.random())
        return f"{kind} {service.log.stem}" if kind in ("kill", "freeze", "terminate") else kind

    def repair(self, *, everything=False):
        for server in (self._stack.postgres, self._stack.nats):
            if not server.pid:
                server.start()
        for service, due in list(self._recover_at.items()):
            if everything or time.monotonic() >= due:
                del self._recover_at[service]
                service.signal(signal.SIGCONT)
                if not service.running:
                    service.launch()
        for service in self._stack.services:
            assert service.running or service in self._recover_at, f"{service.log} died by itself"

    def is_healthy(self, service):
        return service not in self._recover_at

    def _kill(self, service, chance):
        service.kill()
        self._recover_at[service] = time.monotonic() + chance * self._stack.lease

    def _terminate(self, service, chance):
        service.stop()
        self._recover_at[service] = time.monotonic() + chance * self._stack.lease

    def _freeze(self, service, chance):
        service.signal(signal.SIGSTOP)
        self._recover_at[service] = time.monotonic() + chance * 3 * self._stack.lease

    def _kill_postgres(self, _, chance):
        self._stack.postgres.kill()
        time.sleep(chance * 2 * self._stack.lease)

    def _restart_postgres(self, _, chance):
        self._stack.postgres.stop()
        time.sleep(chance * self._stack.lease)

    def _kill_nats(self, _, chance):
        self._stack.nats.kill()
        time.sleep(chance * self._stack.lease)

    def _wipe_jetstream(self, _, chance):
        self._stack.nats.kill()
        shutil.rmtree(self._stack.nats.store)

    def _fill_disk(self, _, chance):
        """Fill the disk that holds both servers, both workspaces and the users' repositories."""
        filler, until = self._stack.folder / "filler", time.monotonic() + 1 + chance * 3
        began = datetime.now(UTC)
        with filler.open("wb", buffering=0) as file:
            while time.monotonic() < until:
                with suppress(OSError):
                    free = shutil.disk_usage(filler.parent).free
                    os.posix_fallocate(file.fileno(), filler.stat().st_size, max(free, 1))
                time.sleep(0.01)
        filler.unlink()
        self.full_disks.append((began, datetime.now(UTC)))
        # A nats-server that meets a full disk turns JetStream off until it is restarted.
        self._stack.nats.kill()


def _weight(service):
    return 3 if service.name in ("engine", "gates") else 1
