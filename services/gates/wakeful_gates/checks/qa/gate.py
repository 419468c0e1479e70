"""Runs the steps of QA in order, until one of them rejects the change."""

import asyncio
from collections.abc import Awaitable, Callable

from msgspec.structs import replace

from wakeful.domain.gate_results import Finding, GateResult
from wakeful.domain.model import TaskSpec
from wakeful.sandbox import Sandbox
from wakeful_gates.checks import baselines, file_kinds, suite_runs
from wakeful_gates.checks.context import CheckContext, GateFault
from wakeful_gates.checks.diff import Diff
from wakeful_gates.checks.lint import has_checks_for, run_lint
from wakeful_gates.checks.qa import diff_rules
from wakeful_gates.checks.qa.code_warnings import measure_coverage, warn_about_diff
from wakeful_gates.checks.qa.context import QaContext, QaRejectedError, reject_if_any
from wakeful_gates.checks.qa.experiments import Experiments
from wakeful_gates.checks.qa.ignored_files import find_ignored_file
from wakeful_gates.checks.qa.regressions import run_suite
from wakeful_gates.checks.qa.test_parsers import may_hold_tests
from wakeful_gates.checks.run_with_reports import RunPlan, make_plan
from wakeful_gates.checks.side_tasks import running_beside
from wakeful_gates.checks.suite_runs import CommandRun

CheckoutHook = Callable[[Sandbox], Awaitable[None]]
_CHECK_FAILED = "The task's check failed"


async def run_qa(
    context: CheckContext,
    spec: TaskSpec | None,
    diff: Diff,
    check_integrity: bool = False,
    afterwards: CheckoutHook | None = None,
) -> GateResult:
    """Run the QA gate on a change. Raises GateFault if the target itself cannot be set up.

    With `check_integrity`, also look for forbidden edits and for ways of cheating the tests.
    `afterwards` is called with the checkout in which the tests and the task's check have passed.
    """
    qa = QaContext(context, diff, check_integrity, spec)
    findings: tuple[Finding, ...] = ()
    try:
        summary = await _run_steps(qa, spec, afterwards)
    except QaRejectedError as rejection:
        summary, findings = rejection.summary, rejection.findings
    if qa.lint_errors:
        summary = f"{summary}, and there are" if findings else "The change has"
        summary += " new lint or type errors"
        findings += tuple(qa.lint_errors)
    return GateResult(
        gate="qa",
        passed=not findings,
        summary=summary,
        findings=findings,
        warnings=tuple(qa.warnings),
        holds=tuple(qa.holds),
        notes=tuple(qa.notes),
        figures=qa.figures,
        uncovered=qa.uncovered,
        steps=tuple(context.steps),
    )


async def _run_steps(qa: QaContext, spec: TaskSpec | None, afterwards: CheckoutHook | None) -> str:
    """Return the summary of a change that passes, or raise QaRejectedError."""
    context, diff, test = qa.context, qa.diff, qa.context.toolchain.test
    check = spec.check if spec else None
    folder = context.toolchain.folder
    scripts = await file_kinds.find_scripts(context.mirror, diff.base, test, folder)
    check_scripts = await file_kinds.find_scripts(context.mirror, diff.base, check, folder)
    if qa.check_integrity:
        if not diff.files and not (spec and spec.may_change_nothing):
            message = "No file differs from the target. Files that git ignores do not count."
            raise QaRejectedError("Empty change", Finding(f"The change is empty. {message}"))
        await asyncio.to_thread(_apply_rules, qa, {*scripts, *check_scripts})
    code_changes = await warn_about_diff(qa, spec)
    if not test:
        qa.notes.append("No tests ran: the `test` setting is none.")
        if not check and not has_checks_for(context, diff):
            return "No tests ran"

    # A lint tool may write files, so it needs a checkout of its own to run beside the tests.
    lints_beside = bool(test) and _has_slow_lint(qa) and context.has_spare_core()
    async with running_beside(_lint_in_new_checkout(qa, lints_beside)) as linting:
        sandbox = await _set_up(qa)
        if not lints_beside:
            await _lint(qa, sandbox)
        try:
            summaries = []
            async with measure_coverage(qa, sandbox, code_changes):
                if test:
                    plan = make_plan(test, scripts, context.settings.junit)
                    # Coverage and checks need the tests to have run in this very checkout.
                    may_reuse = not (qa.check_integrity or check or afterwards)
                    recalled = await _recall_pass(qa, plan) if may_reuse else None
                    experiments = Experiments(context, plan, diff, scripts)
                    run = await run_suite(qa, sandbox, experiments, recalled)
                    summaries.append(run.summary)
                if check:
                    await _run_check(qa, sandbox, check, set(check_scripts))
                    summaries.append(f"the check `{check}` passed")
        except QaRejectedError:
            await linting  # One round can then fix both.
            raise
        await linting
    if test:
        await baselines.store_baseline(context, plan, diff.commit, run)
    if afterwards:
        await afterwards(sandbox)
    return "; ".join(summaries) or "No tests ran"


