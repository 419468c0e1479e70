"""What a client and the supervisor say to each other: one line of JSON each way.

A client leaves by closing its side of the connection, which its death does too.
"""

import json
import socket
from collections.abc import Mapping
from contextlib import suppress
from typing import Literal, cast

import msgspec
from msgspec import Struct

from wakeful.settings.environment import Duties

Need = Literal["api", "bus", "workers"]
"""Each includes those before it."""
Worker = Literal["engine", "gates"]

FORGE_VARIABLES = ("WAKEFUL_FORGE_TOKEN", "WAKEFUL_FORGE_POLL_SECONDS")
"""For the engine and the gates alone, which have them from the latest command that set them."""


def without_forge(variables: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in variables.items() if name not in FORGE_VARIABLES}


class Attach(Struct, frozen=True, tag="Attach"):
    need: Need
    variables: dict[str, str]
    pin: bool = False


class StartWorker(Struct, frozen=True, tag="StartWorker"):
    service: Worker
    project: str
    variables: dict[str, str]
    duties: Duties = "all"


class Describe(Struct, frozen=True, tag="Describe"): ...


class StackInfo(Struct, frozen=True, tag="Description"):
    api_url: str
    token: str
    nats_url: str | None
    database_url: str | None
    pids: dict[str, int]
    shared: bool
    supervisor: int = 0
    metrics_urls: dict[str, str] = {}


class Failure(Struct, frozen=True, tag="Refusal"):
    reason: str


class Detached(Struct, frozen=True, tag="Farewell"):
    """What ran for this client alone has stopped, and the supervisor goes on for others."""


Message = Attach | StartWorker | Describe | StackInfo | Failure | Detached


class Connection:
    # The json module, unlike msgspec's, carries variables whose bytes are not UTF-8.

    def __init__(self, channel: socket.socket) -> None:
        self._socket = channel
        self._lines = channel.makefile("rb")

    def send(self, message: Message) -> None:
        """Send, unless the other side has gone, which `receive` then reports."""
        with suppress(OSError):
            self._socket.sendall(json.dumps(msgspec.to_builtins(message)).encode() + b"\n")

    def receive(self) -> Message | None:
        """The next message, or None once the other side has gone."""
        try:
            line = self._lines.readline()
        except OSError:
            return None
        if not line.endswith(b"\n"):
            return None
        try:
            return cast(Message, msgspec.convert(json.loads(line), Message))
        except ValueError:
            return Failure("Another version of Wakeful runs this stack. Run `wakeful down` first.")

    def is_open(self) -> bool:
        try:
            return bool(self._socket.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT))
        except OSError as error:
            return isinstance(error, BlockingIOError)

    def close_writing(self) -> None:
        """Say no more, but keep listening."""
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)

    def close(self) -> None:
        self._lines.close()
        self._socket.close()
