"""Chooses the part of a failed command's output that is quoted in a finding."""

import re

from wakeful.foundation.text import plain, tail

_END_CHARACTERS = 2000
_SEARCHED_CHARACTERS = 10 * 1024 * 1024
_MAX_FAILURES, _FAILURE_CHARACTERS = 5, 400
_FAILURE = re.compile(
    r"^[ \t]{0,16}(?:not ok\b(?!.*# (?i:todo|skip))|FAIL|[✗✖✕●] |(?P<error>\w{0,30}Error:))"
    r".*\n(?:[ \t].*\n){0,8}",
    re.MULTILINE,
)
"""A line that marks a failure, with the indented lines beneath it. TAP's TODO is no failure."""


class FailureExcerpt:
    """Collects a command's output, to quote both its first failures and its end.

    The end alone is not enough, because many runners print a failure and then go on for pages.
    """

    def __init__(self) -> None:
        self._start: list[str] = []
        self._length = 0

    def feed(self, text: str) -> None:
        if self._length < _SEARCHED_CHARACTERS:
            self._start.append(text)
        self._length += len(text)

    def build(self, end: str) -> str:
        """Return the first failures, followed by the last part of `end`, the output's tail."""
        start = "".join(self._start)
        end_offset = len(plain(start[: max(self._length - _END_CHARACTERS, 0)]))
        found = [match for match in _FAILURE.finditer(plain(start)) if match.start() < end_offset]
        # Passing tests log errors too, so the runner's own failure lines are chosen first.
        chosen = sorted(found, key=lambda match: bool(match["error"]))[:_MAX_FAILURES]
        chosen.sort(key=lambda match: match.start())
        failures = "".join(match[0][:_FAILURE_CHARACTERS].rstrip() + "\n" for match in chosen)
        return failures + tail(end, _END_CHARACTERS)
