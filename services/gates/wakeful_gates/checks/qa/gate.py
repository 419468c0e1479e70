"""The steps of QA, in order. The first that rejects the change ends it."""

import asyncio
from collections.abc import Awaitable, Callable

from wakeful.domain.gate_results import Finding, GateResult
from wakeful.domain.model import TaskSpec
from wakeful.sandbox import Sandbox
from wakeful_gates.checks import file_kinds, suite_runs
from wakeful_gates.checks.context import CheckContext
from wakeful_gates.checks.diff import Diff
from wakeful_gates.checks.qa import diff_rules
from wakeful_gates.checks.qa.context import QaContext, QaRejectedError, reject_if_any
from wakeful_gates.checks.qa.experiments import Experiments
from wakeful_gates.checks.qa.ignored_files import find_ignored_file
from wakeful_gates.checks.qa.regressions import run_suite
from wakeful_gates.checks.qa.test_parsers import may_hold_tests
from wakeful_gates.checks.report_capture import RunPlan, make_plan
from wakeful_gates.checks.report_parsers import with_outcome

CheckoutHook = Callable[[Sandbox], Awaitable[None]]


async def run_qa(
    context: CheckContext,
    spec: TaskSpec | None,
    diff: Diff,
    *,
    check_integrity: bool,
    afterwards: CheckoutHook | None = None,
) -> GateResult:
    """`afterwards` gets the checkout in which the tests and the check have passed."""
    may_remove_tests = spec is not None and "test-removal" in spec.allow
    qa = QaContext(
        context=context,
        diff=diff,
        check_integrity=check_integrity,
        may_remove_tests=may_remove_tests,
    )
    findings: tuple[Finding, ...] = ()
    try:
        summary = await _run_steps(qa, spec.check if spec else None, afterwards)
    except QaRejectedError as rejection:
        summary, findings = rejection.summary, rejection.findings
    return GateResult(
        gate="qa",
        passed=not findings,
        summary=summary,
        findings=findings,
        notes=tuple(qa.notes),
        figures=qa.figures,
    )


async def _run_steps(qa: QaContext, check: str | None, afterwards: CheckoutHook | None) -> str:
    context, diff, test = qa.context, qa.diff, qa.context.toolchain.test
    scripts = await file_kinds.find_scripts(context.mirror, diff.base, test)
    check_scripts = await file_kinds.find_scripts(context.mirror, diff.base, check)
    if qa.check_integrity:
        if not diff.files and not check:
            message = "The change is empty: no file differs from the target. Ignored files do not "
            raise QaRejectedError("Empty change", Finding(f"{message}count."))
        await asyncio.to_thread(_apply_rules, qa, {*scripts, *check_scripts})
    if not test:
        qa.notes.append("No tests ran: the `test` setting is none.")
        if not check:
            return "No tests ran"

    sandbox = await context.clean_checkout(diff.commit)
    await _run_setup(qa, sandbox)
    summaries = []
    if test:
        plan = make_plan(test, scripts, context.settings.junit)
        run = await run_suite(qa, sandbox, plan, Experiments(context, plan, diff, scripts))
        summaries.append(run.summary)
    if check:
        await _run_check(qa, sandbox, check, check_scripts)
        summaries.append(f"the check `{check}` passed")
    if test:
        await suite_runs.store_baseline(context, plan, diff.commit, run)
    if afterwards:
        await afterwards(sandbox)
    return "; ".join(summaries)


def _apply_rules(qa: QaContext, scripts: set[str]) -> None:
    diff, settings = qa.diff, qa.context.settings
    for kind, paths in diff_rules.classify_edits(diff, scripts).items():
        qa.note(f"Edits {kind}", paths)
    reject_if_any(
        "The change holds what no task may commit", diff_rules.find_forbidden_edits(diff, settings)
    )
    reject_if_any(
        "The change alters how tests are run", diff_rules.find_hidden_failures(diff, scripts)
    )


async def _run_setup(qa: QaContext, sandbox: Sandbox) -> None:
    context = qa.context
    if failed := await suite_runs.run_setup(context, sandbox):
        target = await context.clean_checkout(qa.diff.base)
        if also := await suite_runs.run_setup(context, target, quiet=True):
            raise suite_runs.setup_fault(also)
        message = f"Setup works on the target and not here. {failed.details}"
        raise QaRejectedError("Setup failed", Finding(message))


async def _run_check(
    qa: QaContext, sandbox: Sandbox, command: str, scripts: dict[str, str]
) -> None:
    context, diff, plan = qa.context, qa.diff, RunPlan(command)
    run = await suite_runs.run_command(context, sandbox, plan)
    if run.status != 0:
        message = f"The task's check must pass. {run.details}"
        raise QaRejectedError(
            "The check failed", Finding(message), *await find_ignored_file(sandbox, run.output)
        )
    if run.tests and not with_outcome("passed", run.tests):
        message = f"The task's check exits with 0, but none of its tests passed: {run.summary}"
        raise QaRejectedError("The check failed", Finding(message))
    # A task may well be to add the very target or script that its check names.
    edited = [
        file.path
        for file in diff.files
        if file.path in scripts and not file_kinds.is_dependency_file(file.path)
        if not file_kinds.is_test_config(file.path) and not may_hold_tests(file.path)
    ]
    if edited and qa.check_integrity and not qa.may_remove_tests:
        mixed = await context.mixed_checkout(diff.commit, diff.base, edited)
        if (old := await suite_runs.run_tests(context, mixed, plan, quiet=True)).failed:
            message = "The check passes only because its script was rewritten. As it was, "
            raise QaRejectedError("The check failed", Finding(message + old.details, edited[0]))
