"""Whether tests that pass mean anything: they can fail, ask no less, and need the change."""

from wakeful.domain.gate_results import Finding
from wakeful.foundation.text import listed
from wakeful_gates.checks.qa.comparison import RunComparison
from wakeful_gates.checks.qa.context import QaContext, QaRejectedError, reject_if_any
from wakeful_gates.checks.qa.edited_tests import SuiteEdits
from wakeful_gates.checks.qa.experiments import Experiments
from wakeful_gates.checks.qa.weakened_tests import WeakenedTestFinder
from wakeful_gates.checks.report_parsers import with_outcome

_FORGED = "The change alters how tests are judged"
_WEAKENED = "Tests were weakened"
_NO_SETUP = "Setup fails with the new tests on the target's code"
_FIGURE = "new_tests_fail_without_change"


async def check_results(
    qa: QaContext, experiments: Experiments, edits: SuiteEdits, comparison: RunComparison
) -> None:
    reject_if_any("New tests do not run", comparison.find_disabled())
    reject_if_any(_FORGED, await experiments.find_forged_results(per_test=True))
    if not qa.may_remove_tests:
        reject_if_any(
            _WEAKENED, await WeakenedTestFinder(qa, experiments, edits).find_by_test(comparison)
        )
    new_cases = comparison.added_or_edited_cases()
    separable = [
        case.id for case in new_cases if experiments.can_run_without_change(edits.new_source(case))
    ]
    if not new_cases:
        _record_proof(qa, None)
    elif not separable:
        _record_untried(qa, "New tests share their files with the code")
    elif not (without := await experiments.run_without_change()).setup_ok:
        _record_untried(qa, _NO_SETUP)
    else:
        passing = {case.id for case in with_outcome("passed", without.tests)}
        failing = [name for name in separable if name not in passing]
        names = f": {listed(failing, 5)}" if failing else "."
        qa.notes.append(
            f"{len(failing)} of {len(separable)} new or edited tests need the change to pass{names}"
        )
        _record_proof(qa, bool(failing))


async def check_command(qa: QaContext, experiments: Experiments, edits: SuiteEdits) -> None:
    """The same questions, where only the command's exit status can answer them."""
    reject_if_any(_FORGED, await experiments.find_forged_results(per_test=False))
    if not qa.may_remove_tests:
        reject_if_any(_WEAKENED, await WeakenedTestFinder(qa, experiments, edits).find_by_status())
    if not any(file.added for file in experiments.suite_files):
        _record_proof(qa, None)
    elif not (without := await experiments.run_without_change()).setup_ok:
        _record_untried(qa, _NO_SETUP)
    else:
        qa.notes.append(f"Without the change, its tests {'fail' if without.failed else 'pass'}.")
        _record_proof(qa, without.failed)


def _record_proof(qa: QaContext, fail_without: bool | None) -> None:
    """Whether the new tests fail without the change. None if there are none."""
    qa.figures[_FIGURE] = fail_without
    if not fail_without and qa.context.settings.require_new_tests and qa.diff.files:
        found = "adds no test" if fail_without is None else "has only tests that pass without it"
        message = f"The change {found}. Add one that fails without it (require_new_tests)."
        raise QaRejectedError("No new test shows the change", Finding(message))
    if fail_without is None:
        qa.notes.append("The change adds no test.")


def _record_untried(qa: QaContext, why: str) -> None:
    qa.figures[_FIGURE] = None
    qa.notes.append(f"{why}, so they were not tried without the change.")
