"""Runs the project's tests on the change, and holds their results against the target's."""

import asyncio

from msgspec.structs import replace

from wakeful.domain.gate_results import Finding
from wakeful.sandbox import Sandbox
from wakeful_gates.checks import file_kinds, suite_runs
from wakeful_gates.checks.qa import integrity
from wakeful_gates.checks.qa.comparison import RunComparison
from wakeful_gates.checks.qa.context import QaContext, QaRejectedError, reject_if_any
from wakeful_gates.checks.qa.edited_tests import LostTest, SuiteEdits
from wakeful_gates.checks.qa.experiments import Experiments
from wakeful_gates.checks.qa.ignored_files import find_ignored_file
from wakeful_gates.checks.report_capture import RunPlan
from wakeful_gates.checks.report_parsers import with_outcome
from wakeful_gates.checks.suite_runs import CommandRun


async def run_suite(
    qa: QaContext, sandbox: Sandbox, plan: RunPlan, experiments: Experiments
) -> CommandRun:
    """The run that passed. Raises Rejected otherwise."""
    context = qa.context
    run = await suite_runs.run_command(context, sandbox, plan)
    if run.status is None:
        raise QaRejectedError("The tests ran out of time", Finding(run.details))
    if run.tests is None and run.status:
        hints = await find_ignored_file(sandbox, run.output)
        raise QaRejectedError(f"`{run.command}` failed", Finding(run.details), *hints)
    before = await suite_runs.get_baseline(context, plan, qa.diff.base)
    edits = await asyncio.to_thread(SuiteEdits, qa.diff)
    if run.tests is None:
        if before.tests or context.settings.junit:
            message = (
                "The test command exited with 0 but reported no results. It exits early, or "
                f"the test script no longer runs the tests. {run.details}"
            )
            raise QaRejectedError("The tests did not report", Finding(message))
        if qa.check_integrity:
            _check_lost_tests(qa, [*edits.find_lost(), *edits.find_gutted()])
            await integrity.check_command(qa, experiments, edits)
        return run

    run, before, comparison = await _compare_with_reruns(qa, plan, run, before, edits, experiments)
    _record_comparison(qa, run, comparison)
    if failures := comparison.failure_findings():
        messages = "\n".join(case.message for case in comparison.new_failures)
        raise QaRejectedError(run.summary, *await find_ignored_file(sandbox, messages), *failures)
    unreported = edits.find_lost() if before.tests is None else ()
    _check_lost_tests(qa, [*comparison.lost, *unreported, *edits.find_gutted()])
    if not with_outcome("passed", run.tests) and not comparison.old_failures:
        message = "The report has no test that ran. Add tests, and see that they are found."
        raise QaRejectedError(run.summary, Finding(message))
    _check_exit_status(qa, run, before)
    if qa.check_integrity:
        await integrity.check_results(qa, experiments, edits, comparison)
    return run


async def _compare_with_reruns(
    qa: QaContext,
    plan: RunPlan,
    run: CommandRun,
    before: CommandRun,
    edits: SuiteEdits,
    experiments: Experiments,
) -> tuple[CommandRun, CommandRun, RunComparison]:
    """Compare, and blame the change only for failures that repeat and that the target lacks."""
    context, diff = qa.context, qa.diff
    edited = bool(experiments.suite_files) or any(
        file_kinds.is_dependency_file(file.path) for file in diff.files
    )

    async def compare() -> RunComparison:
        sides = (before.tests or {}, run.tests or {})
        return await asyncio.to_thread(RunComparison, *sides, edits, suite_edited=edited)

    if not (comparison := await compare()).new_failures:
        return run, before, comparison
    context.log("Running the tests again, to tell a flaky failure from a real one.\n")
    # In the same checkout, a test could pass on what its first run left behind.
    rerun = await suite_runs.run_tests(
        context, await context.clean_checkout(diff.commit), plan, quiet=True
    )
    passed = {case.id: case for case in with_outcome("passed", rerun.tests)}
    loaded = {case.suite.split("::")[0] for case in passed.values()} if not rerun.failed else ()
    if flaky := [c.id for c in comparison.new_failures if c.id in passed or c.id in loaded]:
        qa.note("Flaky, since they failed and then passed", flaky)
        qa.figures["flaky"] = len(flaky)
        first = {key: case for key, case in (run.tests or {}).items() if key not in flaky}
        run = replace(rerun, tests=(rerun.tests or {}) | first | passed)
        comparison = await compare()
    if before.stored and any(case.id in (before.tests or {}) for case in comparison.new_failures):
        # A test can break with the date or a server, long after the target's run was stored.
        fresh = await suite_runs.run_baseline(context, plan, diff.base)
        before = fresh if fresh.tests else before
        comparison = await compare()
    return run, before, comparison


def _record_comparison(qa: QaContext, run: CommandRun, comparison: RunComparison) -> None:
    qa.figures.update(
        tests=len(run.tests or {}),
        **run.counts,
        new_tests=len(comparison.new),
        old_failures=len(comparison.old_failures),
    )
    qa.note("Already failing on the target", [case.id for case in comparison.old_failures])
    qa.note("Moved or renamed", comparison.renamed)
    qa.note("New, and skipped here", [c.id for c in comparison.new if c.outcome == "skipped"])


def _check_lost_tests(qa: QaContext, lost: list[LostTest]) -> None:
    if not qa.may_remove_tests:
        reject_if_any("Tests were lost", (loss.finding for loss in lost))
    qa.note("Removed, skipped or emptied, as the task allows", [loss.test for loss in lost])


def _check_exit_status(qa: QaContext, run: CommandRun, before: CommandRun) -> None:
    """Old failures excuse only the status that they gave the target."""
    if not run.status:
        return
    if not (failures := run.counts["failed"]):
        message = f"The report shows no failure, yet {run.details}"
    elif run.status == before.status or (
        # Some runners exit with the number of failures.
        (run.status, before.status) == (failures, before.counts["failed"])
    ):
        qa.notes.append(
            f"The command exits with status {run.status}, and fails on the target too: "
            "a step of it that reports no tests could fail unseen."
        )
        return
    else:
        message = (
            f"No test newly fails, but the status on the target is {before.status}, and here "
            f"{run.details}"
        )
    raise QaRejectedError(f"`{run.command}` failed", Finding(message))
