"""What the private Postgres and NATS have in common."""

import signal
from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from wakeful_cli.launcher import private_files
from wakeful_cli.launcher.child_process import Child
from wakeful_cli.launcher.port import Port

USER = "wakeful"


class Server(ABC):
    """It keeps its port and its password in its folder, so its URL outlasts a restart."""

    NAME: ClassVar[str]
    URL: ClassVar[str]
    """With {} for the login and the address."""

    def __init__(self, folder: Path, log: Path | None = None) -> None:
        self.folder = folder.absolute()
        log = log or self.folder / f"{self.NAME.lower()}.log"
        self.child = Child(self.NAME, self.folder / "pid", log)

    @property
    def url(self) -> str:
        """Known before the first start, so that services can start while the server does."""
        return self.URL.format(f"{USER}:{self._password}@{self._port.address}")

    @property
    def pid(self) -> int | None:
        return self.child.pid

    def start(self) -> None:
        """Make what is missing, and return once the server accepts connections."""
        self.stop()
        self._start()

    def stop(self) -> None:
        # SIGINT is the fast shutdown. After SIGTERM, Postgres waits for every client to leave.
        self.child.stop(signal.SIGINT)

    def kill(self) -> None:
        self.child.kill()

    @abstractmethod
    def _start(self) -> None: ...

    @property
    def _password(self) -> str:
        return private_files.secret(private_files.make_folder(self.folder) / "password")

    @cached_property
    def _port(self) -> Port:
        return Port(private_files.make_folder(self.folder) / "port")
