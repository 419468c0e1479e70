"""Compares a commit's per-test results with the target's."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from wakeful.domain.gate_results import Finding
from wakeful_gates.checks.qa.edited_tests import LostTest, SuiteEdits
from wakeful_gates.checks.qa.matching import match_cases
from wakeful_gates.checks.qa.test_parsers import ParsedTest
from wakeful_gates.checks.qa.test_parsers.parsed_test import find_values
from wakeful_gates.checks.report_parsers import CaseResult, ResultsById, with_outcome

CasePair = tuple[list[CaseResult], list[CaseResult]]
"""The cases of one test on the target, and the cases that take their place on the commit."""


class RunComparison:
    """Works out which tests are new, which fail, and what became of each of the target's.

    A test of the target's is looked for by `match_cases`, and then by the content of its source,
    which may have been merged into other tests. If it is not found, it is lost.
    """

    def __init__(
        self, before: ResultsById, after: ResultsById, edits: SuiteEdits, suite_edited: bool
    ) -> None:
        self.before, self.after, self._edits = before, after, edits
        self._suite_edited = suite_edited
        self._after_by_function = _group_by_function(after.values())
        self._matches = match_cases(before, after, edits)
        earlier = {new.id: before[old] for old, new in self._matches.items()}
        self.new = [case for case in after.values() if case.id not in earlier]
        """The cases that the target lacks, apart from those that only have another id."""
        self._unclaimed = [case for case in self.new if case.name and case.outcome == "passed"]
        """The new passing cases that have not yet been taken for an old test in another form."""
        self._passing_by_source = defaultdict(list)
        for case in with_outcome("passed", after):
            self._passing_by_source[edits.new_source(case)].append(case)

        failed = with_outcome("failed", after)
        failed_before = {key for key, case in earlier.items() if case.outcome == "failed"}
        self.old_failures = [case for case in failed if case.id in failed_before]
        self.new_failures = [case for case in failed if case.id not in failed_before]
        self.lost: list[LostTest] = []
        self.renamed = [
            f"{old} → {new.id}"
            for old, new in self._matches.items()
            if suite_edited and before[old].function != new.function
        ]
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

    def added_cases(self) -> list[CaseResult]:
        """Return the new cases, apart from those that take the place of old ones."""
        heirs = {case.id for old, new in self.pairs for case in new[: len(old)]}
        return [case for case in self.new if case.name and case.id not in heirs]

    def added_or_edited_cases(self) -> list[CaseResult]:
        """Return the passing cases of the tests whose source or data the change adds or edits."""
        edits, texts = self._edits, {test.text for test in self._edits.old}
        edited = {test for test in edits.added_or_edited if test.text not in texts}
        known = {case.function for case in self.before.values()}
        # If no test file changed, more cases of a known test are only more data from the code.
        new = {case.id for case in self.new if self._suite_edited or case.function not in known}
        named = [case for case in with_outcome("passed", self.after) if case.name]
        return [case for case in named if case.id in new or edits.new_source(case) in edited]

    def find_disabled(self) -> list[LostTest]:
        """Return the new tests that are always skipped, or that fail under xfail.

        A test that is skipped only on some systems, or only in some of its cases, is allowed.
        """
        return [
            LostTest(
                case.id, self._finding(case, f"{case.id} is new, but skipped or marked xfail.")
            )
            for case, *_ in _group_by_function(self.new).values()
            for cases in [self._after_by_function[case.function]]
            if all(other.outcome == "skipped" for other in cases)
            and any(
                source.disabled or all(other.is_xfail for other in cases)
                for source in self._new_sources(case)
            )
        ]

    def _new_sources(self, case: CaseResult) -> list[ParsedTest]:
        """Return the source of a case, or of a skipped file's tests, if the target lacks it."""
        edits = self._edits
        whole_file = [test for test in edits.new if not case.name and test.path == case.path]
        sources = [source] if (source := edits.new_source(case)) else whole_file
        return [test for test in sources if all(old.text != test.text for old in edits.old)]

    def _trace_test(self, cases: list[CaseResult]) -> None:
        """Record what became of one of the target's tests, in `pairs`, `renamed` or `lost`."""
        first = cases[0]
        found = [self._matches.get(case.id) for case in cases]
        if not first.name:
            if first.outcome == "failed" and not any(
                case.suite.startswith(first.suite) and case.outcome != "skipped"
                for case in self.after.values()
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
        elif replacements := self._find_replacements(first, len(cases), running):
            if replacements[-1].function != first.function:
                self.renamed.append(f"{first.function} → {replacements[-1].function}")
            self.pairs.append((cases, replacements))
        elif not running:
            source = self._edits.old_source(first)
            deleted = source and not self._edits.successors[source]
            how = "was deleted" if deleted else "no longer runs: it is deselected or not found"
            self._record_loss(first, f"ran on the target and {how}", first.function)
        elif self._suite_edited:
            # If no test file changed, the cases come from the code's data, and may shrink with it.
            case = cases[found.index(None)]
            self._record_loss(case, "ran on the target, and this case was deleted or deselected")

    def _find_replacements(
        self, lost: CaseResult, count: int, running: list[CaseResult]
    ) -> list[CaseResult]:
        """Return the cases that replace a test's `count` cases, with those that are `running`."""
        edits = self._edits
        if not (source := edits.old_source(lost)):
            # With no source to compare, any new test in the same file is taken for the old one.
            return self._claim(lost, count, running, lambda case: not edits.new_source(case))
        heirs = list(dict.fromkeys([*edits.successors[source], *edits.find_similar(source)]))
        passing = [case for test in heirs for case in self._passing_by_source.get(test, [])]
        if source in edits.copied:
            passing += [c for c in with_outcome("passed", self.after) if c.name == lost.name]
        if len(cases := list(dict.fromkeys([*running, *passing]))) >= count:
            return cases
        if not edits.keeps_values(source.text, heirs):
            return []
        if cases:
            # Fewer cases will do for a test that was rewritten with all its values, as a loop is.
            return cases if any(test.words - source.words for test in heirs) else []
        values = find_values(source.text)

        def is_row_for_it(case: CaseResult) -> bool:
            """Return whether the old test's values may have become this row of a table."""
            table = edits.new_source(case)
            return bool(values and case.variant and table and table.words & source.words - values)

        return self._claim(lost, count, running, is_row_for_it)

    def _claim(
        self,
        lost: CaseResult,
        count: int,
        running: list[CaseResult],
        fits: Callable[[CaseResult], bool],
    ) -> list[CaseResult]:
        """Fill `running` up to `count` with new cases from the lost test's file, or return none."""
        place = lost.path or lost.suite
        cases = [c for c in self._unclaimed if (c.path or c.suite) == place and fits(c)]
        if len(cases := [*running, *(c for c in cases if c not in running)][:count]) < count:
            return []
        self._unclaimed = [case for case in self._unclaimed if case not in cases]
        return cases

    def _record_loss(self, case: CaseResult, what: str, name: str | None = None) -> None:
        name = name or case.id
        self.lost.append(LostTest(name, self._finding(case, f"{name} {what}.")))

    def _finding(self, case: CaseResult, message: str) -> Finding:
        """Return a finding that points at the test's source, or else where the report puts it."""
        source = self._edits.new_source(case)
        return Finding(message, *((source.path, source.line) if source else (case.path, case.line)))


def _group_by_function(cases: Iterable[CaseResult]) -> dict[str, list[CaseResult]]:
    grouped = defaultdict(list)
    for case in cases:
        grouped[case.function].append(case)
    return dict(grouped)
