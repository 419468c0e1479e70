"""The part of a failed command's output that goes into the evidence."""

import re

from wakeful.foundation.text import plain, tail

_END_CHARACTERS = 2000
_SEARCHED_CHARACTERS = 10 * 1024 * 1024
_MAX_FAILURES, _FAILURE_CHARACTERS = 5, 400
# The line that marks a failure, and the indented lines beneath it. In TAP, a TODO is no failure.
_FAILURE = re.compile(
    r"^[ \t]{0,16}(?:not ok\b(?!.*# (?i:todo|skip))|FAIL|[✗✖✕●] |(?P<error>\w{0,30}Error:))"
    r".*\n(?:[ \t].*\n){0,8}",
    re.MULTILINE,
)


class FailureExcerpt:
    """Many runners print a failure where it happens, and go on for pages."""

    def __init__(self) -> None:
        self._start: list[str] = []
        self._length = 0

    def feed(self, text: str) -> None:
        if self._length < _SEARCHED_CHARACTERS:
            self._start.append(text)
        self._length += len(text)

    def build(self, end: str) -> str:
        """The first failures, and then the last of `end`, with which the output ended."""
        start = "".join(self._start)
        before_end = len(plain(start[: max(self._length - _END_CHARACTERS, 0)]))
        failures = [
            match for match in _FAILURE.finditer(plain(start)) if match.start() < before_end
        ]
        # Tests that pass log errors too, and those must not crowd out the runner's own verdicts.
        chosen = sorted(failures, key=lambda match: bool(match["error"]))[:_MAX_FAILURES]
        chosen.sort(key=lambda match: match.start())
        early = "".join(match[0][:_FAILURE_CHARACTERS].rstrip() + "\n" for match in chosen)
        return early + tail(end, _END_CHARACTERS)
