"""Compares a commit's per-test results with the target's."""

from collections import defaultdict
from collections.abc import Iterable

from wakeful.domain.gate_results import Finding
from wakeful_gates.checks.qa.edited_tests import NEEDS_PERMISSION, LostTest, SuiteEdits
from wakeful_gates.checks.qa.test_parsers import ParsedTest
from wakeful_gates.checks.report_parsers import CaseResult, ResultsById, with_outcome

CasePair = tuple[list[CaseResult], list[CaseResult]]
"""The cases of one of the target's tests, and those in their place."""


class RunComparison:
    def __init__(
        self, before: ResultsById, after: ResultsById, edits: SuiteEdits, *, suite_edited: bool
    ) -> None:
        self.before, self._after, self._edits = before, after, edits
        self._suite_edited = suite_edited
        self._after_by_function = _group_by_function(after.values())
        self._moved = self._find_moves()
        earlier = before | {new.id: before[old] for old, new in self._moved.items()}
        self.new = [case for case in after.values() if case.id not in earlier]
        self._unclaimed = _group_by_function(
            c for c in self.new if c.name and c.outcome == "passed"
        )
        self._passing_by_source = defaultdict(list)
        for case in with_outcome("passed", after):
            self._passing_by_source[edits.new_source(case)].append(case)

        failed = with_outcome("failed", after)
        was_failing = {key for key, case in earlier.items() if case.outcome == "failed"}
        self.old_failures = [case for case in failed if case.id in was_failing]
        self.new_failures = [case for case in failed if case.id not in was_failing]
        self.lost: list[LostTest] = []
        self.renamed = [f"{old} → {new.id}" for old, new in self._moved.items()]
        self.pairs: list[CasePair] = []
        for cases in _group_by_function(
            c for c in before.values() if c.outcome != "skipped"
        ).values():
            self._trace_test(cases)

    def failure_findings(self) -> list[Finding]:
        new = {case.id for case in self.new}
        findings = []
        for case in self.new_failures:
            how = "is new and fails" if case.id in new else "fails, and did not on the target"
            if not case.name:
                how = "fails as a whole"
            findings.append(self._finding(case, f"{case.id} {how}:\n{case.message}"))
        return findings

    def added_or_edited_cases(self) -> list[CaseResult]:
        """The cases that pass, of the tests that the change adds or edits."""
        new, edited = {case.id for case in self.new}, set(self._edits.added_or_edited)
        return [
            case
            for case in with_outcome("passed", self._after)
            if case.name and (case.id in new or self._edits.new_source(case) in edited)
        ]

    def find_disabled(self) -> list[Finding]:
        """New tests that fail under xfail or never run. A skip on some systems only is honest."""
        return [
            self._finding(case, f"{case.id} is new, but skipped or marked xfail. It must pass.")
            for case, *others in _group_by_function(self.new).values()
            if case.outcome == "skipped"
            and any(
                source.disabled or all(c.message.startswith("xfail") for c in (case, *others))
                for source in self._new_sources(case)
            )
        ]

    def _new_sources(self, case: CaseResult) -> list[ParsedTest]:
        edits = self._edits
        whole_file = [test for test in edits.new if not case.name and test.path == case.path]
        sources = [source] if (source := edits.new_source(case)) else whole_file
        return [test for test in sources if all(old.text != test.text for old in edits.old)]

    def _find_moves(self) -> dict[str, CaseResult]:
        added = defaultdict(list)
        for case in self._after.values():
            if case.id not in self.before and case.name:
                added[case.name, case.variant].append(case)
        return {
            case.id: added[case.name, case.variant].pop(0)
            for case in self.before.values()
            if case.id not in self._after and added[case.name, case.variant]
        }

    def _trace_test(self, cases: list[CaseResult]) -> None:
        first = cases[0]
        found = [self._after.get(case.id) or self._moved.get(case.id) for case in cases]
        if not first.name:
            if first.outcome == "failed" and not any(
                case.suite.startswith(first.suite) and case.outcome != "skipped"
                for case in self._after.values()
            ):
                self._record_loss(
                    first, "could not be loaded on the target, and now is not run at all"
                )
            return
        for case in found:
            if case and case.outcome == "skipped":
                reason = f" ({case.message})" if case.message else ""
                self._record_loss(case, f"ran on the target and is now skipped{reason}")
                return
        source = self._edits.old_source(first)
        functions = {first.function, *(case.function for case in found if case)}
        now = [
            c
            for home in functions
            for c in self._after_by_function.get(home, [])
            if c.outcome != "skipped"
        ]
        if all(found) or len(now) >= len(cases):
            self.pairs.append((cases, now))
        elif replacements := self._find_replacements(first, len(cases) - len(now)):
            self.renamed.append(f"{first.function} → {replacements[0].function}")
            self.pairs.append((cases, [*now, *replacements]))
        elif not now:
            deleted = source and not self._edits.successors[source]
            how = "was deleted" if deleted else "no longer runs: it is deselected or not found"
            self._record_loss(first, f"ran on the target and {how}", first.function)
        elif self._suite_edited:
            # With the suite untouched, the cases come from the code's own data, and follow it.
            missing = cases[found.index(None)]
            self._record_loss(missing, "ran on the target, and this case was deleted or deselected")

    def _find_replacements(self, lost: CaseResult, count: int) -> list[CaseResult]:
        """The passing cases that stand in for a test that is gone, or has fewer cases."""
        if source := self._edits.old_source(lost):
            sources = dict.fromkeys(
                [*self._edits.successors[source], *self._edits.find_similar(source)]
            )
            found = [
                case for candidate in sources for case in self._passing_by_source.get(candidate, [])
            ]
            replacements = [case for case in found if case.function != lost.function]
            return replacements if len(replacements) >= count else []
        # Without its source, a new test in the same place is all there is to go by.
        for function, cases in self._unclaimed.items():
            if cases[0].suite == lost.suite and not self._edits.new_source(cases[0]):
                return self._unclaimed.pop(function)
        return []

    def _record_loss(self, case: CaseResult, what: str, name: str | None = None) -> None:
        name = name or case.id
        self.lost.append(LostTest(name, self._finding(case, f"{name} {what}. {NEEDS_PERMISSION}")))

    def _finding(self, case: CaseResult, message: str) -> Finding:
        source = self._edits.new_source(case)
        return Finding(message, *((source.path, source.line) if source else (case.path, case.line)))


def _group_by_function(cases: Iterable[CaseResult]) -> dict[str, list[CaseResult]]:
    grouped = defaultdict(list)
    for case in cases:
        grouped[case.function].append(case)
    return dict(grouped)
