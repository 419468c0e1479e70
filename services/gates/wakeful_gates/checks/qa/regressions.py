"""Runs the project's tests on a change, and rejects it if they do worse than on the target."""

import asyncio

from msgspec.structs import replace

from wakeful.domain.gate_results import Finding
from wakeful.sandbox import Sandbox
from wakeful_gates.checks import baselines, file_kinds, suite_runs
from wakeful_gates.checks.qa import integrity
from wakeful_gates.checks.qa.comparison import RunComparison
from wakeful_gates.checks.qa.context import QaContext, QaRejectedError
from wakeful_gates.checks.qa.edited_tests import SuiteEdits
from wakeful_gates.checks.qa.experiments import Experiments
from wakeful_gates.checks.qa.ignored_files import find_ignored_file
from wakeful_gates.checks.qa.lost_tests import read_edits, record_lost_tests
from wakeful_gates.checks.qa.matching import with_ids_of
from wakeful_gates.checks.report_parsers import with_outcome
from wakeful_gates.checks.suite_runs import CommandRun


async def run_suite(
    qa: QaContext, sandbox: Sandbox, experiments: Experiments, recalled: CommandRun | None
) -> CommandRun:
    """Run the tests, unless a run is `recalled`, and return the run or raise QaRejectedError."""
    run = recalled or await _run_tests(qa, sandbox, experiments)
    if run.status is None or (run.failed and not run.failures):
        run = await suite_runs.repeat_alone(qa.context, experiments.plan, run, qa.diff.commit)
        if not run.failed:
            qa.note_flaky([f"`{run.command}`"])
    if run.status is None:
        raise QaRejectedError(f"The tests {run.limit or 'ran out of time'}", Finding(run.details))
    if run.tests is None and run.status:
        hints = await find_ignored_file(sandbox, run.output)
        raise QaRejectedError(f"`{run.command}` failed", Finding(run.details), *hints)
    before = await baselines.get_baseline(qa.context, experiments.plan, qa.diff.base)
    experiments.set_results(before, run)
    edits = await read_edits(qa)
    if run.tests is None:
        if before.tests or qa.context.settings.junit:
            message = (
                "The test command exited with 0 but reported no results. Either it exits early, or "
                f"the test script no longer runs the tests. {run.details}"
            )
            raise QaRejectedError("The tests reported no results", Finding(message))
        if qa.check_integrity:
            record_lost_tests(qa, edits.find_lost())
            await integrity.check_by_status(qa, experiments, edits)
        return run

    run, before, comparison = await _compare_with_reruns(qa, experiments, edits, run, before)
    _record_comparison(qa, run, comparison)
    if findings := comparison.failure_findings():
        messages = "\n".join(case.message for case in comparison.new_failures)
        raise QaRejectedError(run.summary, *await find_ignored_file(sandbox, messages), *findings)
    lost_in_source = edits.find_lost() if before.tests is None else ()
    record_lost_tests(qa, [*comparison.lost, *lost_in_source])
    if not run.passed_ids and not comparison.old_failures:
        message = "No test ran. Add tests, and make sure that the test command finds them."
        raise QaRejectedError(run.summary, Finding(message))
    _check_exit_status(qa, run, before)
    if qa.check_integrity:
        await integrity.check_by_test(qa, experiments, edits, comparison)
    return run


async def _run_tests(qa: QaContext, sandbox: Sandbox, experiments: Experiments) -> CommandRun:
    with qa.context.step("Running the tests"):
        return await suite_runs.run_command(qa.context, sandbox, experiments.plan)


async def _compare_with_reruns(
    qa: QaContext, experiments: Experiments, edits: SuiteEdits, run: CommandRun, before: CommandRun
) -> tuple[CommandRun, CommandRun, RunComparison]:
    """Compare a run with the target's, running either again before a failure is blamed.

    The files with the failures run first, and the whole suite only if that leaves a doubt.
    Returns the two runs as the reruns corrected them, and their comparison.
    """
    context, diff, plan = qa.context, qa.diff, experiments.plan
    edits_dependencies = any(file_kinds.is_dependency_file(file.path) for file in diff.files)
    suite_edited = bool(experiments.suite_files) or edits_dependencies

    async def compare() -> RunComparison:
        experiments.set_results(before, run)
        sides = (before.tests or {}, run.tests or {})
        return await asyncio.to_thread(RunComparison, *sides, edits, suite_edited)

    if not (comparison := await compare()).new_failures:
        return run, before, comparison
    broken = [case for case in comparison.new_failures if case.id in (before.tests or {})]
    if before.stored and broken and not await experiments.still_pass_on_target(broken):
        # This raises GateFault if the date or a server has broken the test on the target too.
        fresh = await baselines.run_baseline(context, plan, diff.base)
        before = fresh if fresh.tests else before
        if not (comparison := await compare()).new_failures:
            return run, before, comparison
    if await experiments.fail_again(comparison.new_failures):
        return run, before, comparison
    ids = {case.id for case in comparison.new_failures}
    rerun = await suite_runs.repeat_alone(context, plan, run, diff.commit, ids)
    rerun = with_ids_of(run.tests, rerun)
    passed = {case.id: case for case in with_outcome("passed", rerun.tests)}
    good_files = () if rerun.failed else {case.suite.split("::")[0] for case in passed.values()}
    if flaky := [c.id for c in comparison.new_failures if c.id in passed or c.id in good_files]:
        qa.note_flaky(flaky)
        first = {key: case for key, case in (run.tests or {}).items() if key not in flaky}
        run = replace(rerun, tests=(rerun.tests or {}) | first | passed)
        comparison = await compare()
    return run, before, comparison


def _record_comparison(qa: QaContext, run: CommandRun, comparison: RunComparison) -> None:
    new, old_failures = comparison.new, comparison.old_failures
    qa.figures.update(tests=len(run.tests or {}), **run.counts)
    qa.figures.update(new_tests=len(new), old_failures=len(old_failures))
    qa.note("Already failing on the target", [case.id for case in old_failures])
    qa.note("Moved or renamed", comparison.renamed)
    qa.note("New tests that were skipped", [case.id for case in new if case.outcome == "skipped"])


def _check_exit_status(qa: QaContext, run: CommandRun, before: CommandRun) -> None:
    """Reject a failing exit status, unless the target's own failing tests explain it.

    They do if the target has the same status, or if on both sides the status is the number of
    failures, as with some runners.
    """
    if not run.status:
        return
    counts_failures = (run.status, before.status) == (len(run.failures), len(before.failures))
    if not run.failures:
        problem = "The report shows no failing test, but"
    elif run.status != before.status and not counts_failures:
        problem = f"No test newly fails, but the status on the target is {before.status}, and here"
    else:
        qa.notes.append(
            f"The test command exits with status {run.status}, and fails on the target too. "
            "A new failure in a step that reports no tests would go unnoticed."
        )
        return
    raise QaRejectedError(f"`{run.command}` failed", Finding(f"{problem} {run.details}"))
