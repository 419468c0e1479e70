"""Reading and comparing the output of any checker, and finding new suppressions."""

import pytest

from wakeful_gates.checks.diff import ChangedFile, Diff, find_extra_lines
from wakeful_gates.checks.lint.problems import LintProblem, find_new, read_problems
from wakeful_gates.checks.lint.suppressions import find_new_suppressions

PATH = "app/src/a.x"


@pytest.mark.parametrize(
    ("output", "line", "message"),
    [
        ("src/a.x:3:1: F401 unused\nFound 1 error.", 3, "F401 unused"),
        ("F401 unused\n --> src/a.x:3:1\n  |\n3 | import os\nhelp: Remove it", 3, "F401 unused"),
        ("src/a.x:3: error: Bad  [misc]\nsrc/a.x:3: note: See this", 3, "error: Bad [misc]"),
        ("/tree/app/src/a.x\n  /tree/app/src/a.x:3:5 - error: Bad", 3, "error: Bad"),
        ("src/a.x(3,7): error TS2322: Bad.", 3, "error TS2322: Bad."),
        (
            "\n/tree/app/src/a.x\n  3:7  error  Bad  no-var\n  4:1  warning  Eh",
            3,
            "error Bad no-var",
        ),
        ("# shop\nvet: ./src/a.x:3:2: undefined: y", 3, "undefined: y"),
        ("src/a.x:3:1 lint/style/noVar  FIXABLE  ━━━━━", 3, "lint/style/noVar FIXABLE"),
        ("\x1b[1msrc/a.x\x1b[0m:3: Bad\r\n", 3, "Bad"),
        ("would reformat src/a.x\nOh no!", None, "would reformat"),
    ],
)
def test_errors_are_read_from_the_usual_formats(output, line, message):
    assert read_problems(output, {PATH}, "/tree", "app") == [LintProblem(message, PATH, line)]


@pytest.mark.parametrize("output", ["{}(3,7): Bad", "{}:3:7: Bad", "/tree/{}\n  3:7  Bad"])
def test_path_may_have_parentheses(output):
    path = "app/(auth)/[id]/page.tsx"
    assert read_problems(output.format(path), {path}, "/tree", ".") == [LintProblem("Bad", path, 3)]


def test_second_error_of_the_same_kind_is_new_and_points_at_the_new_line():
    before, after = (
        [LintProblem("Bad", "a", 1)],
        [LintProblem("Bad", "a", 1), LintProblem("Bad", "a", 2)],
    )
    assert find_new(before, after, {"a": (["old"], ["new", "old"])}, {}) == after[:1]


def test_error_whose_line_moves_to_another_file_is_old():
    changed = {"a": (["bad()"], []), "b": ([], ["", "    bad()"])}
    assert not find_new([LintProblem("Bad", "a", 1)], [LintProblem("Bad", "b", 2)], changed, {})


def test_error_on_an_edited_line_is_old():
    before, after = (
        LintProblem("E501 Too long (101)", "a", 1),
        LintProblem("E501 Too long (104)", "b", 1),
    )
    changed = {"a": (["one"], []), "b": ([], ["another"])}
    assert not find_new([before], [after], changed, {"a": "b"})


def test_fixing_one_error_does_not_excuse_another():
    before, after = LintProblem("F401 `os` unused", "a", 1), LintProblem("F401 `re` unused", "a", 1)
    assert find_new([before], [after], {"a": (["import os"], ["import re"])}, {}) == [after]


def warnings(*files):
    changed = [ChangedFile(p, old, new, find_extra_lines(new, old)) for p, old, new in files]
    return find_new_suppressions(Diff("base", "commit", changed))


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("a.py", "x = y  # NOQA"),
        ("a.py", "x = y  # type: ignore[name-defined]"),
        ("a.py", "# mypy: ignore-errors"),
        ("a.py", "# ruff: noqa: F401"),
        ("a.ts", "// @ts-ignore"),
        ("a.js", "/* eslint-disable no-var */"),
        ("a.js", '/* eslint no-var: "off" */'),
        ("a.go", "x() //nolint:errcheck"),
        ("a.rs", "#[allow(dead_code)]"),
    ],
)
def test_new_suppression_is_named(path, line):
    (flag,) = warnings((path, "", f"\n{line}\n"))
    assert f"{path}:2" in flag.detail


def test_suppression_that_moves_or_is_only_written_about_is_not_new():
    moved = [("a.py", "f(1)  # noqa: E1\n", ""), ("b.py", "", "g(2)  # noqa:E1\n")]
    assert not warnings(*moved, ("README.md", "", "Write # noqa there.\n"))


def test_suppression_outside_the_product_is_no_warning():
    assert not warnings(("tests/test_a.py", "", "f(1)  # type: ignore[arg-type]\n"))


@pytest.mark.parametrize(
    ("comment", "count", "warns"),
    [("noqa: E1", 2, False), ("noqa: E1", 1, True), ("noqa", 2, True), ("type: ignore", 2, True)],
)
def test_file_may_silence_a_named_rule_that_it_often_silences(comment, count, warns):
    old = f"f()  # {comment}\n" * count
    assert bool(warnings(("a.py", old, f"{old}g()  # {comment}\n"))) == warns


def test_suppression_that_grows_is_new():
    assert warnings(("a.py", "f()  # noqa: E1\n", "f()  # noqa: E1, F821\n"))
