"""Parses the TAP that AVA, tape and tap print. Each of them names its tests in its own way."""

import re
from collections.abc import Iterator
from textwrap import dedent

from wakeful.foundation.text import plain
from wakeful_gates.checks.report_parsers import CaseResult, Outcome, shorten_message

HEADING = re.compile(r"# (ava|tape|tap) in (.*?)/?\n")
"""The line that the Node hook puts first, with the runner and its folder."""

_LINE = re.compile(
    r"^(?P<indent> *)(?:# (?P<comment>.*)"
    r"|(?P<failed>not )?ok \d+(?: -)? ?(?P<title>.*?)"
    r"(?: # (?:(?P<directive>SKIP|TODO)\b ?(?P<reason>.*)|time=.*))?$"
    r"(?:\n(?P=indent)  ---(?P<details>(?:\n(?:(?P=indent)  (?!\.\.\.$).*| *$))*))?)",
    re.M,
)
"""A comment, or a result with the block of details beneath it."""
_AVA_SEPARATOR = " \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} "


def parse_tap(heading: re.Match[str]) -> Iterator[CaseResult]:
    """Yield the cases in the text that follows a heading.

    tape and tap count assertions, so each assertion is a case of the test that it is in.
    """
    runner, folder = heading.groups()
    lines = _LINE.finditer(plain(heading.string), heading.end())
    read = {"ava": _read_ava, "tape": _read_tape, "tap": _read_tap}[runner]
    for (*groups, name), variant, line in read(lines):
        outcome: Outcome = (
            "skipped" if line["directive"] else "failed" if line["failed"] else "passed"
        )
        message = dedent(line["details"] or "") if outcome == "failed" else line["reason"] or ""
        suite = "::".join(filter(None, [folder, *groups]))
        yield CaseResult(suite, name, outcome, variant, shorten_message(message))


_Named = tuple[list[str], str, re.Match[str]]
"""The titles of a test's groups and its own, the variant, and the line with the result."""


def _read_ava(lines: Iterator[re.Match[str]]) -> Iterator[_Named]:
    """AVA puts a test's folders and file before its title."""
    for line in lines:
        if line["comment"] is None:
            yield line["title"].split(_AVA_SEPARATOR), "", line


def _read_tape(lines: Iterator[re.Match[str]]) -> Iterator[_Named]:
    """tape prints a test's title as a comment above its assertions."""
    test = "(anonymous)"
    for line in lines:
        if line["comment"] is None:
            yield [test], f"[{line['title']}]", line
        else:
            test = line["comment"]


def _read_tap(lines: Iterator[re.Match[str]]) -> Iterator[_Named]:
    """tap indents what a test holds, and then prints a result that sums it up."""
    tests: list[str] = []
    # For each open test, whether each result in it failed.
    within: list[list[bool]] = []
    for line in lines:
        depth, comment = len(line["indent"]) // 4, line["comment"]
        if comment is not None:
            if comment.startswith("Subtest: "):
                tests[depth:], within[depth:] = [comment.removeprefix("Subtest: ")], [[]]
            continue
        failed = bool(line["failed"] and not line["directive"])
        if depth >= len(tests):
            yield (tests[:], f"[{line['title']}]", line) if tests else ([line["title"]], "", line)
        elif not within[depth] or (failed and not any(within[depth])):
            yield tests[: depth + 1], "", line
        del tests[depth:], within[depth:]
        if within:
            within[-1].append(failed)
