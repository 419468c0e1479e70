"""Puts a commit through the gates, in order."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from msgspec import Struct
from msgspec.structs import replace

from wakeful.evidence import Finding, GateResult
from wakeful.model import Brief, Sha, Work
from wakeful_gates.checks import roles, runs, scanners, secops
from wakeful_gates.checks.bench import Bench, GateFault
from wakeful_gates.checks.change import read_change
from wakeful_gates.checks.qa import qa, tally
from wakeful_gates.checks.reporting import plan_for
from wakeful_gates.checks.reports import having
from wakeful_gates.checks.reviewer import review, reviewer_problem
from wakeful_gates.checks.rules import some
from wakeful_gates.checks.secrets import Secret, find_secrets, hide

_MOST_FINDINGS = 20
_PYTEST_FOUND_NO_TESTS = 5


class BaseReport(Struct, frozen=True, kw_only=True):
    refusal: str | None = None
    """Why no coder should start, and what to do about it."""
    red: bool = False
    """The refusal is one that `allow_red_base` lifts."""
    summary: str = ""
    warnings: list[str] = []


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
    """The tests once, and every task's check. No check sees what another has left behind."""
    first, *others = {brief.check: brief for brief in briefs if brief.check}.values() or briefs[:1]
    result = await retest(bench, first, base, commit)
    without_tests = replace(bench, toolchain=replace(bench.toolchain, test=None))
    for brief in others:
        if result.passed:
            result = await retest(without_tests, brief, base, commit)
            if not result.passed and bench.toolchain.test:
                # In its review it ran after the tests, and it may need what they build.
                result = await retest(bench, brief, base, commit)
    return result


async def keeps_gains(bench: Bench, works: Sequence[Work], base: Sha, commit: Sha) -> bool:
    """Whether each test that one of these changes added or mended passes with them all.

    Against `base` alone, such a test would count as an old failure, or as new and skipped.
    """
    if not (test := bench.toolchain.test):
        return True

    async def passing(since: Sha, *commits: Sha) -> list[set[str]]:
        scripts = await roles.scripts_of(bench.mirror, since, test)
        plan = plan_for(test, scripts, bench.settings.junit)
        found = [await runs.baseline(bench, plan, each) for each in commits]
        return [{case.id for case in having("passed", run.tests)} for run in found]

    (together,) = await passing(base, commit)
    for work in works:
        before, after = await passing(work.base, work.base, work.commit)
        if after - before - together:
            return False
    return True


async def check_base(bench: Bench, commit: Sha) -> BaseReport:
    """Whether the gates can work on this commit, before anything is spent."""
    for command in secops.commands(bench).values():
        try:
            await scanners.sarif(bench, await bench.clean_checkout(commit), command, commit)
        except GateFault as fault:
            return BaseReport(refusal=str(fault))
    if bench.settings.review != "off" and (problem := await reviewer_problem(bench, commit)):
        return BaseReport(refusal=f"The reviewer cannot be used. {problem}")

    settings, test = bench.settings, bench.toolchain.test
    box = await bench.clean_checkout(commit)
    if failed := await runs.set_up(bench, box):
        advice = "Mend it, or give another command with --setup."
        return BaseReport(
            refusal=f"Setup fails on base. {advice} {failed.ending(settings.test_timeout)}"
        )
    if not test:
        return BaseReport(summary="Tests are turned off (test = none), so no work will be tested.")
    plan = plan_for(test, await roles.scripts_of(bench.mirror, commit, test), settings.junit)
    run = await runs.run_command(bench, box, plan)
    await runs.remember(bench, plan, commit, run)
    report = BaseReport(summary=tally(run))

    if run.status is not None and (failing := [case.id for case in having("failed", run.tests)]):
        warning = f"Tests already fail on base, and no task is held to them: {some(failing)}"
        return replace(report, warnings=[warning])
    if run.tests == {} and run.status in (0, _PYTEST_FOUND_NO_TESTS):
        return replace(report, warnings=["Base has no tests, so the first task must add some."])
    if run.status != 0:
        refusal = f"The tests already fail on base. {run.ending(settings.test_timeout)}"
        return replace(report, refusal=refusal, red=True)
    if run.tests is None and settings.junit:
        refusal = (
            f'`{test}` wrote no readable JUnit report to "{settings.junit}". Set junit to the '
            "report's path from the repository's root."
        )
        return replace(report, refusal=refusal)
    return report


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
