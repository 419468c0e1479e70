"""The steps of QA, in order. The first that rejects the change ends it."""

import asyncio
from collections.abc import Awaitable, Callable

from wakeful.domain.gate_results import Finding, GateResult
from wakeful.domain.model import TaskSpec
from wakeful.sandbox import Sandbox
from wakeful_gates.checks import file_kinds, suite_runs
from wakeful_gates.checks.context import CheckContext
from wakeful_gates.checks.diff import Diff
from wakeful_gates.checks.qa import rules
from wakeful_gates.checks.qa.context import QaContext, QaRejectedError, reject_for
from wakeful_gates.checks.qa.experiments import Experiments
from wakeful_gates.checks.qa.ignored_files import ignored_file
from wakeful_gates.checks.qa.suite import run_suite
from wakeful_gates.checks.qa.test_parsers import may_hold_tests
from wakeful_gates.checks.report_capture import RunPlan, plan_for
from wakeful_gates.checks.report_parsers import having

Visit = Callable[[Sandbox], Awaitable[None]]


async def qa(
    context: CheckContext,
    spec: TaskSpec | None,
    change: Diff,
    *,
    integrity: bool,
    afterwards: Visit | None = None,
) -> GateResult:
    """`afterwards` gets the checkout in which the tests and the check have passed."""
    may_remove = spec is not None and "test-removal" in spec.allow
    trial = QaContext(context=context, change=change, integrity=integrity, may_remove=may_remove)
    findings: tuple[Finding, ...] = ()
    try:
        summary = await _hold(trial, spec.check if spec else None, afterwards)
    except QaRejectedError as rejection:
        summary, findings = rejection.summary, rejection.findings
    return GateResult(
        gate="qa",
        passed=not findings,
        summary=summary,
        findings=findings,
        notes=tuple(trial.notes),
        figures=trial.figures,
    )


async def _hold(trial: QaContext, check: str | None, afterwards: Visit | None) -> str:
    context, change, test = trial.context, trial.change, trial.context.toolchain.test
    scripts = await file_kinds.scripts_of(context.mirror, change.base, test)
    check_scripts = await file_kinds.scripts_of(context.mirror, change.base, check)
    if trial.integrity:
        if not change.files and not check:
            message = "The change is empty: no file differs from the target. Ignored files do not "
            raise QaRejectedError("Empty change", Finding(f"{message}count."))
        await asyncio.to_thread(_apply_rules, trial, {*scripts, *check_scripts})
    if not test:
        trial.notes.append("No tests ran: the `test` setting is none.")
        if not check:
            return "No tests ran"

    sandbox = await context.clean_checkout(change.commit)
    await _set_up(trial, sandbox)
    said = []
    if test:
        plan = plan_for(test, scripts, context.settings.junit)
        run = await run_suite(trial, sandbox, plan, Experiments(context, plan, change, scripts))
        said.append(run.tally)
    if check:
        await _run_check(trial, sandbox, check, check_scripts)
        said.append(f"the check `{check}` passed")
    if test:
        await suite_runs.remember(context, plan, change.commit, run)
    if afterwards:
        await afterwards(sandbox)
    return "; ".join(said)


def _apply_rules(trial: QaContext, scripts: set[str]) -> None:
    change, settings = trial.change, trial.context.settings
    for kind, paths in rules.listed_edits(change, scripts).items():
        trial.note(f"Edits {kind}", paths)
    reject_for("The change holds what no task may commit", rules.forbidden(change, settings))
    reject_for("The change alters how tests are run", rules.silenced(change, scripts))


async def _set_up(trial: QaContext, sandbox: Sandbox) -> None:
    context = trial.context
    if failed := await suite_runs.set_up(context, sandbox):
        target = await context.clean_checkout(trial.change.base)
        if also := await suite_runs.set_up(context, target, quiet=True):
            raise suite_runs.setup_fault(also)
        message = f"Setup works on the target and not here. {failed.ending}"
        raise QaRejectedError("Setup failed", Finding(message))


async def _run_check(
    trial: QaContext, sandbox: Sandbox, command: str, scripts: dict[str, str]
) -> None:
    context, change, plan = trial.context, trial.change, RunPlan(command)
    run = await suite_runs.run_command(context, sandbox, plan)
    if run.status != 0:
        message = f"The task's check must pass. {run.ending}"
        raise QaRejectedError(
            "The check failed", Finding(message), *await ignored_file(sandbox, run.output)
        )
    if run.tests and not having("passed", run.tests):
        message = f"The task's check exits with 0, but none of its tests passed: {run.tally}"
        raise QaRejectedError("The check failed", Finding(message))
    # A task may well be to add the very target or script that its check names.
    edited = [
        file.path
        for file in change.files
        if file.path in scripts and not file_kinds.is_dependencies(file.path)
        if not file_kinds.is_configuration(file.path) and not may_hold_tests(file.path)
    ]
    if edited and trial.integrity and not trial.may_remove:
        mixed = await context.mixed_checkout(change.commit, change.base, edited)
        if (old := await suite_runs.run_tests(context, mixed, plan, quiet=True)).failed:
            message = "The check passes only because its script was rewritten. As it was, "
            raise QaRejectedError("The check failed", Finding(message + old.ending, edited[0]))
