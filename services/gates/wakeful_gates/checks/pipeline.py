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
from wakeful_gates.checks.qa import qa
from wakeful_gates.checks.report_capture import RunPlan
from wakeful_gates.checks.report_parsers import having
from wakeful_gates.checks.reviewer import review
from wakeful_gates.checks.secrets import Secret, find_secrets, hide

_MOST_FINDINGS = 20


async def judge(context: CheckContext, spec: TaskSpec, base: Sha, commit: Sha) -> list[GateResult]:
    """QA, SecOps, then the reviewer, up to the first that fails. May raise GateFault."""
    change = await read_diff(context.mirror, base, commit)
    # Known before any test runs, because a failing test may print one.
    secrets = await asyncio.to_thread(find_secrets, change)
    with _discreet(context, secrets) as context:
        results = [await qa(context, spec, change, integrity=True)]
        if results[-1].passed:
            results.append(await secops.secops(context, change, secrets))
        if results[-1].passed and context.settings.review != "off":
            results.append(await review(context, spec, change, results))
    return [_presentable(result, secrets) for result in results]


async def retest(
    context: CheckContext, spec: TaskSpec | None, base: Sha, commit: Sha
) -> GateResult:
    """QA alone, for a tree that is made of changes which were each judged."""
    change = await read_diff(context.mirror, base, commit)
    return _presentable(await qa(context, spec, change, integrity=False), [])


async def retest_together(
    context: CheckContext, specs: Sequence[TaskSpec], base: Sha, commit: Sha
) -> GateResult:
    """The tests once, and every task's check.

    In its review a check ran after the tests, and after no other check. So each later one runs both
    in the tested checkout and in a fresh one, and unless both pass, after tests of its own.
    """
    first, *others = {spec.check: spec for spec in specs if spec.check}.values() or specs[:1]
    doubtful: list[TaskSpec] = []

    async def try_others(sandbox: Sandbox) -> None:
        for spec in others:
            if (
                await suite_runs.run_command(context, sandbox, RunPlan(spec.check or ""))
            ).status != 0:
                doubtful.append(spec)

    change = await read_diff(context.mirror, base, commit)
    result = await qa(context, first, change, integrity=False, afterwards=try_others)
    without_tests = replace(context, toolchain=replace(context.toolchain, test=None))
    for spec in others:
        if result.passed and (
            spec in doubtful or not (await qa(without_tests, spec, change, integrity=False)).passed
        ):
            result = await qa(context, spec, change, integrity=False)
    return _presentable(result, [])


async def keeps_gains(
    context: CheckContext, works: Sequence[Snapshot], base: Sha, commit: Sha
) -> bool:
    """Whether each test that one of these changes added or mended passes with them all.

    Against `base` alone, such a test would count as an old failure, or as new and skipped.
    """
    if not (test := context.toolchain.test):
        return True

    async def passing(since: Sha, *commits: Sha) -> list[set[str]]:
        plan = await suite_runs.plan_at(context, since, test)
        found = [await suite_runs.baseline(context, plan, each) for each in commits]
        return [{case.id for case in having("passed", run.tests)} for run in found]

    (together,) = await passing(base, commit)
    for work in works:
        before, after = await passing(work.base, work.base, work.commit)
        if after - before - together:
            return False
    return True


@contextmanager
def _discreet(context: CheckContext, secrets: Sequence[Secret]) -> Iterator[CheckContext]:
    """A bench whose log and faults hide the secrets, even one that arrives in two pieces."""
    held = ""

    def log(text: str) -> None:
        nonlocal held
        whole, end, held = (held + text).rpartition("\n")
        if len(held) > 64 * 1024:
            whole, end, held = whole + end + held, "", ""
        context.log(hide(whole + end, secrets))

    try:
        yield replace(context, log=log) if secrets else context
    except GateFault as fault:
        fault.args = (hide(str(fault), secrets),)
        raise
    finally:
        if held:
            context.log(hide(held, secrets))


def _presentable(result: GateResult, secrets: Sequence[Secret]) -> GateResult:
    findings = [
        replace(finding, message=hide(finding.message, secrets))
        for finding in result.findings[:_MOST_FINDINGS]
    ]
    if (more := len(result.findings) - _MOST_FINDINGS) > 0:
        findings.append(Finding(f"And {more:,} more."))
    notes = tuple(hide(note, secrets) for note in result.notes)
    return replace(result, findings=tuple(findings), notes=notes)
