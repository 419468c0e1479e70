"""Tries the gates on base, so that a run which cannot land anything spends nothing."""

from msgspec import Struct
from msgspec.structs import replace

from wakeful.domain.model import Sha
from wakeful.foundation.text import listed
from wakeful_gates.checks import scanners, secops, suite_runs
from wakeful_gates.checks.context import CheckContext, GateFault
from wakeful_gates.checks.report_parsers import with_outcome
from wakeful_gates.checks.reviewer import find_reviewer_problem

_PYTEST_FOUND_NO_TESTS = 5


class BaseReport(Struct, frozen=True, kw_only=True):
    refusal: str | None = None
    """Why no coder should start, and what to do about it."""
    red: bool = False
    """The refusal is one that `allow_red_base` lifts."""
    summary: str = ""
    warnings: list[str] = []


async def check_base(context: CheckContext, commit: Sha) -> BaseReport:
    """Whether the gates can work on this commit, before anything is spent."""
    for command in secops.scanner_commands(context).values():
        try:
            await scanners.run_sarif_scanner(
                context, await context.clean_checkout(commit), command, commit
            )
        except GateFault as fault:
            return BaseReport(refusal=str(fault))
    if context.settings.review != "off" and (
        problem := await find_reviewer_problem(context, commit)
    ):
        return BaseReport(refusal=f"The reviewer cannot be used. {problem}")

    settings, test = context.settings, context.toolchain.test
    sandbox = await context.clean_checkout(commit)
    if failed := await suite_runs.run_setup(context, sandbox):
        advice = "Mend it, or give another command with --setup."
        return BaseReport(refusal=f"Setup fails on base. {advice} {failed.details}")
    if not test:
        return BaseReport(summary="Tests are turned off (test = none), so no work will be tested.")
    plan = await suite_runs.load_plan(context, commit, test)
    run = await suite_runs.run_command(context, sandbox, plan)
    await suite_runs.store_baseline(context, plan, commit, run)
    report = BaseReport(summary=run.summary)

    if run.status is not None and (
        failing := [case.id for case in with_outcome("failed", run.tests)]
    ):
        warning = f"Tests already fail on base, and no task is held to them: {listed(failing)}"
        return replace(report, warnings=[warning])
    if run.tests == {} and run.status in (0, _PYTEST_FOUND_NO_TESTS):
        return replace(report, warnings=["Base has no tests, so the first task must add some."])
    if run.status != 0:
        refusal = f"The tests already fail on base. {run.details}"
        return replace(report, refusal=refusal, red=True)
    if run.tests is None and settings.junit:
        refusal = (
            f'`{test}` wrote no readable JUnit report to "{settings.junit}". Set junit to the '
            "report's path from the repository's root."
        )
        return replace(report, refusal=refusal)
    return report
