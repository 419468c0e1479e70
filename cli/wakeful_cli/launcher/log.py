"""Reads the end of a process's log file, and rotates the file."""

import os
from pathlib import Path

from wakeful.foundation.text import plain
from wakeful_cli.launcher import private_files

MAX_BYTES = 5 * 1024 * 1024
_TAIL_LINES = 15


class Log:
    """A log file. Processes append to it directly, so they can still log if the launcher dies."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._mark = 0

    def mark(self) -> None:
        """Remember the current size, so that `tail` leaves out everything written so far."""
        self._mark = self._size()

    def tail(self) -> str:
        """Return the last lines written since the mark, without control characters."""
        text = self._read_tail(8192, after=self._mark).decode(errors="replace")
        return plain("\n".join(text.splitlines()[-_TAIL_LINES:]))

    def explain(self, what_happened: str) -> str:
        """Return the message, followed by the end of the log."""
        if end := self.tail():
            return f"{what_happened} The end of {self.path}:\n{end}"
        return f"{what_happened} It wrote nothing to {self.path}."

    def rotate(self) -> None:
        """If the log is too large, copy its end to NAME.log.1 and empty it.

        It is truncated in place, because its writers still have it open.
        """
        if self._size() <= MAX_BYTES:
            return
        kept = self._read_tail(MAX_BYTES)
        os.truncate(self.path, 0)
        older = self.path.with_name(self.path.name + ".1")
        older.unlink(missing_ok=True)
        with private_files.append_to(older) as file:
            file.write(kept)

    def _size(self) -> int:
        return self.path.stat().st_size if self.path.exists() else 0

    def _read_tail(self, count: int, after: int = 0) -> bytes:
        size = self._size()
        if not size:
            return b""
        with self.path.open("rb") as file:
            # A mark past the end was made before the log was rotated.
            file.seek(max(size - count, after if after <= size else 0))
            return file.read(count)
