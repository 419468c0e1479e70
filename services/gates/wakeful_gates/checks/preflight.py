"""Checks that the gates work on base before a run starts.

Otherwise coders would spend money on work that could never land.
"""

from msgspec import Struct
from msgspec.structs import replace

from wakeful.domain.model import Sha
from wakeful.foundation.text import listed
from wakeful.git.fidelity import find_repository_problems
from wakeful.sandbox import Sandbox
from wakeful_gates.checks import scanners, suite_runs
from wakeful_gates.checks.context import CheckContext, GateFault
from wakeful_gates.checks.lint import try_on_base
from wakeful_gates.checks.reviewer import find_reviewer_problem

_PYTEST_FOUND_NO_TESTS = 5


class BaseReport(Struct, frozen=True, kw_only=True):
    """What `check_base` found."""

    refusal: str | None = None
    """Why no coder should start, and what to do about it. None if the run may start."""
    tests_fail: bool = False
    """True if the refusal is for failing tests, which `allow_red_base` overrides."""
    summary: str = ""
    lint_summary: str = ""
    warnings: list[str] = []


async def check_base(context: CheckContext, commit: Sha) -> BaseReport:
    """Try a checkout, the scanners, the reviewer, setup and the tests, without spending money."""
    problems = await find_repository_problems(context.mirror, commit, context.folder)
    if problems.refusal:
        return BaseReport(refusal=problems.refusal)
    report = await _try_gates(context, commit)
    return replace(report, warnings=[*problems.warnings, *report.warnings])


async def _try_gates(context: CheckContext, commit: Sha) -> BaseReport:
    settings = context.settings
    for command in scanners.configured_commands(settings).values():
        try:
            await scanners.run_sarif(context, await context.clean_checkout(commit), command, commit)
        except GateFault as fault:
            return BaseReport(refusal=str(fault))
    if settings.review != "off" and (problem := await find_reviewer_problem(context, commit)):
        return BaseReport(refusal=f"The reviewer cannot be used. {problem}")

    sandbox = await context.clean_checkout(commit)
    if failed := await suite_runs.run_setup(context, sandbox):
        advice = "Fix it, or give another command with --setup."
        return BaseReport(refusal=f"Setup fails on base. {advice} {failed.details}")
    lint = await try_on_base(context, sandbox, commit)
    if lint.refusal:
        return BaseReport(refusal=lint.refusal)
    report = await _try_tests(context, sandbox, commit)
    return replace(report, lint_summary=lint.summary, warnings=[*report.warnings, *lint.warnings])


async def _try_tests(context: CheckContext, sandbox: Sandbox, commit: Sha) -> BaseReport:
    settings, test = context.settings, context.toolchain.test
    if not test:
        return BaseReport(summary="Tests are turned off (test = none), so no work will be tested.")
    plan = await suite_runs.load_plan(context, commit, test)
    run = await suite_runs.run_command(context, sandbox, plan)
    try:
        afresh = settings.allow_red_base
        run = await suite_runs.confirm_baseline(context, plan, commit, run, afresh=afresh)
    except suite_runs.StoppedPassingError as error:
        return BaseReport(refusal=str(error), tests_fail=True)
    report = BaseReport(summary=run.summary)

    if run.status is not None and run.failures:
        failing = listed([case.id for case in run.failures])
        warning = f"These tests already fail on base, so their failures are ignored: {failing}"
        return replace(report, warnings=[warning])
    if run.tests == {} and run.status in (0, _PYTEST_FOUND_NO_TESTS):
        return replace(report, warnings=["Base has no tests, so the first task must add some."])
    if run.status != 0:
        return replace(
            report, refusal=f"The tests already fail on base. {run.details}", tests_fail=True
        )
    if run.tests is None and settings.junit:
        problem = f'`{test}` wrote no readable JUnit report to "{settings.junit}".'
        advice = "Set junit to the report's path from the repository's root."
        return replace(report, refusal=f"{problem} {advice}")
    return report
