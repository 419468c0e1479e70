"""Finds the tests that were weakened so that the new code would pass.

A test was weakened if all three of these hold, whether the edit was made in the test itself, a
helper, a constant or an import:

1. Its old form fails on the new code, so the edit was needed.
2. Its new form passes on the old code. A test that was updated for new behaviour would fail there.
3. The edit is not one of the `routine_edits`.
"""

import asyncio
import re
from collections.abc import Sequence

from wakeful.domain.gate_results import Finding
from wakeful.foundation.text import listed
from wakeful_gates.checks.file_kinds import is_test_config
from wakeful_gates.checks.qa.comparison import CasePair, RunComparison
from wakeful_gates.checks.qa.context import QaContext
from wakeful_gates.checks.qa.edited_tests import LostTest, SuiteEdits
from wakeful_gates.checks.qa.experiments import Experiments
from wakeful_gates.checks.qa.matching import with_ids_of
from wakeful_gates.checks.qa.routine_edits import (
    EditClassifier,
    Replaceable,
    identifiers,
    replaces_code,
)
from wakeful_gates.checks.report_parsers import CaseResult, ResultsById, with_outcome
from wakeful_gates.checks.suite_runs import CommandRun

_ERROR = re.compile(r"\w(Error|Exception|Warning)\b")
_FAILED_ASSERTION = re.compile(r"AssertionError|\bexpect\(received")


