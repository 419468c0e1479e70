"""What the private Postgres and NATS have in common."""

import signal
from functools import cached_property
from pathlib import Path

from wakeful_cli.launcher import private
from wakeful_cli.launcher.child import Child
from wakeful_cli.launcher.port import Port

USER = "wakeful"


class Server:
    """It keeps its port and its password in its folder, so its URL outlasts a restart."""

    def __init__(self, name: str, folder: Path, log: Path | None) -> None:
        self.folder = folder.absolute()
        self.child = Child(name, self.folder / "pid", log or self.folder / f"{name.lower()}.log")

    @property
    def pid(self) -> int | None:
        return self.child.pid

    def stop(self) -> None:
        # SIGINT is the fast shutdown. After SIGTERM, Postgres waits for every client to leave.
        self.child.stop(signal.SIGINT)

    def kill(self) -> None:
        self.child.kill()

    @property
    def _authority(self) -> str:
        """Known before the first start, so that services can start while the server does."""
        return f"{USER}:{self._password}@{self._port.address}"

    @property
    def _password(self) -> str:
        return private.secret(private.make_folder(self.folder) / "password")

    @cached_property
    def _port(self) -> Port:
        return Port(private.make_folder(self.folder) / "port")
