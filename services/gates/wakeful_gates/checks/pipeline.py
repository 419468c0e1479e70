"""Puts a commit through the gates, in order."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from wakeful.domain.gate_results import Finding, GateResult
from wakeful.domain.model import Brief, Sha, Work
from wakeful.sandbox import Box
from wakeful_gates.checks import secops, suite_runs
from wakeful_gates.checks.context import Bench, GateFault
from wakeful_gates.checks.diff import read_change
from wakeful_gates.checks.qa import qa
from wakeful_gates.checks.report_capture import Plan
from wakeful_gates.checks.report_parsers import having
from wakeful_gates.checks.reviewer import review
from wakeful_gates.checks.secrets import Secret, find_secrets, hide

_MOST_FINDINGS = 20


async def judge(bench: Bench, brief: Brief, base: Sha, commit: Sha) -> list[GateResult]:
    """QA, SecOps, then the reviewer, up to the first that fails. May raise GateFault."""
    change = await read_change(bench.mirror, base, commit)
    # Known before any test runs, because a failing test may print one.
    secrets = await asyncio.to_thread(find_secrets, change)
    with _discreet(bench, secrets) as bench:
        results = [await qa(bench, brief, change, integrity=True)]
        if results[-1].passed:
            results.append(await secops.secops(bench, change, secrets))
        if results[-1].passed and bench.settings.review != "off":
            results.append(await review(bench, brief, change, results))
    return [_presentable(result, secrets) for result in results]


async def retest(bench: Bench, brief: Brief | None, base: Sha, commit: Sha) -> GateResult:
    """QA alone, for a tree that is made of changes which were each judged."""
    change = await read_change(bench.mirror, base, commit)
    return _presentable(await qa(bench, brief, change, integrity=False), [])


async def retest_together(
    bench: Bench, briefs: Sequence[Brief], base: Sha, commit: Sha
) -> GateResult:
    """The tests once, and every task's check.

    In its review a check ran after the tests, and after no other check. So each later one runs both
    in the tested checkout and in a fresh one, and unless both pass, after tests of its own.
    """
    first, *others = {brief.check: brief for brief in briefs if brief.check}.values() or briefs[:1]
    doubtful: list[Brief] = []

    async def try_others(box: Box) -> None:
        for brief in others:
            if (await suite_runs.run_command(bench, box, Plan(brief.check or ""))).status != 0:
                doubtful.append(brief)

    change = await read_change(bench.mirror, base, commit)
    result = await qa(bench, first, change, integrity=False, afterwards=try_others)
    without_tests = replace(bench, toolchain=replace(bench.toolchain, test=None))
    for brief in others:
        if result.passed and (
            brief in doubtful
            or not (await qa(without_tests, brief, change, integrity=False)).passed
        ):
            result = await qa(bench, brief, change, integrity=False)
    return _presentable(result, [])


async def keeps_gains(bench: Bench, works: Sequence[Work], base: Sha, commit: Sha) -> bool:
    """Whether each test that one of these changes added or mended passes with them all.

    Against `base` alone, such a test would count as an old failure, or as new and skipped.
    """
    if not (test := bench.toolchain.test):
        return True

    async def passing(since: Sha, *commits: Sha) -> list[set[str]]:
        plan = await suite_runs.plan_at(bench, since, test)
        found = [await suite_runs.baseline(bench, plan, each) for each in commits]
        return [{case.id for case in having("passed", run.tests)} for run in found]

    (together,) = await passing(base, commit)
    for work in works:
        before, after = await passing(work.base, work.base, work.commit)
        if after - before - together:
            return False
    return True


@contextmanager
def _discreet(bench: Bench, secrets: Sequence[Secret]) -> Iterator[Bench]:
    """A bench whose log and faults hide the secrets, even one that arrives in two pieces."""
    held = ""

    def log(text: str) -> None:
        nonlocal held
        whole, end, held = (held + text).rpartition("\n")
        if len(held) > 64 * 1024:
            whole, end, held = whole + end + held, "", ""
        bench.log(hide(whole + end, secrets))

    try:
        yield replace(bench, log=log) if secrets else bench
    except GateFault as fault:
        fault.args = (hide(str(fault), secrets),)
        raise
    finally:
        if held:
            bench.log(hide(held, secrets))


def _presentable(result: GateResult, secrets: Sequence[Secret]) -> GateResult:
    findings = [
        replace(finding, message=hide(finding.message, secrets))
        for finding in result.findings[:_MOST_FINDINGS]
    ]
    if (more := len(result.findings) - _MOST_FINDINGS) > 0:
        findings.append(Finding(f"And {more:,} more."))
    notes = tuple(hide(note, secrets) for note in result.notes)
    return replace(result, findings=tuple(findings), notes=notes)
