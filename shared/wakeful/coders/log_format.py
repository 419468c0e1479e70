"""Writes the live log in one form, whichever coder is at work."""

from collections.abc import Callable, Mapping

from wakeful.foundation.text import one_line

_MAIN_KEYS = ("command", "pattern", "file_path", "filePath", "path", "url", "query", "description")
_MAX_WIDTH = 300
_MAX_LINES = 8


class LogFormatter:
    def __init__(self, log: Callable[[str], None]) -> None:
        self._log = log
        self._mid_line = False

    def write_text(self, text: str) -> None:
        """A piece of prose that is still being written."""
        if text:
            self._log(text)
            self._mid_line = not text.endswith("\n")

    def end_line(self) -> None:
        if self._mid_line:
            self.write_text("\n")

    def write_line(self, text: str) -> None:
        if text.strip():
            self.end_line()
            self.write_text(f"{text.rstrip()}\n")

    def write_call(self, name: str, arguments: object = None) -> None:
        self.write_line(f"> {describe_call(name, arguments)}")

    def write_output(self, output: str) -> None:
        """The two ends of a tool's output, where a command says what it is and how it went."""
        lines = output.strip("\n").splitlines()
        if len(lines) > _MAX_LINES + 1:
            half = _MAX_LINES // 2
            lines = [*lines[:half], f"… {len(lines) - _MAX_LINES} more lines", *lines[-half:]]
        self.write_line("\n".join(f"  {_clip(line)}" for line in lines))


def describe_call(name: str, arguments: object) -> str:
    return _clip(one_line(f"{name} {main_argument(arguments) or ''}"))


def main_argument(arguments: object) -> object:
    """The argument that says most about a call, such as its command or its file."""
    if isinstance(arguments, Mapping):
        return next((arguments[key] for key in _MAIN_KEYS if arguments.get(key)), None)
    return arguments


def _clip(line: str) -> str:
    return line if len(line) <= _MAX_WIDTH else f"{line[:_MAX_WIDTH]}…"
