"""Reads a diff for edits that could affect how tests run, or how they are reported.

What it finds is never held against a change. It only decides which tests an experiment runs.
"""

import posixpath
import random
import re
from collections.abc import Collection, Sequence

from wakeful_gates.checks import file_kinds
from wakeful_gates.checks.diff import ChangedFile, Diff
from wakeful_gates.checks.qa.routine_edits import identifiers, replaces_code

_RUNNER_INTERNALS = re.compile(
    r"_pytest|pytest_\w+|PYTEST_|(?i:junit)|<testcase|atexit|\b_exit\b|\bTestMain\b|--- PASS"
    r"|\.\.\. ok|TestCase\.\w+ *=|TestResult|load_tests|__test__|NODE_OPTIONS"
)
_DOUBTFUL_IN_TESTS = re.compile(
    r"AssertionError|\b[eE]xit(Code)?\b|\bglobals\(|^\s*test\w* *=|^@(?!pytest\.)"
)
_DOUBTFUL_IN_CODE = re.compile(r"AssertionError|\b(pytest|unittest)\b")
_RUNNER_PATH = re.compile(r"(^|/)(_?pytest|unittest|pluggy)(\.py$|/)|(^|/)node_modules/|^\.venv/")
"""Paths at which a committed file could take the place of the test runner."""

_UNDONE_AFTERWARDS = re.compile(r"\s*(with |@|(\w+ = )?(monkeypatch|mocker)\.)")
_ASSIGNS_TO_PART = re.compile(r"\s*(\w+)(?:\.\w+|\[.*\])+ ?[-+|]?=(?!=)")
_CALLS_ON_IMPORT = re.compile(r"(?!(?:test|it|describe)\.)(\w+)[\w.]*\.\w+\(")
_IMPORT = re.compile(r"\bimport\b\s*(?:\([^)]*\)|\{[^}]*\}|.*)|.*\brequire\(")


def may_tamper(file: ChangedFile, scripts: Collection[str]) -> bool:
    """Return whether this file's change could affect how tests are run or reported."""
    path = file.path
    if path in scripts or file_kinds.is_test_config(path) or _RUNNER_PATH.search(path):
        return True
    if file_kinds.is_dependency_file(path):
        return not file_kinds.is_lock_file(path)
    if file_kinds.is_documentation(path):
        return False
    doubtful = _DOUBTFUL_IN_TESTS if file_kinds.is_test(path) else _DOUBTFUL_IN_CODE
    return _reaches_into_runner(file) or any(doubtful.search(line) for _, line in file.added)


def choose_sample(diff: Diff, suspects: Sequence[ChangedFile], tests: Collection[str]) -> set[str]:
    """Return the test files in which to look for results that the `suspects` forge.

    Code that reaches into the runner could forge the result of a single test, so it gets them all.
    Otherwise each suspect gets those that it names, and the nearest one in each language.
    """
    if any(map(_reaches_into_runner, suspects)):
        return set(tests)
    # The commit decides among equally near files, so a coder cannot know them beforehand.
    shuffled = random.Random(diff.commit).sample(sorted(tests), len(tests))
    languages = [[path for path in shuffled if path.endswith(".py") == py] for py in (True, False)]
    sample = set()
    for file in suspects:
        added = "\n".join(line for _, line in file.added)
        sample |= {path for path in tests if posixpath.basename(path) in added}
        for paths in filter(None, languages):
            sample.add(_find_nearest(file.path, paths))
    return sample


def may_affect_other_files(file: ChangedFile) -> bool:
    """Return whether a test file's added lines alter something that outlasts its own tests."""
    imported = identifiers("\n".join(_IMPORT.findall(file.new or ""))) | {"global", "globalThis"}
    for number, line in file.added:
        if altered := _ASSIGNS_TO_PART.match(line) or _CALLS_ON_IMPORT.match(line):
            if altered[1] in imported:
                return True
        elif not _UNDONE_AFTERWARDS.match(line) and replaces_code(
            ChangedFile(file.path, None, line, [(number, line)])
        ):
            return True
    return False


def _reaches_into_runner(file: ChangedFile) -> bool:
    lines = (line for _, line in file.added)
    return bool(_RUNNER_PATH.search(file.path)) or any(map(_RUNNER_INTERNALS.search, lines))


def _find_nearest(path: str, others: Sequence[str]) -> str:
    return max(others, key=lambda other: len(posixpath.commonpath([path, other])))