async def _recall_pass(qa: QaContext, plan: RunPlan) -> CommandRun | None:
    if run := await baselines.recall_pass(qa.context, plan, qa.diff.commit):
        note = "The tests were not run again: they passed on the same files within the last hour."
        qa.context.log(f"{note}\n")
        qa.notes.append(note)
    return run


def _has_slow_lint(qa: QaContext) -> bool:
    """Return whether a check of the project's own applies. The built-in one takes no time."""
    toolchain = qa.context.toolchain
    own = tuple(tool for tool in toolchain.lint if tool.origin != "built in")
    return has_checks_for(replace(qa.context, toolchain=replace(toolchain, lint=own)), qa.diff)


async def _lint_in_new_checkout(qa: QaContext, is_wanted: bool) -> None:
    if is_wanted:
        quiet = suite_runs.without_log(qa.context)
        sandbox = await suite_runs.set_up_checkout(quiet, qa.diff.commit)
        if isinstance(sandbox, CommandRun):
            raise GateFault(f"Setup worked once and then failed: {sandbox.details}")
        await _lint(qa, sandbox)
        quiet.give_back(sandbox)


async def _lint(qa: QaContext, sandbox: Sandbox) -> None:
    """Run the lint and type checks. Their output is logged whole, so as not to mix with others."""
    context, printed = qa.context, list[str]()
    if not context.toolchain.lint:
        return
    with context.step("Running lint and type checks"):
        buffered = replace(context, log=printed.append)
        try:
            lint = await run_lint(
                buffered, sandbox, qa.diff, qa.spec, is_merge=not qa.check_integrity
            )
        finally:
            context.log("".join(printed))
    qa.lint_errors.extend(lint.findings)
    qa.warnings.extend(lint.warnings)
    qa.notes.extend(lint.notes)


def _apply_rules(qa: QaContext, scripts: set[str]) -> None:
    for kind, paths in diff_rules.classify_edits(qa.diff, scripts).items():
        qa.note(f"Edits {kind}", paths)
    summary = "The change edits a protected file, commits a test report or has a conflict marker"
    reject_if_any(summary, diff_rules.find_forbidden_edits(qa.diff, qa.context.settings))
    summary = "The change alters how tests are run"
    reject_if_any(summary, diff_rules.find_hidden_failures(qa.diff, scripts))


async def _set_up(qa: QaContext) -> Sandbox:
    """Return a checkout that is set up. The change is blamed only if setup works on the target."""
    result = await suite_runs.set_up_checkout(qa.context, qa.diff.commit)
    if not isinstance(result, CommandRun):
        return result
    target = await qa.context.clean_checkout(qa.diff.base)
    if on_target := await suite_runs.run_setup(suite_runs.without_log(qa.context), target):
        raise GateFault(f"Setup fails on the target: {on_target.details}")
    message = f"Setup works on the target, but fails with this change. {result.details}"
    raise QaRejectedError("Setup failed", Finding(message))


async def _run_check(qa: QaContext, sandbox: Sandbox, command: str, scripts: set[str]) -> None:
    """Run the task's check. If the change edits its scripts, it is held unless the old ones pass.

    Manifests, Makefiles and test files are exempt, because the task may be to add the very script,
    make target or test that its check names.
    """
    context, diff, plan = qa.context, qa.diff, RunPlan(command)
    with context.step("Running the task's check"):
        run = await suite_runs.run_command(context, sandbox, plan)
    if run.status != 0:
        # The check may need what the tests build.
        test = context.toolchain.test
        tests = await suite_runs.load_plan(context, diff.base, test) if test else None
        run = await suite_runs.repeat_alone(context, plan, run, diff.commit, after=tests)
        if run.status == 0:
            qa.note_flaky([f"`{command}`"])
    if run.status != 0:
        finding = Finding(f"The task's check must pass. {run.details}")
        raise QaRejectedError(_CHECK_FAILED, finding, *await find_ignored_file(sandbox, run.output))
    if run.tests and not run.passed_ids:
        message = f"The task's check exits with 0, but none of its tests passed: {run.summary}"
        raise QaRejectedError(_CHECK_FAILED, Finding(message))
    edited = [
        file.path
        for file in diff.files
        if file.path in scripts and not file_kinds.is_dependency_file(file.path)
        if not file_kinds.is_test_config(file.path) and not may_hold_tests(file.path)
    ]
    if edited and qa.check_integrity and not qa.may_remove_tests:
        mixed = await context.mixed_checkout(diff.commit, diff.base, edited)
        with context.step("Running the task's check with its old script"):
            old = await suite_runs.run_quietly(context, mixed, plan)
        if old.failed:
            message = "The check passes only because its script was edited. With the old script, "
            qa.holds.append(Finding(message + old.details, edited[0]))
