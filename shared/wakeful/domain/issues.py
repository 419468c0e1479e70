"""How a task records the issue that it came from, on a forge or in a tracker.

Such a task's `source` is the name of a setting, a colon and that setting's value, as in
`linear:wakeful`. Its `file_key` names the issue, as `issue-12` or `ENG-12`.
"""

import re
from typing import Literal, get_args

from wakeful.settings import Settings

SourceKind = Literal["issues", "linear", "jira"]
SOURCE_KINDS: tuple[SourceKind, ...] = get_args(SourceKind)
Progress = Literal["started", "review", "done"]
"""How far the work on an issue has come. It is `done` once base has it."""


def source_kind(source: str | None) -> SourceKind | None:
    """Return where a task's `source` is kept, or None if it is a file or there is none."""
    return next((kind for kind in SOURCE_KINDS if (source or "").startswith(f"{kind}:")), None)


def followed_sources(settings: Settings) -> list[str]:
    """Return the sources from which these settings take new tasks."""
    return [f"{kind}:{query}" for kind in SOURCE_KINDS if (query := getattr(settings, kind))]


def issue_key(number: int) -> str:
    return f"issue-{number}"


def issue_number(source: str | None, file_key: str | None) -> int | None:
    """Return the number of the forge's issue that a task came from, if it did."""
    found = re.fullmatch(r"issue-(\d+)", file_key or "", re.ASCII)
    return int(found[1]) if found and source_kind(source) == "issues" else None
