"""What the statuses of other tools mean for a task."""

import re
import unicodedata
from typing import Literal

from wakeful.backlogs.parsed_backlog import Entry, ParsedBacklog
from wakeful.foundation.text import quote

Meaning = Literal["open", "started", "done", "dropped"]

_WORDS: dict[Meaning, str] = {
    "open": "to do, todo, open, new, pending, backlog, ready, not started, unstarted, planned, "
    "reopened, selected for development, ready for dev, ready for development, next, up next, "
    "unresolved, not done, incomplete, no, n, false, 0, ☐",
    "started": "in progress, doing, started, wip, in development, active",
    "done": "done, complete, completed, closed, resolved, finished, fixed, shipped, released, "
    "merged, deployed, yes, y, true, x, 1, 100, ✓, ✔, ✅, ☑",
    "dropped": "cancelled, canceled, won t do, wont do, won t fix, wontfix, duplicate, rejected, "
    "declined, obsolete, invalid, abandoned, archived",
}
_MEANINGS = {word: meaning for meaning, words in _WORDS.items() for word in words.split(", ")}


def meaning(status: str) -> Meaning | None:
    """None for any other status, such as "deferred", "in review" or a team's own."""
    words = " ".join(re.findall(r"[^\W_]+", _normal(status))) or status.strip()[:1]
    return _MEANINGS.get(words) if words not in ("", "-", "[") else "open"


def apply_status(entry: Entry, status: str, plan: ParsedBacklog) -> None:
    """A status that is not known to mean "to do" never starts a coder unasked."""
    match meaning(status):
        case "done":
            entry.state = "done"
        case "dropped":
            entry.state = "skipped"
        case "started":
            fault = f'"{entry.title}" is {quote(status)}, and is read as still to do.'
            plan.warn("started", entry.line, fault)
        case None:
            plan.hold(entry, f"Status: {_normal(status)}")


def _normal(status: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", status).lower().split())
