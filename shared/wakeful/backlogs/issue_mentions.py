"""Finds the issues that a text names: as `#12` on a forge, or as `ENG-12` in a tracker."""

import re
from collections.abc import Iterable
from typing import Protocol

from wakeful.domain.issues import issue_key

_FORGE_LINK = (
    r"(?:\[[^\]\n]{0,200}\]\()?(?:#|issue[- ]#?|https?://\S{1,300}?/(?:issues|pull)/)\d{1,9}\b\)?"
)
_FORGE_NUMBER = re.compile(
    r"(?:(\S*)/(?:issues|pull)/|([\w.-]+/[\w./-]+)#|#|\bissue[- ])(\d{1,9})\b", re.I
)


class Mentions(Protocol):
    in_a_sentence: re.Pattern[str]
    """Matches a phrase such as "depends on #1 and #2". Its first group has the mentions."""

    def find(self, text: str) -> list[str | None]:
        """Return the key of each issue that is named, or None for one of another repository."""

    def show(self, key: str) -> str:
        """Return the issue's name as people write it."""


class ForgeMentions:
    def __init__(self, repository: str) -> None:
        self.in_a_sentence = _dependency_phrase(_FORGE_LINK)
        self._here = repository.lower()

    def find(self, text: str) -> list[str | None]:
        if re.fullmatch(r"\d{1,9}([ ,]+(and )?\d{1,9})*", text):
            return [issue_key(int(number)) for number in re.findall(r"\d+", text)]
        return [
            issue_key(int(number))
            if (url or repository or self._here).lower().removesuffix("/-").endswith(self._here)
            else None
            for url, repository, number in _FORGE_NUMBER.findall(text)
        ]

    def show(self, key: str) -> str:
        return f"#{key.rpartition('-')[2]}"


class TrackerMentions:
    """Knows only the teams or projects of `keys`, so that UTF-8 is not taken for an issue."""

    def __init__(self, keys: Iterable[str]) -> None:
        teams = sorted({re.escape(key.rpartition("-")[0]) for key in keys})
        key = rf"\b(?:{'|'.join(teams)})-\d{{1,9}}\b"
        link = rf"(?:[\[<]|<?https?://\S{{1,300}}?/)?{key}(?:\]\([^)\s]{{1,500}}\)|[/?>][^\s,]*)?"
        self.in_a_sentence = _dependency_phrase(link)
        # In an address, the title that follows the key may contain another.
        self._key = re.compile(rf"({key})(?:/[^\s,)]*)?", re.IGNORECASE)

    def find(self, text: str) -> list[str | None]:
        return [key.upper() for key in self._key.findall(text)]

    def show(self, key: str) -> str:
        return key


def _dependency_phrase(link: str) -> re.Pattern[str]:
    return re.compile(
        r"(?<!not )(?<!n't )(?<!longer )\b(?:depends? on|dependent on|blocked by)[*_: ]+"
        rf"((?:issues? )?{link}(?:[ ,&]+(?:and )?{link})*)",
        re.IGNORECASE,
    )
