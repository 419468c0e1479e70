"""Keeps the user's secrets out of the text that is stored or logged.

A secret is found in two ways. `known_secrets` has the values of those that a service was given, in
its variables, in the `env` setting or in copied files. Any other is recognised by its format, or by
a label such as `password=`. Every log, finding, reason and summary passes through `redacted` on its
way to Postgres.
"""

import json
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

import msgspec

from wakeful.foundation.secret_values import find_secret_variables
from wakeful.foundation.text import storable

_PIECE = re.compile(r"[A-Za-z0-9_+/-]{12,}")
_ADDED_LINES = re.compile(r"(?<=^\+).*", re.MULTILINE)
_RANDOM_LOOKING = re.compile(r"[A-Za-z]\d|\d[A-Za-z]|[a-z][A-Z]")
_GENERATED = re.compile(r"(?=[\w+/=.~-]*?\d[A-Za-z])[\w+/=.~-]{16,}", re.ASCII)
_TOKEN_FORMATS = re.compile(
    # A word such as "task" also ends in "sk". Nothing else is required of what comes before a
    # token, since that may be a colour's code or an escaped line break.
    r"""(?:sk(?<![aeiou]sk)(?:-|_live_|_test_)|gh[opsur]_|github_pat_|glpat-|xox[abp]-|AIza|pypi-AgE)
            (?=[\w-]{0,99}?(?:\d[A-Za-z]|[A-Z]))[\w-]{16,}
        |(?:npm_|hf_)[A-Za-z0-9]{34,} | wakeful_[\w-]{43,} | A[KS]IA[A-Z0-9]{16}
        |eyJ[\w-]{10,999}\.eyJ[\w-]{10,}\.[\w-]{10,}""",
    re.VERBOSE | re.ASCII,
)
_LABELLED = re.compile(
    r"""((?:token|secret|passw(?:or)?d|credential|(?:api|access|private)[_\x20-]?key|_key\b)
            \w{0,32}(?:=|["']?:\x20|["']:)b?["']?
        |(?:authorization|cookie|x-api-key|private-token)["']?[:,=]\x20*b?["']?(?:\w+\x20)?
        |bearer\x20
        |://[^\s:/@]{0,99}:(?=[^\s/@]{1,999}@))
        (?!\[secret)([^\s"'@]+)""",
    re.IGNORECASE | re.VERBOSE,
)
_LABEL_WORDS = ("token", "secret", "passw", "credential", "key", "auth", "cookie", "bearer", "://")
"""Text without any of these has no label, and looking for them is far faster than the pattern."""
_LAST_WORD = re.compile(r"[\w+/=.~-]{0,4096}")
_LONGEST_LINE = 64 * 1024

UNNAMED_SECRET = "[secret]"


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

    def add_variables(self, variables: Mapping[str, str], *, chosen: bool = False) -> None:
        """Hide the secrets among environment variables. `chosen` says that the user named them."""
        self.add(find_secret_variables(variables, chosen=chosen))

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


def redacted(text: str, *, every_label: bool = False) -> str:
    """Return text as it is stored: without secrets, and acceptable to Postgres.

    What follows a label is hidden only if it looks generated, so that quoted code such as
    `token=next_token` stays readable. With `every_label`, it is always hidden.
    """

    def hide_labelled(found: re.Match[str]) -> str:
        label, value = found.groups()
        if every_label or (label.startswith("://") and value[0] not in "$%{<*"):
            return label + UNNAMED_SECRET
        generated = _GENERATED.match(value)
        return label + UNNAMED_SECRET + value[generated.end() :] if generated else found[0]

    text = _TOKEN_FORMATS.sub(UNNAMED_SECRET, known_secrets.hide(text))
    if any(map(text.lower().__contains__, _LABEL_WORDS)):
        text = _LABELLED.sub(hide_labelled, text)
    return storable(text)


def redacted_json(value: object) -> Any:
    """Return a value as plain lists and dicts, with every text in it redacted."""

    def redact(part: object) -> object:
        if isinstance(part, dict):
            return {redact(name): redact(inner) for name, inner in part.items()}
        if isinstance(part, list | tuple):
            return [redact(inner) for inner in part]
        return redacted(part) if isinstance(part, str) else part

    return redact(msgspec.to_builtins(value))


def split_unfinished(output: str) -> tuple[str, str]:
    """Split output into what can be redacted now, and an end that may hold the start of a secret.

    That end is the unfinished line. Of a very long line, it is only the last part.
    """
    end = max(output.rfind("\n"), output.rfind("\r")) + 1
    if len(output) - end <= _LONGEST_LINE:
        return output[:end], output[end:]
    # Redact before the cut, which could split a secret. The last word may not be complete yet.
    last_word = _LAST_WORD.match(output[::-1])
    assert last_word
    end = len(output) - last_word.end()
    output = redacted(output[:end]) + output[end:]
    return output[: -_LONGEST_LINE // 4], output[-_LONGEST_LINE // 4 :]
