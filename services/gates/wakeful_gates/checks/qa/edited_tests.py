"""Compares the source of the tests before and after a change.

This finds the tests that were added, edited, deleted or left with fewer assertions.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from wakeful.domain.gate_results import CHANGED_EXPECTATION, Finding
from wakeful.foundation.text import listed
from wakeful_gates.checks import file_kinds
from wakeful_gates.checks.diff import Diff
from wakeful_gates.checks.qa.test_parsers import ParsedTest, find_tests
from wakeful_gates.checks.qa.test_parsers.parsed_test import find_values
from wakeful_gates.checks.report_parsers import CaseResult

_MAX_CHANGED_EXPECTATIONS = 20
_MIN_SHARED_WORDS = 0.6
"""The share of an old test's words that a new test must have to count as its rewrite."""
_ALTERNATIVE = re.compile(
    r"^\W*(else|elif|except|catch)\b|\}(else|catch)\b|^\s*if\b.*(?i:version|py|platform)", re.M
)
"""The start of a branch that only some runs take, so that its assertions go away with it."""
_CALLED = re.compile(r"(\w+)!?\(")


class LostTest(Struct, frozen=True):
    """A test that the change removes, skips or weakens."""

    test: str
    finding: Finding


class SuiteEdits:
    """The tests in the changed files, `old` and `new`, and how they correspond."""

    def __init__(self, diff: Diff) -> None:
        self.old = find_tests({file.path: file.old for file in diff.files if file.old})
        self.new = find_tests({file.path: file.new for file in diff.files if file.new})
        self.copied: set[ParsedTest] = set()
        """The old tests of which an exact copy stands in a file that the change leaves alone."""
        self._old_by_name, self._new_by_name = group_by_name(self.old), group_by_name(self.new)
        before = {(_location(test), test.text) for test in self.old}
        locations = {location for location, _ in before}
        self.added_or_edited = [t for t in self.new if (_location(t), t.text) not in before]
        self._edited_words = [(test, test.words) for test in self.added_or_edited]
        self.added = [test for test in self.new if _location(test) not in locations]
        self.successors = {test: self._find_successors(test) for test in self.old}
        """The new tests that each old test has become. The list is empty if it was deleted."""
        lines = (line for f in diff.files if file_kinds.is_test(f.path) for _, line in f.added)
        self._added_values = find_values("\n".join(lines))

    def old_source(self, case: CaseResult) -> ParsedTest | None:
        return find_source(case, self._old_by_name)

    def new_source(self, case: CaseResult) -> ParsedTest | None:
        return find_source(case, self._new_by_name)

    def find_similar(self, test: ParsedTest) -> list[ParsedTest]:
        """Return the added or edited tests that have most of this one's words, closest first."""
        words, count = test.words, len(test.words) or 1
        shares = [(len(words & theirs) / count, other) for other, theirs in self._edited_words]
        close = [pair for pair in shares if pair[0] >= _MIN_SHARED_WORDS]
        return [other for _, other in sorted(close, key=lambda pair: -pair[0])]

    def keeps_values(self, code: str, heirs: Sequence[ParsedTest]) -> bool:
        """Return whether each string and number in old code is in its heirs or on an added line."""
        text = "\n".join(test.text for test in heirs)
        # A string that only lists the names of parameters is not a value.
        kept = find_values(text) | self._added_values | set(re.findall(r"\b[A-Za-z_]\w*", text))
        return all(v in kept or set(re.split(", ?", v)) <= kept for v in find_values(code))

    def find_fewer_assertions(self) -> Iterator[LostTest]:
        """Yield the tests that still exist, but have lost assertions that nothing replaces.

        An assertion may move to another test. Several may become one, or a call to a helper, if the
        values that they expected are still there.
        """
        moved = {found for test in self.added for found in test.assertions}
        for test, after in self.successors.items():
            if not after or test.disabled:
                continue
            now, text = _assertions(after), "\n".join(successor.text for successor in after)
            if len(now) >= len(test.assertions):
                continue
            elsewhere = _assertions(self.find_similar(test))
            gone = [a for a in test.assertions if a not in (*now, *elsewhere) and a not in moved]
            if not gone or (now and count_matches(_ALTERNATIVE, test.text, text) < 0):
                continue
            new_calls = set(_CALLED.findall(text)) - set(_CALLED.findall(test.text))
            rewritten = new_calls or set(now) - set(test.assertions)
            if rewritten and self.keeps_values("\n".join(gone), after):
                continue
            if now:
                message = f"{test.name} has fewer assertions. It lost {_quote(gone)}."
            else:
                message = f"{test.name} was stripped of its assertions: none is left that can fail."
            yield LostTest(test.name, Finding(message, after[0].path, after[0].line))

    def find_lost(self) -> Iterator[LostTest]:
        """Yield the tests whose source was deleted or marked as skipped.

        This is for a command without per-test results, where only the source can show that.
        """
        for test, after in self.successors.items():
            if test.disabled or test in self.copied:
                continue
            if not after:
                yield LostTest(test.name, Finding(f"{test.name} was deleted.", test.path))
            elif all(successor.skips > test.skips for successor in after):
                message = f"{test.name} is now skipped or expected to fail."
                yield LostTest(test.name, Finding(message, after[0].path, after[0].line))

    def describe_changed_expectations(self) -> list[str]:
        """Return a note for each test in which other assertions take the place of old ones."""
        notes = []
        for test, after in self.successors.items():
            now = _assertions(after)
            gone = [found for found in test.assertions if found not in now]
            if gone and (added := [found for found in now if found not in test.assertions]):
                change = f"{_quote(gone)} became {_quote(added)}"
                notes.append(f"{CHANGED_EXPECTATION} in {test.name} ({after[0].path}): {change}")
        if (more := len(notes) - _MAX_CHANGED_EXPECTATIONS) > 0:
            notes[_MAX_CHANGED_EXPECTATIONS:] = [f"{CHANGED_EXPECTATION}s in {more:,} more tests."]
        return notes

    def _find_successors(self, test: ParsedTest) -> list[ParsedTest]:
        """Match an old test by its location, or else by its text, its name or similar text."""
        same_name = self._new_by_name.get(test.name, [])
        stayed = [other for other in same_name if _location(other) == _location(test)]
        if stayed:
            return [other for other in stayed if other.text == test.text] or stayed
        same_text = [other for other in self.added if other.text == test.text]
        return (
            [other for other in same_text if (other.path, other.owner) == (test.path, test.owner)]
            or same_text
            or [other for other in self.added if other.name == test.name]
            or self.find_similar(test)
        )


