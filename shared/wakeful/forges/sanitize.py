"""Fits Wakeful's text to a forge, so that it is neither refused nor taken for a command."""

import re
from urllib.parse import quote

from wakeful.foundation.text import one_line, plain

TITLE_CHARACTERS = 250
BODY_CHARACTERS = 65_000
SUMMARY_CHARACTERS = 140

# A word joiner has no width. In front of a text, it keeps a forge from reading a keyword there.
WORD_JOINER = "\u2060"
_DRAFT = re.compile(r"(?:(?:\[(?:draft|wip)\]|\(draft\)|(?:draft|wip):)\s*)+", re.IGNORECASE)


def title(text: str, *, replacing: str = "") -> str:
    """Only a person makes a pull request a draft, and then it stays one."""
    line = one_line(text)
    if draft := _DRAFT.match(replacing):
        line = draft[0] + line.removeprefix(draft[0])
    elif _DRAFT.match(line):
        line = WORD_JOINER + line
    return _truncate(line, TITLE_CHARACTERS)


def body(text: str) -> str:
    """The middle of a long one goes, since "Closes #N" may stand at either end."""
    text = plain(text).strip()
    if len(text) <= BODY_CHARACTERS:
        return text
    half = BODY_CHARACTERS // 2 - 3
    return f"{text[:half]}\n…\n{text[-half:]}"


def summary(text: str) -> str:
    # GitHub refuses a status whose description has a character of four bytes.
    return _truncate(
        re.sub("[\U00010000-\U0010ffff]", "\ufffd", one_line(text)), SUMMARY_CHARACTERS
    )


def marker(once: str) -> str:
    return f"<!-- wakeful {quote(once, safe='/:', errors='replace')} -->"


def comment(text: str, once: str) -> str:
    # At the end, a code fence that is left open would show the marker.
    return body(f"{marker(once)}\n\n{text}")


def changes(**fields: tuple[str, str]) -> dict[str, str]:
    """Of pairs of old and new, the new that differ. Each edit sent is noise on a timeline."""
    return {name: new for name, (old, new) in fields.items() if old != new}


def _truncate(line: str, characters: int) -> str:
    return line if len(line) <= characters else f"{line[: characters - 1]}…"
