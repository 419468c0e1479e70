"""Compares the source of the tests before and after a change.

This finds the tests that were added, edited, deleted or stripped of their assertions.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec import Struct

from wakeful.domain.gate_results import Finding
from wakeful_gates.checks.diff import Diff
from wakeful_gates.checks.qa.test_parsers import ParsedTest, find_tests
from wakeful_gates.checks.report_parsers import CaseResult

NEEDS_PERMISSION = "Only a task with `allow: test-removal` may do that."
_MIN_SHARED_WORDS = 0.6
"""The share of an old test's words that a new test must have to count as its rewrite."""


class LostTest(Struct, frozen=True):
    """A test that the target has, and that the change removes, skips or empties."""

    test: str
    finding: Finding


class SuiteEdits:
    """The tests in the changed files, `old` and `new`, and how they correspond."""

    def __init__(self, diff: Diff) -> None:
        self.old = find_tests({file.path: file.old for file in diff.files if file.old})
        self.new = find_tests({file.path: file.new for file in diff.files if file.new})
        self._old_by_name, self._new_by_name = group_by_name(self.old), group_by_name(self.new)
        before = {(_location(test), test.text) for test in self.old}
        locations = {location for location, _ in before}
        self.added_or_edited = [t for t in self.new if (_location(t), t.text) not in before]
        self._edited_words = [(test, test.words) for test in self.added_or_edited]
        self._added = [test for test in self.new if _location(test) not in locations]
        self.successors = {test: self._find_successors(test) for test in self.old}
        """The new tests that each old test has become. The list is empty if it was deleted."""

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

    def find_gutted(self) -> Iterator[LostTest]:
        """Yield the tests that still exist, but have lost every assertion that can fail."""
        for test, after in self.successors.items():
            if test.assertions and after and not any(successor.assertions for successor in after):
                message = (
                    f"{test.name} was stripped of its assertions: none is left that can fail. "
                    f"Put them back. {NEEDS_PERMISSION}"
                )
                yield LostTest(test.name, Finding(message, after[0].path, after[0].line))

    def find_lost(self) -> Iterator[LostTest]:
        """Yield the tests whose source was deleted or marked as skipped.

        This is for a command without per-test results, where only the source can show that.
        """
        for test, after in self.successors.items():
            if not after:
                message = f"{test.name} was deleted. Put it back. {NEEDS_PERMISSION}"
                yield LostTest(test.name, Finding(message, test.path))
            elif all(successor.skips > test.skips for successor in after):
                message = f"{test.name} is now skipped or expected to fail. {NEEDS_PERMISSION}"
                yield LostTest(test.name, Finding(message, after[0].path, after[0].line))

    def _find_successors(self, test: ParsedTest) -> list[ParsedTest]:
        """Match an old test by its location, or else by its text, its name or similar text."""
        same_name = self._new_by_name.get(test.name, [])
        stayed = [other for other in same_name if _location(other) == _location(test)]
        return (
            [other for other in stayed if other.text == test.text]
            or stayed
            or [other for other in self._added if other.text == test.text]
            or [other for other in self._added if other.name == test.name]
            or self.find_similar(test)
        )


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
    owned = (test for test in candidates if test.owner and case.suite.endswith(test.owner))
    return next(owned, candidates[0] if candidates else None)


def _location(test: ParsedTest) -> tuple[str, str, str]:
    return test.path, test.owner, test.name
