"""The base class of the private Postgres and NATS servers."""

import signal
from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from wakeful_cli.launcher import private_files
from wakeful_cli.launcher.child_process import ChildProcess
from wakeful_cli.launcher.port import Port

USER = "wakeful"


class Server(ABC):
    """A server that keeps its port and password in its folder, so its URL survives a restart."""

    NAME: ClassVar[str]
    URL: ClassVar[str]
    """A template for the URL, in which {} stands for the login and the address."""

    def __init__(self, folder: Path, log: Path | None = None) -> None:
        self.folder = folder.absolute()
        log = log or self.folder / f"{self.NAME.lower()}.log"
        self.child = ChildProcess(self.NAME, self.folder / "pid", log)

    @property
    def url(self) -> str:
        """The URL. It is known before the first start, so services need not wait for it."""
        return self.URL.format(f"{USER}:{self._password}@{self._port.address}")

    @property
    def pid(self) -> int | None:
        return self.child.pid

    def start(self) -> None:
        """Create any missing files, start the server, and wait until it accepts connections."""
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
