"""Finds whether a project's own checks fail unless the tests execute all of its code."""

import re
from itertools import product

from wakeful.toolchain.commit_files import CommitFiles

_THRESHOLD_IN = {
    r"pyproject\.toml|setup\.cfg|tox\.(ini|toml)|pytest\.ini|noxfile\.py|\.coveragerc|Makefile"
    r"|scripts?/(coverage|test|check)(\.sh)?|\.github/workflows/[^/]+|\.gitlab-ci\.yml": (
        r"""(\bfail_under|coverage\b((?!--include).)*--fail-under|--cov-fail-under)["'=, ]+100\b"""
        r"(?!.*--include)"
    ),
    r"package\.json|\.(nyc|c8)rc(\.json)?|(jest|vite|vitest)\.config\.\w+": (
        r"""(?<!max-)\b(lines|statements)["':= ]+100\b|\b(c8|borp)\b.* --100\b|\b100["']?: *true"""
    ),
}
"""For each kind of file, what a threshold of 100% for the whole project looks like in it."""


async def requires_full_coverage(source: CommitFiles) -> bool:
    """Return whether the project's folder, or one above it, sets a threshold of 100%."""
    for folder, (files, threshold) in product(source.upwards(), _THRESHOLD_IN.items()):
        for name in folder.matching(files, hidden=True):
            if re.search(threshold, re.sub(r"(^|\s)#.*", "", await folder.text(name))):
                return True
    return False
