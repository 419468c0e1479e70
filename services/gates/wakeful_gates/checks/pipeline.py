"""Runs the gates on a commit, and tests commits again when they are merged together."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import partial

from msgspec.structs import replace

from wakeful.domain.gate_results import Finding, Flag, GateResult, storable_copy
from wakeful.domain.model import CoderReport, Sha, Snapshot, TaskSpec
from wakeful.sandbox import Sandbox
from wakeful.sandbox.network.rules import explain_refusals
from wakeful_gates.checks import baselines, commit_rules, reuse, secops, suite_runs
from wakeful_gates.checks.context import CheckContext, GateFault
from wakeful_gates.checks.diff import Diff, read_diff
from wakeful_gates.checks.qa.gate import run_qa
from wakeful_gates.checks.qa.matching import with_ids_of
from wakeful_gates.checks.reviewer import run_review
from wakeful_gates.checks.run_with_reports import RunPlan
from wakeful_gates.checks.secrets import Secret, find_secrets, redact_secrets
from wakeful_gates.checks.side_tasks import running_beside

_SCANNING = "Running the security scan"
_REUSED = "QA passed the same files within the last hour, so that result stands."
_MAX_FINDINGS = 20
_MAX_WARNINGS_OF_A_KIND = 10


async def run_gates(
    context: CheckContext, spec: TaskSpec, base: Sha, commit: Sha, report: CoderReport | None = None
) -> list[GateResult]:
    """Run QA and SecOps side by side, and then the reviewer if both pass the commit.

    Returns the result of each gate that ran. Raises GateFault if a gate itself fails. With the
    coder's `report`, the message of the task's commit is checked too.
    """
    diff = await read_diff(context.mirror, base, commit)
    # Find the secrets before any test runs, because a failing test may print one.
    secrets = await asyncio.to_thread(find_secrets, diff)
    drafts = await commit_rules.draft_messages(spec, report) if report else []
    secrets += await commit_rules.find_message_secrets(drafts[0]) if drafts else []
    said = report or CoderReport()
    with _redacting_context(context, secrets) as context:
        scan = partial(secops.run_secops, context, diff, secrets, "".join(drafts[:1]))
        async with running_beside(_as_step(context, _SCANNING, scan)) as scanning:
            qa = await _run_or_reuse_qa(context, spec, diff, secrets)
            if report and not secrets:
                with context.step("Checking the commit message"):
                    qa = await commit_rules.check_message(context, spec, drafts, qa)
            results = [replace(qa, warnings=(*_doubt_report(said), *qa.warnings))]
            # A change that is rejected anyway goes back to the coder even if a scanner fails.
            with nullcontext() if qa.passed else suppress(GateFault):
                results.append(await scanning)
        steps = tuple(step for step in context.steps if step.name != _SCANNING)
        notes = (*results[0].notes, *_describe_refusals(context, said))
        results[0] = replace(results[0], steps=steps, notes=notes)
        if all(result.passed for result in results) and context.settings.review != "off":
            review = partial(run_review, context, spec, diff, results, said.summary)
            results.append(await _as_step(context, "Asking the reviewer", review))
    return [_redact_and_limit(result, secrets) for result in results]


async def _as_step(
    context: CheckContext, name: str, gate: Callable[[], Awaitable[GateResult]]
) -> GateResult:
    with context.step(name) as step:
        return replace(await gate(), steps=(step,))


async def _run_or_reuse_qa(
    context: CheckContext, spec: TaskSpec, diff: Diff, secrets: Sequence[Secret]
) -> GateResult:
    """Run QA, unless it has just passed the same change, as when a coder only answers a warning."""
    trees = [await context.mirror.tree(commit) for commit in (diff.base, diff.commit)]
    toolchain = replace(context.toolchain, commit=None)
    key = reuse.make_key("qa", trees, spec, context.settings, toolchain)
    if earlier := await reuse.recall(context, key, GateResult):
        context.log(f"{_REUSED}\n")
        return replace(earlier, notes=(_REUSED, *earlier.notes))
    result = await run_qa(context, spec, diff, check_integrity=True)
    if result.passed and not secrets:
        await reuse.remember(context, key, storable_copy(result))
    return result


async def retest(
    context: CheckContext, spec: TaskSpec | None, base: Sha, commit: Sha
) -> GateResult:
    """Run only QA, on a commit made of changes that have each passed the gates already."""
    diff = await read_diff(context.mirror, base, commit)
    return _redact_and_limit(await run_qa(context, spec, diff), [])


async def retest_together(
    context: CheckContext, specs: Sequence[TaskSpec], base: Sha, commit: Sha
) -> GateResult:
    """Run the tests once for a batch of tasks, and then every task's check.

    In a task's own review, its check ran straight after the tests. In a batch only the first check
    does, and a later one could depend on what the tests built or on what another check left behind.
    So each later check runs twice: in the tested checkout, and in a fresh one without the tests.
    If either run fails, a full run of the tests and that check decides.
    """
    first, *others = {spec.check: spec for spec in specs if spec.check}.values() or specs[:1]
    failed_once: list[TaskSpec] = []

    async def run_other_checks(sandbox: Sandbox) -> None:
        for spec in others:
            with context.step(f"Running the check of {spec.key}"):
                run = await suite_runs.run_command(context, sandbox, RunPlan(spec.check or ""))
            if run.status != 0:
                failed_once.append(spec)

    diff = await read_diff(context.mirror, base, commit)
    result = await run_qa(context, first, diff, afterwards=run_other_checks if others else None)
    without_tests = replace(context, toolchain=replace(context.toolchain, test=None))
    for spec in others:
        if not result.passed:
            break
        if spec in failed_once or not (await run_qa(without_tests, spec, diff)).passed:
            result = await run_qa(context, spec, diff)
    return _redact_and_limit(result, [])


async def new_passes_survive(
    context: CheckContext, works: Sequence[Snapshot], base: Sha, commit: Sha
) -> bool:
    """Return whether each test that one of `works` added or fixed still passes in `commit`.

    `commit` holds all the changes together. QA compares it only with `base`, so if one change
    undid another's gain, the test would be excused as an old failure, or as new and skipped.
    """
    if not (test := context.toolchain.test):
        return True
    plan = await suite_runs.load_plan(context, base, test)
    together = await baselines.get_baseline(context, plan, commit)
    for work in works:
        plan = await suite_runs.load_plan(context, work.base, test)
        before = await baselines.get_baseline(context, plan, work.base)
        after = await baselines.get_baseline(context, plan, work.commit)
        if after.passed_ids - before.passed_ids - with_ids_of(after.tests, together).passed_ids:
            return False
    return True


@contextmanager
def _redacting_context(context: CheckContext, secrets: Sequence[Secret]) -> Iterator[CheckContext]:
    """Yield a context whose log hides the secrets, and hide them in any GateFault too.

    The log is passed on in whole lines, because a secret could arrive in two pieces.
    """
    pending = ""

    def log(text: str) -> None:
        nonlocal pending
        whole, end, pending = (pending + text).rpartition("\n")
        if len(pending) > 64 * 1024:
            whole, end, pending = whole + end + pending, "", ""
        context.log(redact_secrets(whole + end, secrets))

    try:
        yield replace(context, log=log) if secrets else context
    except GateFault as fault:
        fault.args = (redact_secrets(str(fault), secrets),)
        raise
    finally:
        if pending:
            context.log(redact_secrets(pending, secrets))


def _describe_refusals(context: CheckContext, report: CoderReport) -> Iterator[str]:
    for who, hosts in (("The coder", report.refused_hosts), ("The checks", context.refused_hosts)):
        if hosts:
            yield explain_refusals(hosts, who)


def _doubt_report(report: CoderReport) -> Iterator[Flag]:
    if report.undone_work:
        yield Flag("undone-work", f"{report.undone_work} The task does not ask for that.")
    if error := report.result_file_error:
        advice = "It may hold a question, or say that the work is unfinished."
        yield Flag("unreadable-result", f"The coder's result file cannot be read: {error} {advice}")


def _redact_and_limit(result: GateResult, secrets: Sequence[Secret]) -> GateResult:
    """Return the result with its secrets hidden and its long lists cut short."""

    def tidy(findings: Sequence[Finding]) -> tuple[Finding, ...]:
        kept = findings[:_MAX_FINDINGS]
        hidden = [replace(each, message=redact_secrets(each.message, secrets)) for each in kept]
        more = len(findings) - len(kept)
        return (*hidden, *([Finding(f"And {more:,} more.")] if more else []))

    warnings: list[Flag] = []
    for kind in dict.fromkeys(flag.kind for flag in result.warnings):
        details = [flag.detail for flag in result.warnings if flag.kind == kind]
        if (more := len(details) - _MAX_WARNINGS_OF_A_KIND) > 0:
            details[_MAX_WARNINGS_OF_A_KIND:] = [f"And {more:,} more."]
        warnings += [Flag(kind, redact_secrets(detail, secrets)) for detail in details]
    return replace(
        result,
        findings=tidy(result.findings),
        warnings=tuple(warnings),
        holds=tidy(result.holds),
        notes=tuple(redact_secrets(note, secrets) for note in result.notes),
    )
