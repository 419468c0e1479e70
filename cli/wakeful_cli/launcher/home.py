"""The home folder, which holds a local stack's data, logs, pid files, socket and lock."""

import os
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wakeful.foundation.errors import WakefulError
from wakeful_cli.launcher import private_files
from wakeful_cli.launcher.child_process import ChildProcess
from wakeful_cli.launcher.nats import Nats
from wakeful_cli.launcher.postgres import Postgres

# Workers save their rounds as they stop, so they must stop before everything that they write to.
STOP_ORDER = (("engine", "gates"), ("api", "drain"), ("nats", "postgres"))
_MAX_SOCKET_PATH = 100


class Home:
    """The paths in one home. Only the process that holds `lock` may start or stop its stack."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.run = path / "run"
        self.logs = path / "logs"
        self.lock = self.run / "lock"
        self.postgres = Postgres(path / "postgres", self.logs / "postgres.log")
        self.nats = Nats(path / "nats", self.logs / "nats.log")

    def make(self) -> None:
        """Create the home's folders if they are missing, and check that they are this user's."""
        private_files.make_folder(self.path)
        if private_files.make_folder(self.run).stat().st_uid != os.geteuid():
            raise WakefulError(
                f"{self.path} belongs to another user. Run Wakeful as that user, or set "
                "WAKEFUL_HOME to a folder of your own."
            )

    def token(self) -> str:
        return private_files.secret(self.path / "token")

    def child(self, name: str, replica: int = 0) -> ChildProcess:
        return ChildProcess(name, self.run / f"{name}.{replica}.pid", self.logs / f"{name}.log")

    def listen(self) -> socket.socket:
        """Open the supervisor's socket. The caller must hold the lock."""
        (self.run / "socket").unlink(missing_ok=True)
        listener = socket.socket(socket.AF_UNIX)
        with self._socket_address() as address:
            listener.bind(address)
        (self.run / "socket").chmod(0o600)
        listener.listen()
        return listener

    def connect(self) -> socket.socket | None:
        """Connect to the supervisor's socket, or return None if nothing listens there."""
        channel = socket.socket(socket.AF_UNIX)
        try:
            with self._socket_address() as address:
                channel.connect(address)
        except (FileNotFoundError, ConnectionError):
            channel.close()
            return None
        return channel

    def anything_runs(self) -> bool:
        return any(c.pid for c in [*self._recorded("*"), self.nats.child, self.postgres.child])

    def runs_engine(self) -> bool:
        return any(engine.pid for engine in self._recorded("engine"))

    def stop_leftovers(self) -> None:
        """Stop whatever a killed supervisor left running. The caller must hold the lock."""
        for names in STOP_ORDER:
            services = [service for name in names for service in self._recorded(name)]
            for service in services:
                service.request_stop()
            for service in services:
                service.wait_stopped()
                service.pid_file.unlink(missing_ok=True)
        self.nats.stop()
        self.postgres.stop()

    def _recorded(self, pattern: str) -> list[ChildProcess]:
        """Return the processes that have a pid file, and whose names match the pattern."""
        files = self.run.glob(f"{pattern}.*.pid")
        return [ChildProcess(file.stem, file, Path(os.devnull)) for file in files]

    @contextmanager
    def _socket_address(self) -> Iterator[str]:
        """Yield a path to the socket, through a temporary symlink if the real one is too long."""
        if len(bytes(self.run / "socket")) <= _MAX_SOCKET_PATH:
            yield str(self.run / "socket")
            return
        with tempfile.TemporaryDirectory(dir="/tmp") as short:
            Path(short, "run").symlink_to(self.run)
            yield f"{short}/run/socket"
