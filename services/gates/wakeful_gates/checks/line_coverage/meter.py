"""What the meters of the three languages have in common."""

import stat
from abc import abstractmethod
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, Protocol

from wakeful_gates.checks.statements import CodeChange, CodeStatement

_MAX_BYTES = 100 * 1024 * 1024

Executed = Callable[[CodeStatement], bool | None]
"""Says whether a statement of one file ran, or None if the statement compiles to nothing."""


class NotMeasuredError(Exception):
    """It is not known which lines of a file ran. The message gives the reason."""


class MeterRequest(NamedTuple):
    tree: Path
    folder: Path
    """Where the meter keeps all its own files."""
    paths: list[str]
    """The files to measure."""
    branches: bool
    """Whether to follow branches too, if the meter can."""


class Meter(Protocol):
    """Measures the files of one language."""

    @abstractmethod
    def __init__(self, request: MeterRequest) -> None: ...

    @abstractmethod
    def wrap(self, command: str) -> str:
        """Return a shell command that does the same, and records what it executes."""

    @abstractmethod
    def read(self, change: CodeChange) -> Executed:
        """Return what the wrapped commands executed in a file, or raise NotMeasuredError."""

    def read_jumps(self, change: CodeChange) -> set[tuple[int, int]]:
        """Return the pairs of lines that ran one after the other, if branches were followed."""
        return set()


def read_records(folder: Path, pattern: str) -> Iterator[bytes]:
    """Yield the contents of the matching files.

    The tests control these paths and we are outside the sandbox, so no link is followed.
    """
    for file in sorted(folder.glob(pattern)):
        status = file.lstat()
        is_direct = file.resolve() == folder.parent.resolve() / file.relative_to(folder.parent)
        if is_direct and stat.S_ISREG(status.st_mode) and status.st_size <= _MAX_BYTES:
            yield file.read_bytes()


def never_loaded(recorder_works: bool) -> Executed:
    """Return the result for a file that no measured process loaded."""
    if not recorder_works:
        raise NotMeasuredError("the tests run in a way that Wakeful cannot observe")
    return lambda statement: False
