"""Parses one page of a patch into files and numbered lines."""

import re
from typing import Literal

from msgspec import Struct

from wakeful.foundation.text import show_invisible

_HUNK = re.compile(r"@@ -(\d{1,18})(?:,\d+)? \+(\d{1,18})(?:,\d+)? @@")
_SKIPPED_HEADERS = ("index ", "--- ", "+++ ", "similarity index", "rename to")


class PatchLine(Struct, frozen=True):
    kind: Literal["added", "removed", "same", "note"]
    text: str
    old: int | None = None
    new: int | None = None


class PatchedFile(Struct):
    name: str | None
    """None for a file that began too many pages back."""
    lines: list[PatchLine] = []
    is_continued: bool = False

    def count(self, kind: str) -> int:
        return sum(line.kind == kind for line in self.lines)


def read_patch(text: str, before: str = "") -> list[PatchedFile]:
    """Return the files on one page of a patch.

    A page may begin inside a file, whose name and line numbers then come from the text `before` it.
    """
    *earlier, cut_line = before[before.rfind("\ndiff --git ") + 1 :].split("\n")
    # A very long line continues on this page, and keeps its sign.
    own = (cut_line[:1] + text).removesuffix("\n").split("\n") if text else []
    files = [PatchedFile(None, is_continued=True)]
    old = new = None
    part = "hunks"
    for index, raw in enumerate([*earlier, *own] if own else ()):
        if index == len(earlier):
            files = [PatchedFile(files[-1].name, is_continued=True)]
        line = show_invisible(raw.removesuffix("\r"))
        lines = files[-1].lines
        if line.startswith("diff --git "):
            files.append(PatchedFile(_parse_path(line.removeprefix("diff --git "))))
            part = "header"
        elif hunk := _HUNK.match(line):
            old, new, part = int(hunk[1]), int(hunk[2]), "hunks"
            lines.append(PatchLine("note", line))
        elif part == "header":
            if line == "GIT binary patch":
                line, part = "binary file", "binary"
            if not line.startswith(_SKIPPED_HEADERS):
                lines.append(PatchLine("note", line))
        elif part == "hunks":
            if line.startswith("+"):
                lines.append(PatchLine("added", line, None, new))
            elif line.startswith("-"):
                lines.append(PatchLine("removed", line, old, None))
            else:
                same = line.startswith(" ")
                lines.append(PatchLine("same", line, old, new) if same else PatchLine("note", line))
            old = old and old + line.startswith((" ", "-"))
            new = new and new + line.startswith((" ", "+"))
    return [file for file in files if file.lines or not file.is_continued]


def _parse_path(paths: str) -> str:
    """Return the new path from `a/PATH b/PATH`. Git quotes a path that is not plain ASCII."""
    if paths.endswith('"'):
        escaped = paths[paths.rfind(' "b/') + 4 : -1]
        octets = escaped.encode().decode("unicode_escape", errors="replace")
        return octets.encode("latin-1", errors="replace").decode(errors="replace")
    second_half = paths[len(paths) // 2 + 3 :]
    return second_half if paths.startswith(f"a/{second_half} ") else paths.rpartition(" b/")[2]
