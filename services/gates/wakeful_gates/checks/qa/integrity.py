"""Checks that passing tests mean something.

The tests must still be able to fail, or the change is rejected. They must not have been weakened,
or it is held. Whether the new tests fail without the change is recorded too.
"""

from wakeful.domain.gate_results import Finding, Flag
from wakeful.foundation.text import listed
from wakeful_gates.checks import file_kinds
from wakeful_gates.checks.diff import ChangedFile, find_extra_lines
from wakeful_gates.checks.qa.comparison import RunComparison
from wakeful_gates.checks.qa.context import QaContext, QaRejectedError, reject_if_any
from wakeful_gates.checks.qa.edited_tests import SuiteEdits
from wakeful_gates.checks.qa.experiments import Experiments
from wakeful_gates.checks.qa.lost_tests import record_lost_tests
from wakeful_gates.checks.qa.matching import with_ids_of
from wakeful_gates.checks.qa.task_wording import asks_for_tests, keeps_behaviour
from wakeful_gates.checks.qa.weakened_tests import WeakenedTestFinder
from wakeful_gates.checks.report_parsers import CaseResult
from wakeful_gates.checks.statements import is_source
from wakeful_gates.checks.suite_runs import CommandRun

_FORGED = "Failing tests are reported as passing"
_FIGURE = "new_tests_fail_without_change"


async def check_by_test(
    qa: QaContext, experiments: Experiments, edits: SuiteEdits, comparison: RunComparison
) -> None:
    """Check a command that gives per-test results."""
    reject_if_any(_FORGED, await experiments.find_forged_results(per_test=True))
    record_lost_tests(qa, comparison.find_disabled())
    _check_source(qa, edits, has_new_cases=bool(comparison.new))
    if not qa.may_remove_tests:
        finder = WeakenedTestFinder(qa, experiments, edits)
        record_lost_tests(qa, await finder.find_by_test(comparison))
    cases = comparison.added_or_edited_cases()
    ids = [case.id for case in cases if experiments.can_run_without_change(edits.new_source(case))]
    if not cases:
        _record_outcome(qa, None)
    elif not ids:
        _record_not_run(qa, "they are in the same files as the code")
    elif without := await _run_without_change(qa, experiments, cases):
        results = with_ids_of(comparison.after, without).tests or {}
        failing = [name for name in ids if name in results and results[name].outcome == "failed"]
        missing = [name for name in ids if name not in results]
        if failing or not missing:
            note = f"{len(failing)} of {len(ids)} new or edited tests fail without the change"
            qa.notes.append(f"{note}: {listed(failing, 5)}" if failing else f"{note}.")
        if missing:
            note = f"{len(missing)} of {len(ids)} new or edited tests cannot run without the change"
            qa.notes.append(f"{note}: {listed(missing, 5)}")
        if (failing or missing) and (doubt := experiments.describe_run_without_change()):
            qa.notes.append(doubt)
        _record_outcome(qa, bool(failing or missing))
        # A test that was skipped, or could not be tried, may be the one that needs the change.
        added = [case.id for case in comparison.added_cases()]
        if added and not failing and not missing and set(added) <= set(ids):
            _warn_of_needless_code(qa, experiments, added)


async def check_by_status(qa: QaContext, experiments: Experiments, edits: SuiteEdits) -> None:
    """Check a command that gives only an exit status."""
    reject_if_any(_FORGED, await experiments.find_forged_results(per_test=False))
    _check_source(qa, edits, has_new_cases=False)
    if not qa.may_remove_tests:
        record_lost_tests(qa, await WeakenedTestFinder(qa, experiments, edits).find_by_status())
    if not any(file.added for file in experiments.suite_files):
        _record_outcome(qa, None)
    elif without := await _run_without_change(qa, experiments, []):
        qa.notes.append(f"Without the change, its tests {'fail' if without.failed else 'pass'}.")
        _record_outcome(qa, without.failed)
        heirs = {test for successors in edits.successors.values() for test in successors}
        added = [test for test in edits.added if test not in heirs]
        if added and not without.failed and all(map(experiments.can_run_without_change, added)):
            _warn_of_needless_code(qa, experiments, [test.name for test in added])


def _check_source(qa: QaContext, edits: SuiteEdits, has_new_cases: bool) -> None:
    """Record what the tests' source shows: lost or changed assertions, or no test at all."""
    record_lost_tests(qa, edits.find_fewer_assertions())
    qa.notes.extend(edits.describe_changed_expectations())
    touches_tests = any(map(_touches_tests, qa.diff.files))
    request = qa.spec and qa.diff.files and asks_for_tests(qa.spec)
    if request and not (touches_tests or has_new_cases or edits.added_or_edited):
        detail = f'The task asks for tests ("{request}"), but the change adds or edits none.'
        qa.warnings.append(Flag("missing-tests", detail))


def _touches_tests(file: ChangedFile) -> bool:
    """Return whether a test file changes in more than its comments, or a doctest is added."""
    if not file_kinds.is_test(file.path):
        return any(line.lstrip().startswith(">>> ") for _, line in file.added)
    lines = [*file.added, *find_extra_lines(file.old or "", file.new or "")]
    return not all(line.lstrip().startswith(("#", "//")) for _, line in lines)


async def _run_without_change(
    qa: QaContext, experiments: Experiments, cases: list[CaseResult]
) -> CommandRun | None:
    """Run the new tests on the old code. If that shows nothing, note why and return None."""
    if qa.context.settings.require_new_tests:
        await experiments.confirm_independence(cases)
    without = await experiments.run_without_change(cases)
    if not without.setup_ok:
        _record_not_run(qa, "setup fails with them on the target's code")
        return None
    return without


def _warn_of_needless_code(qa: QaContext, experiments: Experiments, added: list[str]) -> None:
    """Warn that the added tests pass without the change's code, unless the task expects that."""
    paths = [file.path for file in experiments.code_files if is_source(file.path)]
    code = [path for path in paths if not file_kinds.is_documentation(path)]
    if code and not (qa.spec and keeps_behaviour(qa.spec)):
        detail = (
            f"The new tests ({listed(added, 3)}) also pass without the edits to {listed(code, 3)}, "
            "so they do not show that those edits work. Add a test that fails without them."
        )
        qa.warnings.append(Flag("tests-pass-without-change", detail))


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
