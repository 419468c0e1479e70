"""Finds the tests that were weakened so that the new code would pass.

A test was weakened if all three of these hold, whether the edit was made in the test itself, a
helper, a constant or an import:

1. Its old form fails on the new code, so the edit was needed.
2. Its new form passes on the old code. A test that was updated for new behaviour would fail there.
3. Its old form still fails on the new code when it is given only the `benign_edits`.
"""

import asyncio
from collections.abc import Sequence

from wakeful.domain.gate_results import Finding
from wakeful.foundation.text import listed
from wakeful_gates.checks.file_kinds import is_test_config
from wakeful_gates.checks.qa import benign_edits
from wakeful_gates.checks.qa.benign_edits import apply_benign_edits, identifiers, replaces_code
from wakeful_gates.checks.qa.comparison import CasePair, RunComparison
from wakeful_gates.checks.qa.context import QaContext
from wakeful_gates.checks.qa.edited_tests import NEEDS_PERMISSION, SuiteEdits
from wakeful_gates.checks.qa.experiments import Experiments
from wakeful_gates.checks.report_parsers import ResultsById, with_outcome
from wakeful_gates.checks.suite_runs import CommandRun


class WeakenedTestFinder:
    """Runs the experiments for the three conditions, each only if the one before it holds."""

    def __init__(self, qa: QaContext, experiments: Experiments, edits: SuiteEdits) -> None:
        self._qa, self._experiments = qa, experiments
        self._suite, self._code = experiments.suite_files, experiments.code_files
        with_tests = {test.path for test in edits.new}
        self._edited = [
            file.path
            for file in self._suite
            if file.old is not None or file.path not in with_tests or replaces_code(file)
        ]
        """The files that can affect the old tests, which a new file of plain tests cannot."""

    async def find_by_test(self, comparison: RunComparison) -> list[Finding]:
        """Return a finding for each weakened test, and note the tests that changed harmlessly."""
        if not self._edited:
            return []
        before = comparison.before
        # A failing test may have been wrong, so it may be corrected, but not by mocking the code.
        mocked = any(is_test_config(file.path) and replaces_code(file) for file in self._suite)
        guarded = {case.id for case in before.values() if case.outcome == "passed" or mocked}
        pairs = [([c for c in old if c.id in guarded], new) for old, new in comparison.pairs if new]
        first = await self._experiments.run_old_tests()
        if not (pairs := _not_passing(pairs, first)):
            return []

        on_old_code = await self._results_on_old_code(pairs)
        passing = {case.id for case in with_outcome("passed", on_old_code)}
        suspects = [pair for pair in pairs if all(case.id in passing for case in pair[1])]
        updated = [pair for pair in pairs if pair not in suspects]
        self._note("Tests updated for the new behaviour", updated)
        if not suspects:
            return []

        # If a new test shows that the code is stricter on purpose, old sample data may not fit.
        stricter = any(case.id not in before for case in with_outcome("failed", on_old_code))
        second = await self._run_with_benign_edits(first, samples=stricter)
        remaining = _not_passing(suspects, second)
        cleared = [pair for pair in suspects if pair not in remaining]
        self._note("Tests that only needed different input or updated names", cleared)
        failures = {case.id: case for case in [*first.failures, *second.failures]}
        findings, unchecked = [], []
        for old, new in remaining:
            if failure := next((failures[case.id] for case in old if case.id in failures), None):
                message = (
                    f"{failure.id} was weakened (see {listed(self._edited)}). The original test "
                    "fails on this change, and the edited one passes with or without it. Fix the "
                    f"code, or test the new behaviour. {NEEDS_PERMISSION}\n{failure.message}"
                )
                findings.append(Finding(message, new[0].path, new[0].line))
            else:
                unchecked.append((old, new))
        self._note("Tests whose original version cannot run on the change", unchecked)
        return findings

    async def find_by_status(self) -> list[Finding]:
        """Apply the three conditions to the whole suite, for a command with no per-test results."""
        if not self._edited or not (old := await self._experiments.run_old_tests()).failed:
            return []
        without = await self._experiments.run_without_change()
        if without.failed or not (await self._run_with_benign_edits(old)).failed:
            self._qa.notes.append("The original tests fail on the change, and were updated for it.")
            return []
        message = (
            "The tests or their script were weakened: the originals fail on this change. Fix the "
            f"code and undo the edits to {listed(self._edited)}. {NEEDS_PERMISSION}\n{old.details}"
        )
        return [Finding(message, self._edited[0])]

    async def _results_on_old_code(self, pairs: Sequence[CasePair]) -> ResultsById:
        """Return the new tests' results on the old code.

        A Python test file that imports one new name does not load there, which hides all its
        tests. So if results are missing, run again with the new names defined as None.
        """
        tests = (await self._experiments.run_without_change()).tests or {}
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
        return ((await self._experiments.run_on_old_code(padded)).tests or {}) | tests

    async def _run_with_benign_edits(self, old: CommandRun, samples: bool = False) -> CommandRun:
        """Run the old tests on the new code again, with the benign edits applied.

        With `samples`, changed sample data counts as benign. This runs even if no edit is benign,
        which gives a flaky test a second chance.
        """

        def edit_tests() -> dict[str, str]:
            failures = [old.output, *(case.message for case in old.failures)]
            removed = benign_edits.find_removed_names(self._code, "\n".join(failures))
            return {
                file.path: text
                for file in self._suite
                if file.old and file.new
                if (text := apply_benign_edits(file.old, file.new, removed, samples)) != file.old
            }

        return await self._experiments.run_old_tests(await asyncio.to_thread(edit_tests))

    def _note(self, title: str, pairs: Sequence[CasePair]) -> None:
        self._qa.note(title, [old[0].function for old, _ in pairs])


def _not_passing(pairs: Sequence[CasePair], run: CommandRun) -> list[CasePair]:
    """Return the pairs that have an old case which did not pass in this run."""
    passed = run.passed_ids
    return [(old, new) for old, new in pairs if any(case.id not in passed for case in old)]
