"""The messages between a command and the supervisor. Each is one line of JSON.

A client detaches by closing its side of the connection, which also happens if it dies. The tags and
field names must not change, because an older supervisor may still run during an upgrade.
"""

import json
import socket
from collections.abc import Mapping
from contextlib import suppress
from typing import Literal, cast

import msgspec
from msgspec import Struct

from wakeful.settings.environment import Duties
from wakeful.settings.trackers import TRACKER_VARIABLES

Need = Literal["api", "bus", "workers"]
"""How much of the stack a client needs. Each level includes the ones before it."""
Worker = Literal["engine", "gates"]

WORKER_VARIABLES = ("WAKEFUL_FORGE_TOKEN", "WAKEFUL_FORGE_POLL_SECONDS", *TRACKER_VARIABLES)
"""The variables for forges and trackers.

Only the engine and the gates get these, from the latest command that set them.
"""

OTHER_VERSION = (
    "Another version of Wakeful runs this stack. Run `wakeful down`, which saves the work under "
    "way, and then try again."
)


def without_worker_variables(variables: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in variables.items() if name not in WORKER_VARIABLES}


class Attach(Struct, frozen=True, tag="Attach"):
    """Asks for the components in `need`. With `pin`, the stack stays up after the client leaves."""

    need: Need
    variables: dict[str, str]
    pin: bool = False


class StartWorker(Struct, frozen=True, tag="StartWorker"):
    """Asks for an engine or gates service that works for one project."""

    service: Worker
    project: str
    variables: dict[str, str]
    duties: Duties = "all"


class Describe(Struct, frozen=True, tag="Describe"):
    """Asks for the current StackInfo."""


class StackInfo(Struct, frozen=True, tag="Description"):
    """The reply to every request that succeeds."""

    api_url: str
    token: str
    nats_url: str | None
    database_url: str | None
    pids: dict[str, int]
    shared: bool
    supervisor: int = 0
    metrics_urls: dict[str, str] = {}
    version: str = ""
    """What was installed when the supervisor started. The supervisor of 0.1.0 does not say."""


class Failure(Struct, frozen=True, tag="Refusal"):
    """The reply to a request that failed."""

    reason: str


class Detached(Struct, frozen=True, tag="Farewell"):
    """Tells a leaving client that its components have stopped, and that the supervisor stays up."""


Message = Attach | StartWorker | Describe | StackInfo | Failure | Detached


class Connection:
    """One end of the socket between a client and the supervisor.

    It encodes with the json module, because msgspec refuses variables that are not UTF-8.
    """

    def __init__(self, channel: socket.socket) -> None:
        self._socket = channel
        self._lines = channel.makefile("rb")

    def send(self, message: Message) -> None:
        """Send a message. If the other side has gone, the next `receive` reports that."""
        with suppress(OSError):
            self._socket.sendall(json.dumps(msgspec.to_builtins(message)).encode() + b"\n")

    def receive(self) -> Message | None:
        """Return the next message, or None once the other side has gone."""
        try:
            line = self._lines.readline()
        except OSError:
            return None
        if not line.endswith(b"\n"):
            return None
        try:
            return cast(Message, msgspec.convert(json.loads(line), Message))
        except ValueError:
            return Failure(OTHER_VERSION)

    def is_open(self) -> bool:
        try:
            return bool(self._socket.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT))
        except OSError as error:
            return isinstance(error, BlockingIOError)

    def close_writing(self) -> None:
        """Signal the end of our messages. Messages from the other side can still be received."""
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)

    def close(self) -> None:
        self._lines.close()
        self._socket.close()
