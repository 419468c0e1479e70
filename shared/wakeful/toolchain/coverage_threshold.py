"""Finds whether a project's own checks fail unless the tests execute all of its code."""

import re
from itertools import product
from typing import Literal

from wakeful.toolchain.commit_files import CommitFiles, without_comments

FullCoverage = Literal["statements", "branches"]

_THRESHOLD_IN = {
    r"pyproject\.toml|setup\.cfg|tox\.(ini|toml)|pytest\.ini|noxfile\.py|\.coveragerc|Makefile"
    r"|scripts?/(coverage|test|check)(\.sh)?|\.github/workflows/[^/]+|\.gitlab-ci\.yml": (
        r"""(\bfail_under|coverage\b.*--fail-under|--cov-fail-under)["'=:, ]+100\b"""
        r"|\b(c8|nyc)\b.* --(100|(lines|statements)[= ]100)\b"
    ),
    r"package\.json|\.(nyc|c8)rc(\.json)?|(jest|vite|vitest)\.config\.\w+": (
        r"""(?<!max-)\b(lines|statements)["':= ]+100\b|\b(c8|borp)\b.* --100\b|\b100["']?: *true"""
    ),
}
"""For each kind of file, what a threshold of 100% for the whole project looks like in it."""
_BRANCHES = re.compile(
    r"(?im)^ *(run\.)?branch *[=:] *(true|1|yes|on)\s*([,#]|$)"
    r"|--cov-branch|coverage run\b.* --branch"
)
_INCLUDED = re.compile(r"--include[=,\s\\\"']+([^\s\\\"']+)")
_NAMES_TESTS = re.compile(r"(?<![a-z])test(s|ing)?(?![a-z])")


async def find_full_coverage(source: CommitFiles) -> FullCoverage | None:
    """Return what a threshold of 100% counts, if the project's folder or one above it sets one."""
    is_full = counts_branches = False
    for folder, (files, threshold) in product(source.upwards(), _THRESHOLD_IN.items()):
        for name in folder.matching(files, hidden=True):
            text = without_comments(await folder.text(name))
            commands = re.split(r"\n|&&", text.replace("\\\n", " "))
            whole = "\n".join(filter(_covers_project, commands))
            is_full |= bool(re.search(threshold, whole))
            counts_branches |= bool(_BRANCHES.search(text))
    if not is_full:
        return None
    return "branches" if counts_branches else "statements"


def _covers_project(command: str) -> bool:
    """Return False for a command whose `--include` options name only tests.

    Any other pattern may be all of the project's code, as `index.js` can be, so it counts.
    """
    patterns = [pattern for value in _INCLUDED.findall(command) for pattern in value.split(",")]
    return not (patterns and all(map(_NAMES_TESTS.search, patterns)))
