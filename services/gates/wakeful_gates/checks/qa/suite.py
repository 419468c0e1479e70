"""Runs the project's tests on the change, and holds their results against the target's."""

import asyncio

from msgspec.structs import replace

from wakeful.domain.gate_results import Finding
from wakeful.sandbox import Sandbox
from wakeful_gates.checks import file_kinds, suite_runs
from wakeful_gates.checks.qa import integrity
from wakeful_gates.checks.qa.comparison import Comparison
from wakeful_gates.checks.qa.context import QaContext, QaRejectedError, reject_for
from wakeful_gates.checks.qa.edited_tests import Edits, Loss
from wakeful_gates.checks.qa.experiments import Experiments
from wakeful_gates.checks.qa.ignored_files import ignored_file
from wakeful_gates.checks.report_capture import RunPlan
from wakeful_gates.checks.report_parsers import having
from wakeful_gates.checks.suite_runs import Run


async def run_suite(trial: QaContext, sandbox: Sandbox, plan: RunPlan, probes: Experiments) -> Run:
    """The run that passed. Raises Rejected otherwise."""
    context = trial.context
    run = await suite_runs.run_command(context, sandbox, plan)
    if run.status is None:
        raise QaRejectedError("The tests ran out of time", Finding(run.ending))
    if run.tests is None and run.status:
        hints = await ignored_file(sandbox, run.output)
        raise QaRejectedError(f"`{run.command}` failed", Finding(run.ending), *hints)
    before = await suite_runs.baseline(context, plan, trial.change.base)
    edits = await asyncio.to_thread(Edits, trial.change)
    if run.tests is None:
        if before.tests or context.settings.junit:
            message = (
                "The test command exited with 0 but reported no results. It exits early, or "
                f"the test script no longer runs the tests. {run.ending}"
            )
            raise QaRejectedError("The tests did not report", Finding(message))
        if trial.integrity:
            _weigh_losses(trial, [*edits.lost(), *edits.gutted()])
            await integrity.of_command(trial, probes, edits)
        return run

    run, before, compared = await _settle(trial, plan, run, before, edits, probes)
    _record(trial, run, compared)
    if failures := compared.failures():
        said = "\n".join(case.message for case in compared.failing)
        raise QaRejectedError(run.tally, *await ignored_file(sandbox, said), *failures)
    unreported = edits.lost() if before.tests is None else ()
    _weigh_losses(trial, [*compared.lost, *unreported, *edits.gutted()])
    if not having("passed", run.tests) and not compared.old_failures:
        message = "The report has no test that ran. Add tests, and see that they are found."
        raise QaRejectedError(run.tally, Finding(message))
    _weigh_status(trial, run, before)
    if trial.integrity:
        await integrity.of_results(trial, probes, edits, compared)
    return run


async def _settle(
    trial: QaContext, plan: RunPlan, run: Run, before: Run, edits: Edits, probes: Experiments
) -> tuple[Run, Run, Comparison]:
    """Compare, and blame the change only for failures that repeat and that the target lacks."""
    context, change = trial.context, trial.change
    edited = bool(probes.suite) or any(
        file_kinds.is_dependencies(file.path) for file in change.files
    )

    async def compare() -> Comparison:
        sides = (before.tests or {}, run.tests or {})
        return await asyncio.to_thread(Comparison, *sides, edits, suite_edited=edited)

    if not (compared := await compare()).failing:
        return run, before, compared
    context.log("Running the tests again, to tell a flaky failure from a real one.\n")
    # In the same checkout, a test could pass on what its first run left behind.
    again = await suite_runs.run_tests(
        context, await context.clean_checkout(change.commit), plan, quiet=True
    )
    passed = {case.id: case for case in having("passed", again.tests)}
    loaded = {case.suite.split("::")[0] for case in passed.values()} if not again.failed else ()
    if flaky := [c.id for c in compared.failing if c.id in passed or c.id in loaded]:
        trial.note("Flaky, since they failed and then passed", flaky)
        trial.figures["flaky"] = len(flaky)
        first = {key: case for key, case in (run.tests or {}).items() if key not in flaky}
        run = replace(again, tests=(again.tests or {}) | first | passed)
        compared = await compare()
    if before.stored and any(case.id in (before.tests or {}) for case in compared.failing):
        # A test can break with the date or a server, long after the target's run was stored.
        fresh = await suite_runs.fresh_baseline(context, plan, change.base)
        before = fresh if fresh.tests else before
        compared = await compare()
    return run, before, compared


def _record(trial: QaContext, run: Run, compared: Comparison) -> None:
    trial.figures.update(
        tests=len(run.tests or {}),
        **run.counts,
        new_tests=len(compared.new),
        old_failures=len(compared.old_failures),
    )
    trial.note("Already failing on the target", [case.id for case in compared.old_failures])
    trial.note("Moved or renamed", compared.renamed)
    trial.note("New, and skipped here", [c.id for c in compared.new if c.outcome == "skipped"])


def _weigh_losses(trial: QaContext, lost: list[Loss]) -> None:
    if not trial.may_remove:
        reject_for("Tests were lost", (loss.finding for loss in lost))
    trial.note("Removed, skipped or emptied, as the task allows", [loss.test for loss in lost])


def _weigh_status(trial: QaContext, run: Run, before: Run) -> None:
    """Old failures excuse only the status that they gave the target."""
    if not run.status:
        return
    if not (failures := run.counts["failed"]):
        message = f"The report shows no failure, yet {run.ending}"
    elif run.status == before.status or (
        # Some runners exit with the number of failures.
        (run.status, before.status) == (failures, before.counts["failed"])
    ):
        trial.notes.append(
            f"The command exits with status {run.status}, and fails on the target too: "
            "a step of it that reports no tests could fail unseen."
        )
        return
    else:
        message = (
            f"No test newly fails, but the status on the target is {before.status}, and here "
            f"{run.ending}"
        )
    raise QaRejectedError(f"`{run.command}` failed", Finding(message))
