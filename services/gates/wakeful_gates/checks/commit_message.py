"""Writes the message of a task's commit, from text that a coder or a backlog gave.

Such text must not speak for Wakeful or for a person, nor give a forge an order. Whatever would is
removed or reworded, which costs no round.
"""

import re

from wakeful.domain.model import TaskSpec
from wakeful.foundation.text import normalize_text, one_line

_MAX_SUBJECT_LENGTH = 200
_MAX_LENGTH = 10_000

_FORBIDDEN_LINE = re.compile(
    r"""[\W_]*( Wakeful-\w+ | [\w-]*(ed|off)-by | on-behalf-of | Change-Id | skip-checks )\s*:
    | \W*Generated\ (with|by)\ \[
    # Git reads no trailer below either of these lines.
    | ---\s*$ | .\ -+\ >8\ -+""",
    re.IGNORECASE | re.VERBOSE,
)
_NAMES_A_PERSON = re.compile(r"\W*[\w-]+ *:[^<>]*<[^<>\s]+@[^<>\s]+>\s*$")
_SKIPS_CI = re.compile(
    r"\[ *((?:skip[ _-]+[\w-]+|[\w-]+[ _-]+skip|no[ _-]*ci)) *\]|\*\*\*(NO_CI)\*\*\*", re.IGNORECASE
)
_ISSUE = (
    r"(?:[\w./-]{0,200}[#!]\d|GH-\d|\[issue:\d"
    r"|https?://\S{1,300}/(?:issues|pulls?|work_items|incident|merge_requests)/\d)"
)
_KEYWORD = r"\b(?:clos|fix|resolv|implement)(e|es|ed|s|ing)?\b"
_CLOSES = re.compile(rf"{_KEYWORD}(:?)(?=\s*(?:issues?\s+)?\[?{_ISSUE})", re.IGNORECASE)
_CLOSES_TICKET = re.compile(rf"^(?i:{_KEYWORD})(?=:?(?:,? +[A-Z][A-Z\d_]+-\d+)+\.?$)", re.MULTILINE)
"""A line that closes a ticket in Jira. Within a sentence, such a key is more often like UTF-8."""
_TRAILER = re.compile(r"(?:[\w-]+|BREAKING CHANGE): \S|[ \t]+\S")


def title_message(spec: TaskSpec) -> str:
    """Return the task's title as a message."""
    return clean(one_line(spec.title)) or f"Do task {spec.key}"


def described_message(spec: TaskSpec) -> str:
    """Return the task's title and description as a message."""
    description = spec.description if spec.first_description is None else spec.first_description
    repeats_title = one_line(description) == one_line(spec.title)
    return clean(f"{title_message(spec)}\n\n{'' if repeats_title else description}")


def clean(text: str) -> str:
    """Return the text as a subject and a body that are safe to commit. It may come out empty."""
    text = normalize_text(text).replace("\ufeff", "").strip()
    if len(text) > _MAX_LENGTH:
        text = text[:_MAX_LENGTH].rsplit("\n", 1)[0]
    # Taking one thing out can bring the parts of another together.
    while (cleaned := _clean_once(text)) != text:
        text = cleaned
    return text


def add_trailers(message: str, *trailers: str) -> str:
    """Add the trailers that the message lacks. Git reads only those in the last paragraph."""
    message = message.rstrip()
    if missing := [trailer for trailer in trailers if trailer not in message.split("\n")]:
        _, has_body, last = message.rpartition("\n\n")
        joins = has_body and last[0].strip() and all(map(_TRAILER.match, last.split("\n")))
        message += ("\n" if joins else "\n\n") + "\n".join(missing)
    return f"{message}\n"


def _clean_once(text: str) -> str:
    lines = [
        _SKIPS_CI.sub(_defuse_skip, line).rstrip()
        for number, line in enumerate(text.split("\n"))
        if not _FORBIDDEN_LINE.match(line) and not (number and _NAMES_A_PERSON.match(line))
    ]
    subject, _, body = _CLOSES.sub(_defuse_closing, "\n".join(lines).strip()).partition("\n")
    body = re.sub(r"\n{3,}", "\n\n", _CLOSES_TICKET.sub("Refs", body)).strip("\n")
    return f"{subject[:_MAX_SUBJECT_LENGTH]}\n\n{body}".strip()


def _defuse_skip(marker: re.Match[str]) -> str:
    """Remove a marker at either end of a line. Within a sentence, it only loses its brackets."""
    before, after = marker.string[: marker.start()], marker.string[marker.end() :]
    return f'"{marker[1] or marker[2]}"' if before.strip() and after.strip() else ""


def _defuse_closing(keyword: re.Match[str]) -> str:
    """Reword "Fixes #12" so that it still links to the issue."""
    if keyword.start() == 0 and keyword[2]:
        return f"{keyword[0]} address"  # The keyword is the type of a conventional commit.
    if keyword[0][0].isupper() and keyword.string[: keyword.start()].endswith("\n"):
        return f"Refs{keyword[2]}"
    ending = {"e": "", "s": "es"}.get(given := (keyword[1] or "").lower(), given)
    return f"{'A' if keyword[0][0].isupper() else 'a'}ddress{ending}{keyword[2]}"
