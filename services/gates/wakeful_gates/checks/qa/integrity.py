"""Whether tests that pass mean anything: they can fail, ask no less, and need the change."""

from wakeful.domain.gate_results import Finding
from wakeful.foundation.text import listed
from wakeful_gates.checks.qa.comparison import Comparison
from wakeful_gates.checks.qa.context import QaContext, QaRejectedError, reject_for
from wakeful_gates.checks.qa.edited_tests import Edits
from wakeful_gates.checks.qa.experiments import Experiments
from wakeful_gates.checks.qa.weakened_tests import Loosening
from wakeful_gates.checks.report_parsers import having

_FORGED = "The change alters how tests are judged"
_WEAKENED = "Tests were weakened"
_NO_SETUP = "Setup fails with the new tests on the target's code"
_PROOF = "new_tests_fail_without_change"


async def of_results(
    trial: QaContext, probes: Experiments, edits: Edits, compared: Comparison
) -> None:
    reject_for("New tests do not run", compared.disabled())
    reject_for(_FORGED, await probes.faked(per_test=True))
    if not trial.may_remove:
        reject_for(_WEAKENED, await Loosening(trial, probes, edits).of_tests(compared))
    fresh = compared.written()
    apart = [case.id for case in fresh if probes.separable(edits.new_source(case))]
    if not fresh:
        _record_proof(trial, None)
    elif not apart:
        _record_untried(trial, "New tests share their files with the code")
    elif not (without := await probes.without_the_change()).set_up:
        _record_untried(trial, _NO_SETUP)
    else:
        passing = {case.id for case in having("passed", without.tests)}
        failing = [name for name in apart if name not in passing]
        names = f": {listed(failing, 5)}" if failing else "."
        trial.notes.append(
            f"{len(failing)} of {len(apart)} new or edited tests need the change to pass{names}"
        )
        _record_proof(trial, bool(failing))


async def of_command(trial: QaContext, probes: Experiments, edits: Edits) -> None:
    """The same questions, where only the command's exit status can answer them."""
    reject_for(_FORGED, await probes.faked(per_test=False))
    if not trial.may_remove:
        reject_for(_WEAKENED, await Loosening(trial, probes, edits).of_command())
    if not any(file.added for file in probes.suite):
        _record_proof(trial, None)
    elif not (without := await probes.without_the_change()).set_up:
        _record_untried(trial, _NO_SETUP)
    else:
        trial.notes.append(f"Without the change, its tests {'fail' if without.failed else 'pass'}.")
        _record_proof(trial, without.failed)


def _record_proof(trial: QaContext, fail_without: bool | None) -> None:
    """Whether the new tests fail without the change. None if there are none."""
    trial.figures[_PROOF] = fail_without
    if not fail_without and trial.context.settings.require_new_tests and trial.change.files:
        found = "adds no test" if fail_without is None else "has only tests that pass without it"
        message = f"The change {found}. Add one that fails without it (require_new_tests)."
        raise QaRejectedError("No new test shows the change", Finding(message))
    if fail_without is None:
        trial.notes.append("The change adds no test.")


def _record_untried(trial: QaContext, why: str) -> None:
    trial.figures[_PROOF] = None
    trial.notes.append(f"{why}, so they were not tried without the change.")
