"""Checks that passing tests mean something.

The tests must still be able to fail, and must not have been weakened. Whether the new tests fail
without the change is recorded too, and rejects it only if `require_new_tests` is set.
"""

from wakeful.domain.gate_results import Finding
from wakeful.foundation.text import listed
from wakeful_gates.checks.qa.comparison import RunComparison
from wakeful_gates.checks.qa.context import QaContext, QaRejectedError, reject_if_any
from wakeful_gates.checks.qa.edited_tests import SuiteEdits
from wakeful_gates.checks.qa.experiments import Experiments
from wakeful_gates.checks.qa.weakened_tests import WeakenedTestFinder

_FORGED = "Failing tests are reported as passing"
_WEAKENED = "Tests were weakened"
_NO_SETUP = "setup fails with them on the target's code"
_FIGURE = "new_tests_fail_without_change"


async def check_by_test(
    qa: QaContext, experiments: Experiments, edits: SuiteEdits, comparison: RunComparison
) -> None:
    """Check a command that gives per-test results."""
    reject_if_any("New tests do not run", comparison.find_disabled())
    reject_if_any(_FORGED, await experiments.find_forged_results(per_test=True))
    if not qa.may_remove_tests:
        finder = WeakenedTestFinder(qa, experiments, edits)
        reject_if_any(_WEAKENED, await finder.find_by_test(comparison))
    cases = comparison.added_or_edited_cases()
    ids = [case.id for case in cases if experiments.can_run_without_change(edits.new_source(case))]
    if not cases:
        _record_outcome(qa, None)
    elif not ids:
        _record_not_run(qa, "they are in the same files as the code")
    elif not (without := await experiments.run_without_change()).setup_ok:
        _record_not_run(qa, _NO_SETUP)
    else:
        passed = without.passed_ids
        failing = [name for name in ids if name not in passed]
        note = f"{len(failing)} of {len(ids)} new or edited tests fail without the change"
        qa.notes.append(f"{note}: {listed(failing, 5)}" if failing else f"{note}.")
        _record_outcome(qa, bool(failing))


async def check_by_status(qa: QaContext, experiments: Experiments, edits: SuiteEdits) -> None:
    """Check a command that gives only an exit status."""
    reject_if_any(_FORGED, await experiments.find_forged_results(per_test=False))
    if not qa.may_remove_tests:
        reject_if_any(_WEAKENED, await WeakenedTestFinder(qa, experiments, edits).find_by_status())
    if not any(file.added for file in experiments.suite_files):
        _record_outcome(qa, None)
    elif not (without := await experiments.run_without_change()).setup_ok:
        _record_not_run(qa, _NO_SETUP)
    else:
        qa.notes.append(f"Without the change, its tests {'fail' if without.failed else 'pass'}.")
        _record_outcome(qa, without.failed)


def _record_outcome(qa: QaContext, fail_without: bool | None) -> None:
    """Record whether the new tests fail without the change, or None if there are none.

    Rejects the change if `require_new_tests` is set and no test needs it.
    """
    qa.figures[_FIGURE] = fail_without
    if not fail_without and qa.context.settings.require_new_tests and qa.diff.files:
        found = "adds no test" if fail_without is None else "has only tests that pass without it"
        message = f"The change {found}. Add one that fails without it (require_new_tests)."
        raise QaRejectedError("No new test covers the change", Finding(message))
    if fail_without is None:
        qa.notes.append("The change adds no test.")


def _record_not_run(qa: QaContext, why: str) -> None:
    qa.figures[_FIGURE] = None
    qa.notes.append(f"The new tests were not run without the change, because {why}.")
