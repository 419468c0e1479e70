"""Map the statuses of other tools, such as "In Progress" or "Won't Do", to a task's state."""

import unicodedata
from typing import Literal

from wakeful.backlogs.parsed_backlog import Entry, ParsedBacklog
from wakeful.backlogs.translations import STATUSES, fold, split_names
from wakeful.foundation.text import quote

StatusKind = Literal["open", "started", "done", "dropped"]

_WORDS: dict[StatusKind, str] = {
    "open": "to do, todo, open, new, pending, backlog, ready, not started, unstarted, planned, "
    "reopened, selected for development, ready for dev, ready for development, next, up next, "
    "unresolved, not done, incomplete, no, n, false, 0, ☐",
    "started": "in progress, doing, started, wip, in development, active",
    "done": "done, complete, completed, closed, resolved, finished, fixed, shipped, released, "
    "merged, deployed, yes, y, true, x, 1, 100, ✓, ✔, ✅, ☑",
    "dropped": "cancelled, canceled, won t do, wont do, won t fix, wontfix, duplicate, rejected, "
    "declined, obsolete, invalid, abandoned, archived",
}
_KINDS = {
    word: kind for kind, words in _WORDS.items() for word in split_names(words, STATUSES[kind])
}


def classify(status: str) -> StatusKind | None:
    """Return the kind of a status, or None for an unknown one such as "deferred" or "in review"."""
    words = fold(status)
    words = words if words[:1].isalnum() else words[:1]
    return _KINDS.get(words) if words not in ("", "-", "[") else "open"


def says_done(text: str) -> bool:
    """Return whether a text is a word for finished work, and not just a "yes" or a tick."""
    return (
        classify(text) == "done"
        and fold(text) not in ("yes", "y", "true", "x")
        and text[:1].isalpha()
    )


def apply_status(
    entry: Entry, status: str, parsed: ParsedBacklog, *, warn_if_started: bool = True
) -> None:
    """Set an entry's state from its status.

    An unknown status moves the task to a draft story, so that no coder starts on it unasked.
    """
    match classify(status):
        case "done":
            entry.state = "done"
        case "dropped":
            entry.state = "skipped"
        case "started" if warn_if_started:
            message = f'"{entry.title}" is {quote(status)}, and is read as still to do.'
            parsed.warn("started", entry.line, message)
        case None:
            parsed.move_to_draft(entry, f"Status: {_normalize(status)}")


def _normalize(status: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", status).lower().split())
