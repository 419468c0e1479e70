"""Writes the live log in one form, whichever coder is at work."""

from collections.abc import Callable, Mapping

from wakeful.foundation.text import one_line

_SUBJECTS = ("command", "pattern", "file_path", "filePath", "path", "url", "query", "description")
_WIDTH = 300
_LINES = 8


class LogFormatter:
    def __init__(self, log: Callable[[str], None]) -> None:
        self._log = log
        self._mid_line = False

    def fragment(self, text: str) -> None:
        """A piece of prose that is still being written."""
        if text:
            self._log(text)
            self._mid_line = not text.endswith("\n")

    def end_line(self) -> None:
        if self._mid_line:
            self.fragment("\n")

    def line(self, text: str) -> None:
        if text.strip():
            self.end_line()
            self.fragment(f"{text.rstrip()}\n")

    def tool(self, name: str, arguments: object = None) -> None:
        self.line(f"> {describe_call(name, arguments)}")

    def result(self, output: str) -> None:
        """The two ends of a tool's output, where a command says what it is and how it went."""
        lines = output.strip("\n").splitlines()
        if len(lines) > _LINES + 1:
            half = _LINES // 2
            lines = [*lines[:half], f"… {len(lines) - _LINES} more lines", *lines[-half:]]
        self.line("\n".join(f"  {_clipped(line)}" for line in lines))


def describe_call(name: str, arguments: object) -> str:
    return _clipped(one_line(f"{name} {subject_of(arguments) or ''}"))


def subject_of(arguments: object) -> object:
    """The argument that says most about a call, such as its command or its file."""
    if isinstance(arguments, Mapping):
        return next((arguments[key] for key in _SUBJECTS if arguments.get(key)), None)
    return arguments


def _clipped(line: str) -> str:
    return line if len(line) <= _WIDTH else f"{line[:_WIDTH]}…"