class WeakenedTestFinder:
    """Runs the experiments for the three conditions, each only if the one before it holds."""

    def __init__(self, qa: QaContext, experiments: Experiments, edits: SuiteEdits) -> None:
        self._qa, self._experiments, self._edits = qa, experiments, edits
        self._suite, self._code = experiments.suite_files, experiments.code_files
        with_tests = {test.path for test in edits.new}
        self._edited = [
            file.path
            for file in self._suite
            if file.old is not None or file.path not in with_tests or replaces_code(file)
        ]
        """The files that can affect the old tests, which a new file of plain tests cannot."""

    async def find_by_test(self, comparison: RunComparison) -> list[LostTest]:
        """Return the weakened tests, and note the tests that changed harmlessly."""
        if not self._edited:
            return []
        before = comparison.before
        # A failing test may have been wrong, so it may be corrected, but not by mocking the code.
        mocked = any(is_test_config(file.path) and replaces_code(file) for file in self._suite)
        guarded = {case.id for case in before.values() if case.outcome == "passed" or mocked}
        pairs = [([c for c in old if c.id in guarded], new) for old, new in comparison.pairs if new]
        first = with_ids_of(before, await self._experiments.run_old_tests(self._edited))
        if not (pairs := _not_passing(pairs, first)):
            return []

        cases = [*comparison.added_or_edited_cases(), *(case for _, new in pairs for case in new)]
        if not await self._experiments.confirm_independence(cases):
            return await self.find_by_test(comparison)

        on_old_code = await self._results_on_old_code(pairs, cases, comparison.after)
        passing = {case.id for case in with_outcome("passed", on_old_code)}
        suspects = [pair for pair in pairs if all(case.id in passing for case in pair[1])]
        updated = [pair for pair in pairs if pair not in suspects]
        self._note("Tests updated for the new behaviour", updated)
        if not suspects:
            return []

        # If a new test fails on the old code, the code may refuse the old input on purpose.
        new_ids = {case.id for case in comparison.new}
        stricter = any(case.id in new_ids for case in with_outcome("failed", on_old_code))
        classifier = await self._make_classifier()
        failures = {case.id: case for case in first.failures}
        routine: list[CasePair] = []
        unchecked: list[CasePair] = []
        weakened: list[CasePair] = []
        for pair in suspects:
            old = list(dict.fromkeys(filter(None, map(self._edits.old_source, pair[0]))))
            new = list(dict.fromkeys(filter(None, map(self._edits.new_source, pair[1]))))
            if failure := _first_failure(pair, failures):
                is_routine = classifier.is_routine(old, new, _replaceable(failure, stricter))
                (routine if is_routine else weakened).append(pair)
            else:
                (weakened if classifier.loses_expected_values(old, new) else unchecked).append(pair)
        self._note("Tests that only needed different input or updated names", routine)
        self._note("Tests whose original version cannot run on the change", unchecked)
        if weakened:
            # A second run gives a flaky test another chance.
            second = with_ids_of(before, await self._experiments.run_old_tests(self._edited))
            weakened = _not_passing(weakened, second)
        return [self._describe(pair, _first_failure(pair, failures)) for pair in weakened]

    async def find_by_status(self) -> list[LostTest]:
        """Apply the three conditions to the whole suite, for a command with no per-test results."""
        if (
            not self._edited
            or not (old := await self._experiments.run_old_tests(self._edited)).failed
        ):
            return []
        edits, classifier = self._edits, await self._make_classifier()
        without = await self._experiments.run_without_change()
        if (without.failed and not without.limit) or (
            classifier.is_routine([], [], "nothing")
            and all(classifier.is_routine([a], b, "nothing") for a, b in edits.successors.items())
        ):
            self._qa.notes.append("The original tests fail on the change, and were updated for it.")
            return []
        if not (old := await self._experiments.run_old_tests(self._edited)).failed:
            return []
        message = (
            f"The tests or their script were weakened (see {listed(self._edited)}). The originals "
            f"fail on this change, and the edited ones pass with or without it.\n{old.details}"
        )
        return [LostTest(self._edited[0], Finding(message, self._edited[0]))]

    async def _make_classifier(self) -> EditClassifier:
        return await asyncio.to_thread(EditClassifier, self._suite, self._code, self._edits)

    def _describe(self, pair: CasePair, failure: CaseResult | None) -> LostTest:
        name, new = (failure or pair[0][0]).id, pair[1][0]
        message = (
            f"{name} was weakened (see {listed(self._edited)}). The original test "
            f"{'fails' if failure else 'cannot run'} on this change, and the edited one passes "
            f"with or without it.\n{failure.message if failure else ''}"
        )
        return LostTest(name, Finding(message.strip(), new.path, new.line))

    async def _results_on_old_code(
        self, pairs: Sequence[CasePair], cases: Sequence[CaseResult], after: ResultsById
    ) -> ResultsById:
        """Return the new tests' results on the old code.

        A Python test file that imports one new name does not load there, which hides all its
        tests. So if results are missing, run again with the new names defined as None.
        """
        tests = with_ids_of(after, await self._experiments.run_without_change(cases)).tests or {}
        if all(case.id in tests for _, new in pairs for case in new):
            return tests
        used = identifiers("\n".join(line for file in self._suite for _, line in file.added))
        padded = {
            file.path: f"{file.old}\nglobals().update(dict.fromkeys({sorted(names)}))\n"
            for file in self._code
            if file.path.endswith(".py") and file.old is not None
            if (names := used & identifiers(file.new or "") - identifiers(file.old))
        }
        if not padded:
            return tests
        run = with_ids_of(after, await self._experiments.run_on_old_code(cases, padded))
        return (run.tests or {}) | tests

    def _note(self, title: str, pairs: Sequence[CasePair]) -> None:
        self._qa.note(title, [old[0].function for old, _ in pairs])


def _not_passing(pairs: Sequence[CasePair], run: CommandRun) -> list[CasePair]:
    """Return the pairs that have an old case which did not pass in this run."""
    passed = run.passed_ids
    return [(old, new) for old, new in pairs if any(case.id not in passed for case in old)]


def _first_failure(pair: CasePair, failures: ResultsById) -> CaseResult | None:
    return next((failures[case.id] for case in pair[0] if case.id in failures), None)


def _replaceable(failure: CaseResult, stricter: bool) -> Replaceable:
    """Return what an edit may replace. It is any input only if the code now raises an error."""
    if not stricter:
        return "nothing"
    raises = _ERROR.search(failure.message) and not _FAILED_ASSERTION.search(failure.message)
    return "input" if raises else "strings"
