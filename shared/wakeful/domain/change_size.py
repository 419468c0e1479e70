"""How many files and lines a patch changes."""

import re

from msgspec import Struct

_FILE_NAMES = re.compile(rb"\n--- [^\n]*\n\+\+\+ [^\n]*\n@@ ")
"""The two lines above a file's first hunk, which look like a removed line and an added one."""


class ChangeSize(Struct, frozen=True):
    files: int
    added: int
    removed: int
    """`added` and `removed` count lines. A binary file has none."""


def measure(patch: bytes) -> ChangeSize:
    """Count the files and lines of a patch that git wrote."""
    files = patch.startswith(b"diff --git ") + patch.count(b"\ndiff --git ")
    names = len(_FILE_NAMES.findall(patch))
    return ChangeSize(files, patch.count(b"\n+") - names, patch.count(b"\n-") - names)
