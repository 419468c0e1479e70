"""Formats a patch for a person to read in a terminal."""

from collections.abc import Iterator

from wakeful.foundation.text import show_invisible
from wakeful_cli.output.terminal import Line, Tone

_TONES: dict[str, Tone] = {"+": "good", "-": "bad", "@": "command"}
_REPEATED_HEADERS = ("index ", "--- ", "+++ ")


def diff_lines(patch: str) -> Iterator[Line]:
    """Colour a patch, and leave out binary content and the headers that say nothing new."""
    part = "header"
    for raw in patch.removesuffix("\n").split("\n") if patch else ():
        line = show_invisible(raw.removesuffix("\r"))
        if line.startswith("diff --git "):
            part = "header"
            yield (line, "strong")
        elif part == "hunks" or line.startswith("@@ "):
            part = "hunks"
            yield (line, _TONES.get(line[:1], "plain"))
        elif line == "GIT binary patch":
            part = "binary"
            yield ("binary file", "faint")
        elif part == "header" and not line.startswith(_REPEATED_HEADERS):
            yield (line, "faint")
