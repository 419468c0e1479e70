"""Finds whether a project's own checks fail unless the tests execute all of its code."""

import re

from wakeful.toolchain.commit_files import CommitFiles

_FILES = (
    r"pyproject\.toml|setup\.cfg|tox\.(ini|toml)|pytest\.ini|noxfile\.py|\.coveragerc|Makefile"
    r"|package\.json|\.(nyc|c8)rc(\.json)?|(jest|vite|vitest)\.config\.\w+"
    r"|scripts?/(coverage|test|check)(\.sh)?|\.github/workflows/[^/]+|\.gitlab-ci\.yml"
)
_FULL = re.compile(
    r"""^[^#\n]*?(\bfail_under|coverage\b.*--fail-under|--cov-fail-under|\b(lines|statements))"""
    r"""["':=, ]+100\b|\b(c8|borp)\b.* --100\b|\b100["']?: *true""",
    re.MULTILINE,
)


async def requires_full_coverage(source: CommitFiles) -> bool:
    """Return whether the project's folder, or one above it, sets a threshold of 100%."""
    for folder in source.upwards():
        for name in folder.matching(_FILES, hidden=True):
            if _FULL.search(await folder.text(name)):
                return True
    return False
