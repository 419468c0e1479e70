"""Formats a patch for a person to read in a terminal."""

import re
from collections.abc import Iterator

from wakeful_cli.output.terminal import Line, Tone

_TONES: dict[str, Tone] = {"+": "good", "-": "bad", "@": "command"}
_REPEATED_HEADERS = ("index ", "--- ", "+++ ")
# These characters can hide or reorder code, so they are named and not just removed.
_HIDDEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069]")


def diff_lines(patch: str) -> Iterator[Line]:
    """Colour a patch, and leave out binary content and the headers that say nothing new."""
    part = "header"
    for raw in patch.removesuffix("\n").split("\n") if patch else ():
        line = _HIDDEN.sub(lambda match: f"<U+{ord(match[0]):04X}>", raw.removesuffix("\r"))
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
