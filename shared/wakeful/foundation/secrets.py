"""Keeps the user's secrets out of the text that is stored.

A service adds each secret that it hands to a coder or a test to `known_secrets`. Every log,
finding, reason and summary then passes through `redacted` on its way to Postgres.
"""

import json
import re
from collections.abc import Mapping
from urllib.parse import quote

from wakeful.foundation.text import storable

_PIECE = re.compile(r"[A-Za-z0-9_+/-]{12,}")
_ADDED_LINES = re.compile(r"(?<=^\+).*", re.MULTILINE)
_RANDOM_LOOKING = re.compile(r"[A-Za-z]\d|\d[A-Za-z]|[a-z][A-Z]")


def secret_label(name: str) -> str:
    """Return the text that stands in for the secret of this name."""
    return f"[secret {name}]"


class KnownSecrets:
    """Replaces secret values in text with their names."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        self._in_pieces: dict[str, str] = {}
        self._pattern: re.Pattern[str] | None = None

    def __bool__(self) -> bool:
        return bool(self._names)

    def add(self, names_by_value: Mapping[str, str], *, in_pieces: bool = True) -> None:
        """Hide these values from now on, also as JSON and URLs write them. Each is one line.

        Without `in_pieces`, only a whole value is hidden, since its parts are ordinary words.
        """
        names = {
            form: name
            for value, name in names_by_value.items()
            for form in (value, json.dumps(value)[1:-1], quote(value, safe="", errors="replace"))
        }
        if in_pieces:
            self._in_pieces = names | self._in_pieces
        if names.keys() - self._names.keys():
            self._names = names | self._names
            longest_first = sorted(self._names, key=len, reverse=True)
            # Labels are matched too, so that text which is hidden twice stays as it is.
            labels = map(secret_label, set(self._names.values()))
            self._pattern = re.compile("|".join(map(re.escape, [*labels, *longest_first])))

    def hide(self, text: str) -> str:
        """Replace each secret, and each long piece of one, since quoted output is often cut."""
        if self._pattern is None:
            return text
        return _PIECE.sub(self._hide_piece, self._pattern.sub(self._hide_whole, text))

    def _hide_whole(self, found: re.Match[str]) -> str:
        name = self._names.get(found[0])
        return secret_label(name) if name else found[0]

    def _hide_piece(self, found: re.Match[str]) -> str:
        if _RANDOM_LOOKING.search(piece := found[0]):
            for value, name in self._in_pieces.items():
                if piece in value:
                    return secret_label(name)
        return piece


known_secrets = KnownSecrets()
"""The secrets of every project that this process has worked on. None is ever forgotten."""


def hide_in_patch(patch: bytes) -> bytes:
    """Hide known secrets in the lines that a patch adds. The others stay, so that it applies."""
    if not known_secrets:
        return patch
    text = patch.decode(errors="surrogateescape")
    hidden = _ADDED_LINES.sub(lambda lines: known_secrets.hide(lines[0]), text)
    return hidden.encode(errors="surrogateescape")


def redacted(text: str) -> str:
    """Return text as it is stored: without known secrets, and acceptable to Postgres."""
    return storable(known_secrets.hide(text))
