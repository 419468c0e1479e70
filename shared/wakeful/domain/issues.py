"""How a task records the forge issue that it came from."""

import re

ISSUE_SOURCE_PREFIX = "issues:"
"""Begins the source of tasks that come from issues. The label follows."""


def issue_key(number: int) -> str:
    return f"issue-{number}"


def issue_number(source: str | None, file_key: str | None) -> int | None:
    """The issue from which a task came, if it did."""
    found = re.fullmatch(r"issue-(\d+)", file_key or "", re.ASCII)
    return int(found[1]) if found and (source or "").startswith(ISSUE_SOURCE_PREFIX) else None
