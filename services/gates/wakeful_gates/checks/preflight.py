"""Checks that the gates work on base before a run starts.

Otherwise coders would spend money on work that could never land.
"""

from collections import Counter
from collections.abc import Collection, Iterable
from textwrap import indent

from msgspec import Struct
from msgspec.structs import replace

from wakeful.domain.model import Sha
from wakeful.foundation.text import listed, one_line
from wakeful.git.repository_problems import find_repository_problems
from wakeful.sandbox import Sandbox
from wakeful.sandbox.installations import discard_installations
from wakeful_gates.checks import baselines, reuse, scanners, suite_runs
from wakeful_gates.checks.context import CheckContext, GateFault
from wakeful_gates.checks.failure_advice import advise
from wakeful_gates.checks.lint import try_on_base
from wakeful_gates.checks.report_parsers import CaseResult, with_outcome
from wakeful_gates.checks.reviewer import find_reviewer_problem
from wakeful_gates.checks.run_with_reports import RunPlan
from wakeful_gates.checks.suite_runs import CommandRun

_PYTEST_FOUND_NO_TESTS = 5
_MANY = 0.1
"""The share of the tests that may be skipped without a warning."""
_MAX_REASONS, _REASON_LENGTH = 3, 200
_TESTS_OFF = "Tests are turned off (test = none), so no work will be tested."


class BaseReport(Struct, frozen=True, kw_only=True):
    """What `check_base` found."""

    refusal: str | None = None
    """Why no coder should start, and what to do about it. None if the run may start."""
    tests_fail: bool = False
    """True if the refusal is for failing tests, which `allow_red_base` overrides."""
    none_pass: bool = False
    """True if the refusal is that no test passes, which a `check` on each task also overrides."""
    summary: str = ""
    lint_summary: str = ""
    warnings: list[str] = []


async def check_base(context: CheckContext, commit: Sha, *, may_reuse: bool = False) -> BaseReport:
    """Try a checkout, the scanners, the reviewer, setup and the tests, without spending money.

    With `may_reuse`, the tests and lint checks are not run if they have just passed on this tree.
    """
    problems = await find_repository_problems(context.mirror, commit, context.folder)
    if problems.refusal:
        return BaseReport(refusal=problems.refusal)
    report = await _try_gates(context, commit, may_reuse)
    if report.refusal:
        # The user may fix the cause outside the repository, as by installing a missing library.
        discard_installations(context.mirror.path.parent)
    return replace(report, warnings=[*problems.warnings, *report.warnings])


async def _try_gates(context: CheckContext, commit: Sha, may_reuse: bool) -> BaseReport:
    settings = context.settings
    for command in scanners.configured_commands(settings).values():
        try:
            await scanners.run_sarif(context, await context.clean_checkout(commit), command, commit)
        except GateFault as fault:
            return BaseReport(refusal=str(fault))
    if settings.review != "off" and (problem := await find_reviewer_problem(context, commit)):
        return BaseReport(refusal=f"The reviewer cannot be used. {problem}")

    toolchain = replace(context.toolchain, commit=None)
    plan = await suite_runs.load_plan(context, commit, toolchain.test) if toolchain.test else None
    lint_key = reuse.make_key("base-lint", await context.mirror.tree(commit), toolchain)
    lint_summary = await reuse.recall(context, lint_key, str) if may_reuse else None
    run = await baselines.recall_pass(context, plan, commit) if plan and may_reuse else None
    report = BaseReport(summary=_TESTS_OFF)
    if run:
        report = _judge_run(context, run)
        report = replace(report, summary=f"{report.summary} (not repeated, as nothing has changed)")
    if lint_summary is not None and (run or not plan):
        return replace(report, lint_summary=lint_summary)

    if isinstance(sandbox := await suite_runs.set_up_checkout(context, commit), CommandRun):
        lines = [f"Setup fails on base. {sandbox.details}", *advise(context, sandbox.details)]
        return BaseReport(
            refusal="\n".join([*lines, "Fix it, or give another command with --setup."])
        )
    with context.step("Running lint and type checks"):
        lint = await try_on_base(context, sandbox, commit)
    await reuse.remember(context, lint_key, None if lint.refusal or lint.warnings else lint.summary)
    if lint.refusal:
        return BaseReport(refusal=lint.refusal)
    if plan and not run:
        report = await _try_tests(context, sandbox, plan, commit)
    return replace(report, lint_summary=lint.summary, warnings=[*report.warnings, *lint.warnings])