def count_matches(pattern: re.Pattern[str], old: str, new: str) -> int:
    """Return how many more matches the new text has than the old."""
    return len(pattern.findall(new)) - len(pattern.findall(old))


def group_by_name(tests: Iterable[ParsedTest]) -> dict[str, list[ParsedTest]]:
    named = defaultdict(list)
    for test in tests:
        named[test.name].append(test)
    return dict(named)


def find_source(case: CaseResult, named: dict[str, list[ParsedTest]]) -> ParsedTest | None:
    """Return the parsed test that a reported case came from, if it is among `named`."""
    # Compare only the ends, because a runner that starts in a subfolder reports paths from there.
    candidates = [
        test
        for test in named.get(case.name, [])
        if not case.path or f"/{test.path}".endswith(f"/{case.path}")
    ]
    if not candidates:
        return None
    # Runners differ in what they put between the names of a test's groups.
    suite = re.sub(r"\W", "", case.suite)
    owned = [test for test in candidates if suite.endswith(re.sub(r"\W", "", test.owner))]
    fallback = candidates[0] if case.path else None
    return max(owned, key=lambda test: len(test.owner), default=fallback)


def _assertions(tests: Iterable[ParsedTest]) -> list[str]:
    return [found for test in tests for found in test.assertions]


def _quote(assertions: Iterable[str]) -> str:
    lines = [" ".join(found.split()) for found in assertions]
    return listed([f"`{line}`" if len(line) <= 160 else f"`{line[:160]}…`" for line in lines], 3)


def _location(test: ParsedTest) -> tuple[str, str, str]:
    return test.path, test.owner, test.name
