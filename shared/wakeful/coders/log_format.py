"""Formats a round's live log, so that it looks the same for every coder."""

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
        """Write a piece of streamed text, which may stop in the middle of a line."""
        if text:
            self._log(text)
            self._mid_line = not text.endswith("\n")

    def end_line(self) -> None:
        if self._mid_line:
            self.write_text("\n")

    def write_line(self, text: str) -> None:
        """Write the text on a line of its own, unless it is blank."""
        if text.strip():
            self.end_line()
            self.write_text(f"{text.rstrip()}\n")

    def write_call(self, name: str, arguments: object = None) -> None:
        self.write_line(f"> {describe_call(name, arguments)}")

    def write_output(self, output: str) -> None:
        """Write a tool's output, indented. Of a long output, keep only the start and the end."""
        lines = output.strip("\n").splitlines()
        if len(lines) > _MAX_LINES + 1:
            half = _MAX_LINES // 2
            lines = [*lines[:half], f"… {len(lines) - _MAX_LINES} more lines", *lines[-half:]]
        self.write_line("\n".join(f"  {_clip(line)}" for line in lines))


def describe_call(name: str, arguments: object) -> str:
    """Return a tool call as one short line: the tool's name and its main argument."""
    return _clip(one_line(f"{name} {main_argument(arguments) or ''}"))


def main_argument(arguments: object) -> object:
    """Return the argument that best describes a call, such as its command or its file."""
    if isinstance(arguments, Mapping):
        return next((arguments[key] for key in _MAIN_KEYS if arguments.get(key)), None)
    return arguments


def _clip(line: str) -> str:
    return line if len(line) <= _MAX_WIDTH else f"{line[:_MAX_WIDTH]}…"
