"""One test as it is written."""

import re

from msgspec import Struct


class ParsedTest(Struct, frozen=True, kw_only=True):
    path: str
    line: int
    name: str
    owner: str = ""
    """The classes around it."""
    text: str
    """Its decorators and body, without its name, comments or layout."""
    assertions: tuple[str, ...]
    """Those that can be reached and can fail."""
    skips: int
    """How many ways it has of being skipped, with or without a condition."""
    disabled: bool
    """It is skipped, or expected to fail, whatever the circumstances."""
    start: int
    failure: str
    """Put in at the offset `start`, this makes the test fail."""

    @property
    def words(self) -> frozenset[str]:
        return frozenset(re.findall(r"\w+", self.text))
