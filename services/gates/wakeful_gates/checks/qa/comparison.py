"""Compares a commit's per-test results with the target's."""

from collections import defaultdict
from collections.abc import Iterable

from wakeful.domain.gate_results import Finding
from wakeful_gates.checks.qa.edited_tests import NEEDS_PERMISSION, LostTest, SuiteEdits
from wakeful_gates.checks.qa.test_parsers import ParsedTest
from wakeful_gates.checks.report_parsers import CaseResult, ResultsById, with_outcome

CasePair = tuple[list[CaseResult], list[CaseResult]]
"""The cases of one test on the target, and the cases that take their place on the commit."""


class RunComparison:
    """Works out which tests are new, which fail, and what became of each of the target's.

    A test of the target's is looked for under its own id, then under the same name in another
    suite, and then by the content of its source. If it is not found, it is lost.
    """

    def __init__(
        self, before: ResultsById, after: ResultsById, edits: SuiteEdits, suite_edited: bool
    ) -> None:
        self.before, self._after, self._edits = before, after, edits
        self._suite_edited = suite_edited
        self._after_by_function = _group_by_function(after.values())
        self._moved = self._find_moves()
        earlier = before | {new.id: before[old] for old, new in self._moved.items()}
        self.new = [case for case in after.values() if case.id not in earlier]
        """The cases that the target lacks, apart from those that only moved."""
        self._unclaimed = _group_by_function(
            case for case in self.new if case.name and case.outcome == "passed"
        )
        """The new passing tests that have not yet been taken for a renamed one."""
        self._passing_by_source = defaultdict(list)
        for case in with_outcome("passed", after):
            self._passing_by_source[edits.new_source(case)].append(case)

        failed = with_outcome("failed", after)
        failed_before = {key for key, case in earlier.items() if case.outcome == "failed"}
        self.old_failures = [case for case in failed if case.id in failed_before]
        self.new_failures = [case for case in failed if case.id not in failed_before]
        self.lost: list[LostTest] = []
        self.renamed = [f"{old} → {new.id}" for old, new in self._moved.items()]
        self.pairs: list[CasePair] = []
        """The target's tests that still run."""
        ran_before = (case for case in before.values() if case.outcome != "skipped")
        for cases in _group_by_function(ran_before).values():
            self._trace_test(cases)

    def failure_findings(self) -> list[Finding]:
        new = {case.id for case in self.new}
        findings = []
        for case in self.new_failures:
            how = "is new and fails" if case.id in new else "fails, but did not on the target"
            if not case.name:
                how = "fails to load, or fails outside any test"
            findings.append(self._finding(case, f"{case.id} {how}:\n{case.message}"))
        return findings

    def added_or_edited_cases(self) -> list[CaseResult]:
        """Return the passing cases of the tests that the change adds or edits."""
        new, edited = {case.id for case in self.new}, set(self._edits.added_or_edited)
        named = [case for case in with_outcome("passed", self._after) if case.name]
        return [case for case in named if case.id in new or self._edits.new_source(case) in edited]

    def find_disabled(self) -> list[Finding]:
        """Return a finding for each new test that is always skipped, or that fails under xfail.

        A test that is skipped only on some systems is allowed.
        """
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
        """Return the source of a case, or of a skipped file's tests, if the target lacks it."""
        edits = self._edits
        whole_file = [test for test in edits.new if not case.name and test.path == case.path]
        sources = [source] if (source := edits.new_source(case)) else whole_file
        return [test for test in sources if all(old.text != test.text for old in edits.old)]

    def _find_moves(self) -> dict[str, CaseResult]:
        """Return the cases that moved to another file or class under the same name, by old id."""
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
        """Record what became of one of the target's tests, in `pairs`, `renamed` or `lost`."""
        first = cases[0]
        found = [self._after.get(case.id) or self._moved.get(case.id) for case in cases]
        if not first.name:
            if first.outcome == "failed" and not any(
                case.suite.startswith(first.suite) and case.outcome != "skipped"
                for case in self._after.values()
            ):
                self._record_loss(first, "failed to load on the target, and is now not run at all")
            return
        for case in found:
            if case and case.outcome == "skipped":
                reason = f" ({case.message})" if case.message else ""
                self._record_loss(case, f"ran on the target and is now skipped{reason}")
                return
        functions = {first.function, *(case.function for case in found if case)}
        reported = [case for name in functions for case in self._after_by_function.get(name, [])]
        running = [case for case in reported if case.outcome != "skipped"]
        if all(found) or len(running) >= len(cases):
            self.pairs.append((cases, running))
        elif replacements := self._find_replacements(first, len(cases) - len(running)):
            self.renamed.append(f"{first.function} → {replacements[0].function}")
            self.pairs.append((cases, [*running, *replacements]))
        elif not running:
            source = self._edits.old_source(first)
            deleted = source and not self._edits.successors[source]
            how = "was deleted" if deleted else "no longer runs: it is deselected or not found"
            self._record_loss(first, f"ran on the target and {how}", first.function)
        elif self._suite_edited:
            # If no test file changed, the cases come from the code's data, and may shrink with it.
            case = cases[found.index(None)]
            self._record_loss(case, "ran on the target, and this case was deleted or deselected")

    def _find_replacements(self, lost: CaseResult, count: int) -> list[CaseResult]:
        """Return the passing cases that replace a test which has lost `count` of its cases."""
        edits = self._edits
        if source := edits.old_source(lost):
            tests = dict.fromkeys([*edits.successors[source], *edits.find_similar(source)])
            passing = [case for test in tests for case in self._passing_by_source.get(test, [])]
            replacements = [case for case in passing if case.function != lost.function]
            return replacements if len(replacements) >= count else []
        # With no source to compare, any new test in the same suite is taken for the renamed one.
        for function, cases in self._unclaimed.items():
            if cases[0].suite == lost.suite and not edits.new_source(cases[0]):
                return self._unclaimed.pop(function)
        return []

    def _record_loss(self, case: CaseResult, what: str, name: str | None = None) -> None:
        name = name or case.id
        self.lost.append(LostTest(name, self._finding(case, f"{name} {what}. {NEEDS_PERMISSION}")))

    def _finding(self, case: CaseResult, message: str) -> Finding:
        """Return a finding that points at the test's source, or else where the report puts it."""
        source = self._edits.new_source(case)
        return Finding(message, *((source.path, source.line) if source else (case.path, case.line)))


def _group_by_function(cases: Iterable[CaseResult]) -> dict[str, list[CaseResult]]:
    grouped = defaultdict(list)
    for case in cases:
        grouped[case.function].append(case)
    return dict(grouped)
