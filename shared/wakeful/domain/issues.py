"""How a task records the forge issue that it came from."""

import re

ISSUE_SOURCE_PREFIX = "issues:"
"""How the `source` of a task that came from an issue begins. The issue's label follows."""


def issue_key(number: int) -> str:
    return f"issue-{number}"


def issue_number(source: str | None, file_key: str | None) -> int | None:
    """Return the number of the issue that a task came from, if it did."""
    found = re.fullmatch(r"issue-(\d+)", file_key or "", re.ASCII)
    return int(found[1]) if found and (source or "").startswith(ISSUE_SOURCE_PREFIX) else None
