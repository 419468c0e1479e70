"""The form in which every parser describes a test."""

import re

from msgspec import Struct

_COMMON_WORD = re.compile(r"assert\w*|expect|self|pytest|mark|const|var|let|to[A-Z]\w*")
_VALUE = re.compile(r""""((?:\\.|[^"\\\n])*)"|'((?:\\.|[^'\\\n])*)'|\b(\d[\w.]*)""")


def find_values(code: str) -> set[str]:
    """Return the strings and numbers that are written in some code."""
    return {"".join(groups) for groups in _VALUE.findall(code)}


class ParsedTest(Struct, frozen=True, kw_only=True):
    """One test as it is written in its source file."""

    path: str
    line: int
    last_line: int
    name: str
    owner: str = ""
    """The names of the classes or groups around it, joined by dots."""
    text: str
    """Its decorators and body, without its name, comments or layout."""
    assertions: tuple[str, ...]
    """The assertions that can be reached and can fail."""
    skips: int
    """How many skip or xfail markers apply to it, with or without a condition."""
    disabled: bool
    """True if it is always skipped or expected to fail."""
    start: int
    """The offset in the file at which its body starts."""
    failure: str
    """Code that makes the test fail when inserted at `start`. It is empty if none would."""

    @property
    def words(self) -> frozenset[str]:
        """The words in its text, apart from those that any test has."""
        words = set(re.findall(r"\w+", self.text))
        return frozenset(word for word in words if not _COMMON_WORD.fullmatch(word))
