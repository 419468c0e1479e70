"""Prepares text for a forge, so that it is neither rejected nor taken for a command."""

import re
from urllib.parse import quote

from wakeful.foundation.text import one_line, plain

TITLE_CHARACTERS = 250
BODY_CHARACTERS = 65_000
SUMMARY_CHARACTERS = 140

WORD_JOINER = "\u2060"
"""An invisible character. At the start of a text, it stops a forge from seeing a keyword there."""
_DRAFT = re.compile(r"(?:(?:\[(?:draft|wip)\]|\(draft\)|(?:draft|wip):)\s*)+", re.IGNORECASE)


def title(text: str, *, replacing: str = "") -> str:
    """Return a title that fits the limit, and that keeps the pull request's draft state.

    Forges treat a prefix such as "WIP:" as marking a draft, which only a person should do. So keep
    the prefix of the title that this one is `replacing`, and otherwise disarm any in `text`.
    """
    line = one_line(text)
    if draft := _DRAFT.match(replacing):
        line = draft[0] + line.removeprefix(draft[0])
    elif _DRAFT.match(line):
        line = WORD_JOINER + line
    return _truncate(line, TITLE_CHARACTERS)


def body(text: str) -> str:
    """Return a body that fits the limit. Cut the middle, since "Closes #N" may be at either end."""
    text = plain(text).strip()
    if len(text) <= BODY_CHARACTERS:
        return text
    half = BODY_CHARACTERS // 2 - 3
    return f"{text[:half]}\n…\n{text[-half:]}"


def summary(text: str) -> str:
    """Return a status description that fits the limit. GitHub rejects four-byte characters."""
    line = re.sub("[\U00010000-\U0010ffff]", "\ufffd", one_line(text))
    return _truncate(line, SUMMARY_CHARACTERS)


def marker(once: str) -> str:
    """Return the hidden HTML comment by which Wakeful recognises a comment that it has posted."""
    return f"<!-- wakeful {quote(once, safe='/:', errors='replace')} -->"


def has_marker(text: str) -> bool:
    """Return whether Wakeful posted this comment. A reply that quotes one begins otherwise."""
    return text.lstrip().startswith("<!-- wakeful ")


def comment(text: str, once: str) -> str:
    """Return a comment with its marker first, where an unclosed code fence cannot reveal it."""
    return body(f"{marker(once)}\n\n{text}")


def changes(**fields: tuple[str, str]) -> dict[str, str]:
    """Return the new values that differ, of (old, new) pairs. Each edit clutters the timeline."""
    return {name: new for name, (old, new) in fields.items() if old != new}


def _truncate(line: str, characters: int) -> str:
    return line if len(line) <= characters else f"{line[: characters - 1]}…"
