"""Free loopback ports that stay the same from one start to the next."""

import socket
import sys
import weakref
from contextlib import suppress
from pathlib import Path

from wakeful_cli.launcher import private_files

HOST = "127.0.0.1"


class Port:
    """A port for one server: the one saved in `record` if that is free, otherwise a new one.

    On Linux the port stays reserved while this object lives. A socket that is bound but not
    listening keeps the kernel from handing the port out, and still lets the server bind it.
    """

    def __init__(self, record: Path | None = None) -> None:
        remembered = private_files.read(record) if record else ""
        reservation = _reserve(int(remembered) if remembered.isdecimal() else 0)
        self.number: int = reservation.getsockname()[1]
        if sys.platform == "linux":
            weakref.finalize(self, reservation.close)
        else:
            reservation.close()
        if record and remembered != str(self.number):
            private_files.write(record, f"{self.number}\n", durable=False)

    @property
    def address(self) -> str:
        return f"{HOST}:{self.number}"


def _reserve(preferred: int) -> socket.socket:
    reservation = socket.socket()
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    with suppress(OSError, OverflowError):
        reservation.bind((HOST, preferred))
        return reservation
    reservation.bind((HOST, 0))
    return reservation