async def _try_tests(
    context: CheckContext, sandbox: Sandbox, plan: RunPlan, commit: Sha
) -> BaseReport:
    with context.step("Running the tests"):
        run = await suite_runs.run_command(context, sandbox, plan)
    try:
        afresh = context.settings.allow_red_base
        run = await baselines.confirm_baseline(context, plan, commit, run, afresh=afresh)
    except baselines.StoppedPassingError as error:
        return BaseReport(refusal=str(error), tests_fail=True)
    return _judge_run(context, run)


def _judge_run(context: CheckContext, run: CommandRun) -> BaseReport:
    """Say whether the tests, as they ran on base, can tell good work from bad."""
    junit, folder_advice = context.settings.junit, context.toolchain.folder_advice
    report = BaseReport(summary=run.summary, warnings=[folder_advice] if folder_advice else [])
    skipped = [case for case in with_outcome("skipped", run.tests) if not case.is_xfail]
    warnings = []
    if run.status is not None and run.tests and not run.passed_ids:
        why = _explain_failures(context, run.failures) or _explain_skips(
            context, run.tests.values()
        )
        refusal = f"No test passes on base, so the tests would catch nothing. {run.summary}\n{why}"
        return replace(report, refusal=refusal, tests_fail=True, none_pass=True)
    if run.status is not None and run.failures:
        failing = listed([case.id for case in run.failures])
        warnings.append(
            f"These tests already fail on base, so their failures are ignored: {failing}\n"
            + _explain_failures(context, run.failures[:1])
        )
    elif run.tests == {} and run.status in (0, _PYTEST_FOUND_NO_TESTS):
        warnings.append("Base has no tests, so the first task must add some.")
    elif run.status != 0:
        lines = [f"The tests already fail on base. {run.details}", *advise(context, run.details)]
        return replace(report, refusal="\n".join(lines), tests_fail=True)
    elif run.tests is None and junit:
        problem = f'`{run.command}` wrote no readable JUnit report to "{junit}".'
        advice = "Set junit to the report's path from the folder in which the tests run."
        return replace(report, refusal=f"{problem} {advice}")
    if run.tests and _are_many(skipped, run.tests.values()):
        warnings.append(
            f"{len(skipped):,} of {len(run.tests):,} tests are skipped on base, so they check "
            f"nothing.\n{_explain_skips(context, skipped)}"
        )
    return replace(report, warnings=[*report.warnings, *warnings])


def _are_many(skipped: list[CaseResult], cases: Collection[CaseResult]) -> bool:
    """Return whether many tests are skipped, or many files are, each of which counts as one."""
    whole_files = sum(not case.name for case in skipped)
    files = len({case.path for case in cases})
    return len(skipped) > _MANY * len(cases) or whole_files > _MANY * files


def _explain_failures(context: CheckContext, failures: list[CaseResult]) -> str:
    """Quote the first few failures that differ, and name the settings that may help."""
    first_by_message = {case.message: case for case in reversed(failures)}
    shown = [case for case in failures if first_by_message[case.message] is case][:_MAX_REASONS]
    quoted = [f"{case.id}:\n{indent(case.message, '  ')}" for case in shown]
    return "\n".join([*quoted, *advise(context, "\n".join(quoted))])


def _explain_skips(context: CheckContext, skipped: Iterable[CaseResult]) -> str:
    """List the commonest reasons for which tests are skipped, and the settings that may help."""
    reasons = Counter(
        one_line(case.message)[:_REASON_LENGTH]
        or f"no reason given, in {case.path or case.suite or 'the suite'}"
        for case in skipped
    )
    lines = [
        f"  {count:,} skipped: {reason}" for reason, count in reasons.most_common(_MAX_REASONS)
    ]
    return "\n".join([*lines, *advise(context, "\n".join(lines))])
