"""What a change does to the tests as they are written: which it adds, rewrites, guts or removes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec import Struct

from wakeful.domain.gate_results import Finding
from wakeful_gates.checks.diff import Diff
from wakeful_gates.checks.qa.test_parsers import ParsedTest, find_tests
from wakeful_gates.checks.report_parsers import CaseResult

MAY_REMOVE = "Only a task with `allow: test-removal` may do that."
REPLACES_CODE = re.compile(r"setattr\(|\bpatch(\.object)?\(|sys\.modules\[|\.(mock|spyOn|stub)\(")
ASSIGNS_ATTRIBUTE = re.compile(r"^\s*(?!self\.)\w+(\.\w+)+ = ", re.M)

_SHARED_WORDS = 0.6


class Loss(Struct, frozen=True):
    """A test that the target has, and that the change removes, skips or empties."""

    test: str
    finding: Finding


class Edits:
    def __init__(self, change: Diff) -> None:
        self.old = find_tests({file.path: file.old for file in change.files if file.old})
        self.new = find_tests({file.path: file.new for file in change.files if file.new})
        self._old_by_name, self._new_by_name = by_name(self.old), by_name(self.new)
        before = {(_place(test), test.text) for test in self.old}
        places = {place for place, _ in before}
        self.written = [test for test in self.new if (_place(test), test.text) not in before]
        """The tests that are new, or not as they were."""
        self._written_words = [(test, test.words) for test in self.written]
        self._arrived = [test for test in self.new if _place(test) not in places]
        self.successors = {test: self._successors(test) for test in self.old}
        """What each old test has become: itself, or the tests that took over its content."""

    def old_source(self, case: CaseResult) -> ParsedTest | None:
        return source_of(case, self._old_by_name)

    def new_source(self, case: CaseResult) -> ParsedTest | None:
        return source_of(case, self._new_by_name)

    def heirs(self, test: ParsedTest) -> list[ParsedTest]:
        """The new and edited tests that hold most of this one's content, the closest first."""
        words = test.words
        shares = [(len(words & theirs) / len(words or "?"), t) for t, theirs in self._written_words]
        close = [pair for pair in shares if pair[0] >= _SHARED_WORDS]
        return [heir for _, heir in sorted(close, key=lambda pair: -pair[0])]

    def gutted(self) -> Iterator[Loss]:
        for test, after in self.successors.items():
            if test.assertions and after and not any(successor.assertions for successor in after):
                message = (
                    f"{test.name} was stripped of its assertions: none is left that can fail. "
                    f"Put them back. {MAY_REMOVE}"
                )
                yield Loss(test.name, Finding(message, after[0].path, after[0].line))

    def lost(self) -> Iterator[Loss]:
        """For a command without per-test results, where only the source can tell."""
        for test, after in self.successors.items():
            if not after:
                message = f"{test.name} was deleted. Put it back. {MAY_REMOVE}"
                yield Loss(test.name, Finding(message, test.path))
            elif all(successor.skips > test.skips for successor in after):
                message = f"{test.name} is now skipped or expected to fail. {MAY_REMOVE}"
                yield Loss(test.name, Finding(message, after[0].path, after[0].line))

    def _successors(self, test: ParsedTest) -> list[ParsedTest]:
        namesakes = self._new_by_name.get(test.name, [])
        stayed = [other for other in namesakes if _place(other) == _place(test)]
        return (
            [other for other in stayed if other.text == test.text]
            or stayed
            or [other for other in self._arrived if other.text == test.text]
            or [other for other in self._arrived if other.name == test.name]
            or self.heirs(test)
        )


def by_name(tests: Iterable[ParsedTest]) -> dict[str, list[ParsedTest]]:
    named = defaultdict(list)
    for test in tests:
        named[test.name].append(test)
    return dict(named)


def source_of(case: CaseResult, named: dict[str, list[ParsedTest]]) -> ParsedTest | None:
    # A runner that starts in a subfolder gives paths from there.
    fitting = [
        test
        for test in named.get(case.name, [])
        if not case.path or f"/{test.path}".endswith(f"/{case.path}")
    ]
    owned = (test for test in fitting if test.owner and case.suite.endswith(test.owner))
    return next(owned, fitting[0] if fitting else None)


def _place(test: ParsedTest) -> tuple[str, str, str]:
    return test.path, test.owner, test.name
