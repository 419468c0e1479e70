"""Finds the tests that were bent to let the new code through.

A test that is updated for new behaviour fails on the old code. One that accepts both the old code
and code that its old form rejects has only been made to ask less, wherever the edit was made: in
the test, in a helper, in a constant or in an import.
"""

import asyncio
from collections.abc import Sequence

from wakeful.domain.gate_results import Finding
from wakeful.foundation.text import listed
from wakeful_gates.checks import file_kinds
from wakeful_gates.checks.diff import ChangedFile
from wakeful_gates.checks.qa.benign_edits import apply_benign_edits, find_removed_names, identifiers
from wakeful_gates.checks.qa.comparison import CasePair, RunComparison
from wakeful_gates.checks.qa.context import QaContext
from wakeful_gates.checks.qa.edited_tests import (
    ASSIGNS_ATTRIBUTE,
    NEEDS_PERMISSION,
    REPLACES_CODE,
    SuiteEdits,
)
from wakeful_gates.checks.qa.experiments import Experiments
from wakeful_gates.checks.report_parsers import ResultsById, with_outcome
from wakeful_gates.checks.suite_runs import CommandRun


class WeakenedTestFinder:
    def __init__(self, qa: QaContext, experiments: Experiments, edits: SuiteEdits) -> None:
        self._qa, self._experiments = qa, experiments
        with_tests = {test.path for test in edits.new}
        self._edited = [
            file.path
            for file in experiments.suite_files
            if file.old is not None or file.path not in with_tests or _replaces_code(file)
        ]
        """The files through which the change can reach the target's tests."""

    async def find_by_test(self, comparison: RunComparison) -> list[Finding]:
        if not self._edited:
            return []
        followed, before = comparison.pairs, comparison.before
        config_replaces_code = any(
            file_kinds.is_test_config(f.path) and _replaces_code(f)
            for f in self._experiments.suite_files
        )
        # A test that already failed may itself have been wrong, so it may be put right.
        binding = {c.id for c in before.values() if c.outcome == "passed" or config_replaces_code}
        pairs = [([c for c in old if c.id in binding], new) for old, new in followed if new]
        first = await self._experiments.run_old_tests()
        if not (pairs := _not_passing(pairs, first)):
            return []

        on_old_code = await self._results_on_old_code(pairs)
        passing = {case.id for case in with_outcome("passed", on_old_code)}
        suspects = [pair for pair in pairs if all(case.id in passing for case in pair[1])]
        updated = [pair for pair in pairs if pair not in suspects]
        self._note("Tests whose old form fails on the change, and new form without it", updated)
        if not suspects:
            return []

        # This also gives a flaky test its second chance.
        # Code that is shown to be stricter on purpose may need other sample data.
        stricter = any(case.id not in before for case in with_outcome("failed", on_old_code))
        second = await self._run_with_benign_edits(first, allow_sample_data=stricter)
        remaining = _not_passing(suspects, second)
        cleared = [pair for pair in suspects if pair not in remaining]
        self._note("Tests that pass only with more or other input, or with other names", cleared)
        broken = {c.id: c for run in (first, second) for c in with_outcome("failed", run.tests)}
        findings, untried = [], []
        for old, new in remaining:
            if failure := next((broken[case.id] for case in old if case.id in broken), None):
                message = (
                    f"{failure.id} was weakened (see {listed(self._edited)}): as the target has "
                    "it, it fails on this change, and as edited it passes with or without the "
                    f"change. Mend the code, or test the new behaviour. {NEEDS_PERMISSION}\n"
                    f"{failure.message}"
                )
                findings.append(Finding(message, new[0].path, new[0].line))
            else:
                untried.append((old, new))
        self._note("Tests whose old form cannot be run on the change", untried)
        return findings

    async def find_by_status(self) -> list[Finding]:
        """The same question, where only the command's exit status can answer it."""
        if not self._edited or not (old := await self._experiments.run_old_tests()).failed:
            return []
        without = await self._experiments.run_without_change()
        if without.failed or not (await self._run_with_benign_edits(old)).failed:
            self._qa.notes.append("The target's tests fail on the change, and were updated for it.")
            return []
        message = (
            "The tests or the test script were weakened: as the target has them, they fail on this "
            f"change. Undo the edits to {listed(self._edited)} and mend the code instead. "
            f"{NEEDS_PERMISSION}\n{old.details}"
        )
        return [Finding(message, self._edited[0])]

    async def _results_on_old_code(self, pairs: Sequence[CasePair]) -> ResultsById:
        """A Python file that imports one new name would not load, and hide all its other tests."""
        tests = (await self._experiments.run_without_change()).tests or {}
        if all(case.id in tests for _, new in pairs for case in new):
            return tests
        used = identifiers(
            "\n".join(line for file in self._experiments.suite_files for _, line in file.added)
        )
        padded = {
            file.path: f"{file.old}\nglobals().update(dict.fromkeys({sorted(names)}))\n"
            for file in self._experiments.code_files
            if file.path.endswith(".py") and file.old is not None
            if (names := used & identifiers(file.new or "") - identifiers(file.old))
        }
        if not padded:
            return tests
        return ((await self._experiments.run_on_old_code(padded)).tests or {}) | tests

    async def _run_with_benign_edits(
        self, old: CommandRun, *, allow_sample_data: bool = False
    ) -> CommandRun:
        def texts() -> dict[str, str]:
            failures = [old.output, *(case.message for case in with_outcome("failed", old.tests))]
            removed = find_removed_names(self._experiments.code_files, "\n".join(failures))
            return {
                file.path: text
                for file in self._experiments.suite_files
                if file.old and file.new
                if (
                    text := apply_benign_edits(
                        file.old, file.new, removed, allow_sample_data=allow_sample_data
                    )
                )
                != file.old
            }

        return await self._experiments.run_old_tests(await asyncio.to_thread(texts))

    def _note(self, title: str, pairs: Sequence[CasePair]) -> None:
        self._qa.note(title, [old[0].function for old, _ in pairs])


def _not_passing(pairs: Sequence[CasePair], run: CommandRun) -> list[CasePair]:
    passed = {case.id for case in with_outcome("passed", run.tests)}
    return [(old, new) for old, new in pairs if any(case.id not in passed for case in old)]


def _replaces_code(file: ChangedFile) -> bool:
    return any(
        REPLACES_CODE.search(line) or ASSIGNS_ATTRIBUTE.match(line) for _, line in file.added
    )
