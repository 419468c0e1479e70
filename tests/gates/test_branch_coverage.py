"""If a project requires every branch, a changed condition must be false in some test."""

import re
import subprocess
import sys

from tests.gates.harness import COLD_PYTEST

SETTINGS = """[run]
branch = True
[report]
fail_under = 100
exclude_also =
    raise NotImplementedError
    def describe
partial_branches = if DEBUG
"""
CODE = """DEBUG = True


def widen(n):
    if n < 9:  # always
        n += 1
    if (n and
            n > 2):
        n = max(
            n, 3)
    if DEBUG:
        n += 1
    if n:  # always
        global LAST
        LAST = {"pragma": n}
    if n > 3:
        return n


def name(n):
    if n == 1:
        return "one"
    elif n == 2:
        return "two"
    else:
        raise NotImplementedError


def sign(n):
    if n < 0:
        return -1
    elif n > 0:  # always
        return 1


def double(n):
    if n:
        return 2 * n
    raise NotImplementedError


def first(items):
    for item in items:
        if item:  # always
            return item
    raise NotImplementedError


def nest(outer, n):
    if outer:
        if n:  # always
            n += 1
    else:
        raise NotImplementedError
    if n > 2:
        if outer:
            return 1
    else:
        return 2
    raise NotImplementedError


def attempt(n):
    try:
        if n:  # always
            n += 1
    finally:
        n += 1
    try:
        if n:
            return n
    except ValueError:
        raise NotImplementedError
    else:
        raise NotImplementedError


if len(__name__) > 1:
    LAST = None


@staticmethod
def describe():
    return "numbers"
"""
TEST = """from numbers_ import attempt, double, first, name, nest, sign, widen


def test_all():
    assert (widen(0), widen(2)) == (None, 4)
    assert (name(1), name(2), sign(-1), sign(1), double(1)) == ("one", "two", -1, 1, 2)
    assert (first([1]), nest(1, 2), nest(1, 1), attempt(1)) == (1, 1, 2, 3)
"""


def warned_lines(verdict):
    (warning,) = [flag for flag in verdict.warnings if flag.kind == "untested-lines"]
    assert warning.detail.startswith("No test makes these conditions false: ")
    return [int(line) for line in re.findall(r"\.py:(\d+)", warning.detail)]


async def test_the_warning_names_the_conditions_that_coverage_itself_reports(harness):
    harness.set_base({".coveragerc": SETTINGS}, test=COLD_PYTEST)
    verdict = await harness.judge({"numbers_.py": CODE, "test_numbers.py": TEST})

    folder, coverage = harness.repository.path, [sys.executable, "-m", "coverage"]
    (folder / "main.py").write_text(f"{TEST}test_all()\n")
    subprocess.run([*coverage, "run", "main.py"], cwd=folder, check=True)
    report = subprocess.run([*coverage, "report", "-m"], cwd=folder, capture_output=True, text=True)

    marked = [number for number, line in enumerate(CODE.splitlines(), 1) if "# always" in line]
    assert warned_lines(verdict) == marked == list(map(int, re.findall(r"(\d+)->", report.stdout)))


async def test_a_pragma_counts_only_if_the_change_does_not_add_it(harness):
    code = "def grow(n):\n    if n{}:  # pragma: no branch\n        n += 1\n{}    return n\n"
    test = "from growing import grow\n\n\ndef test_grow():\n    assert grow(1) > 1\n"
    files = {".coveragerc": SETTINGS, "growing.py": code.format("", ""), "test_growing.py": test}
    harness.set_base(files, test=COLD_PYTEST)
    assert not (await harness.judge({"growing.py": code.format(" > 0", "")})).warnings
    added = "    if n > 1:  # pragma: no branch\n        n += 1\n"
    assert warned_lines(await harness.judge({"growing.py": code.format("", added)})) == [4]
