"""Puts a commit through the gates, in order."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from wakeful.domain.gate_results import Finding, GateResult
from wakeful.domain.model import Sha, Snapshot, TaskSpec
from wakeful.sandbox import Sandbox
from wakeful_gates.checks import secops, suite_runs
from wakeful_gates.checks.context import CheckContext, GateFault
from wakeful_gates.checks.diff import read_diff
from wakeful_gates.checks.qa import run_qa
from wakeful_gates.checks.report_capture import RunPlan
from wakeful_gates.checks.report_parsers import with_outcome
from wakeful_gates.checks.reviewer import run_review
from wakeful_gates.checks.secrets import Secret, find_secrets, redact_secrets

_MAX_FINDINGS = 20


async def judge(context: CheckContext, spec: TaskSpec, base: Sha, commit: Sha) -> list[GateResult]:
    """QA, SecOps, then the reviewer, up to the first that fails. May raise GateFault."""
    diff = await read_diff(context.mirror, base, commit)
    # Known before any test runs, because a failing test may print one.
    secrets = await asyncio.to_thread(find_secrets, diff)
    with _redacting_context(context, secrets) as context:
        results = [await run_qa(context, spec, diff, check_integrity=True)]
        if results[-1].passed:
            results.append(await secops.run_secops(context, diff, secrets))
        if results[-1].passed and context.settings.review != "off":
            results.append(await run_review(context, spec, diff, results))
    return [_redact_and_limit(result, secrets) for result in results]


async def retest(
    context: CheckContext, spec: TaskSpec | None, base: Sha, commit: Sha
) -> GateResult:
    """QA alone, for a tree that is made of changes which were each judged."""
    diff = await read_diff(context.mirror, base, commit)
    return _redact_and_limit(await run_qa(context, spec, diff, check_integrity=False), [])


async def retest_together(
    context: CheckContext, specs: Sequence[TaskSpec], base: Sha, commit: Sha
) -> GateResult:
    """The tests once, and every task's check.

    In its review a check ran after the tests, and after no other check. So each later one runs both
    in the tested checkout and in a fresh one, and unless both pass, after tests of its own.
    """
    first, *others = {spec.check: spec for spec in specs if spec.check}.values() or specs[:1]
    failed_after_others: list[TaskSpec] = []

    async def run_other_checks(sandbox: Sandbox) -> None:
        for spec in others:
            if (
                await suite_runs.run_command(context, sandbox, RunPlan(spec.check or ""))
            ).status != 0:
                failed_after_others.append(spec)

    diff = await read_diff(context.mirror, base, commit)
    result = await run_qa(context, first, diff, check_integrity=False, afterwards=run_other_checks)
    without_tests = replace(context, toolchain=replace(context.toolchain, test=None))
    for spec in others:
        if result.passed and (
            spec in failed_after_others
            or not (await run_qa(without_tests, spec, diff, check_integrity=False)).passed
        ):
            result = await run_qa(context, spec, diff, check_integrity=False)
    return _redact_and_limit(result, [])


async def keeps_gains(
    context: CheckContext, works: Sequence[Snapshot], base: Sha, commit: Sha
) -> bool:
    """Whether each test that one of these changes added or mended passes with them all.

    Against `base` alone, such a test would count as an old failure, or as new and skipped.
    """
    if not (test := context.toolchain.test):
        return True

    async def passing_ids(since: Sha, *commits: Sha) -> list[set[str]]:
        plan = await suite_runs.load_plan(context, since, test)
        found = [await suite_runs.get_baseline(context, plan, each) for each in commits]
        return [{case.id for case in with_outcome("passed", run.tests)} for run in found]

    (together,) = await passing_ids(base, commit)
    for work in works:
        before, after = await passing_ids(work.base, work.base, work.commit)
        if after - before - together:
            return False
    return True


@contextmanager
def _redacting_context(context: CheckContext, secrets: Sequence[Secret]) -> Iterator[CheckContext]:
    """A bench whose log and faults hide the secrets, even one that arrives in two pieces."""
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


def _redact_and_limit(result: GateResult, secrets: Sequence[Secret]) -> GateResult:
    findings = [
        replace(finding, message=redact_secrets(finding.message, secrets))
        for finding in result.findings[:_MAX_FINDINGS]
    ]
    if (more := len(result.findings) - _MAX_FINDINGS) > 0:
        findings.append(Finding(f"And {more:,} more."))
    notes = tuple(redact_secrets(note, secrets) for note in result.notes)
    return replace(result, findings=tuple(findings), notes=notes)
