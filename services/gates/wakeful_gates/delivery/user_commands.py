"""Carries out the user's commands that need git: check, sync, merge and revert."""

import dataclasses

from msgspec.structs import replace

from wakeful.foundation.errors import WakefulError
from wakeful.foundation.text import one_line
from wakeful.git.copied_files import load_copied_files
from wakeful.git.remote import checked_out_at
from wakeful.runtime.job_context import JobContext
from wakeful.sandbox import sandbox_problem
from wakeful_gates.checks import check_base
from wakeful_gates.checks.commit_preflight import check_commit_rules
from wakeful_gates.delivery.branch.delivery import BranchDelivery
from wakeful_gates.delivery.factory import choose_delivery
from wakeful_gates.delivery.forge.clients import ForgeClients
from wakeful_gates.delivery.forge_poll import poll_forge
from wakeful_gates.queries.requests import Answer, Request
from wakeful_gates.review.check_runner import run_check

_FAILING_BASE_ADVICE = (
    "Fix them, or give another command with --test. If they pass in your shell, pass what they "
    "need with --env, --copy and --mount. Once some tests pass and there are per-test results "
    "(--junit), old failures are ignored. "
    "To start anyway, give --allow-red-base."
)


async def carry_out(job: JobContext, forges: ForgeClients, request: Request) -> Answer:
    """Carry out the request. Raise WakefulError with the reason if it cannot be done."""
    branch = BranchDelivery(job, forges)
    match request.kind:
        case "check":
            flags = dict(request.arguments)
            tasks_have_checks = flags.pop("tasks_have_checks", False)
            may_reuse = flags.pop("reuse", False)
            project = replace(job.project, layers=job.project.layers.activate(flags))
            return await _check(
                dataclasses.replace(job, project=project), forges, tasks_have_checks, may_reuse
            )
        case "sync":
            delivery = choose_delivery(job, forges) if job.project.forge else branch
            if job.project.forge:
                await poll_forge(job, forges, delivery)
            return await delivery.sync(reset=request.arguments.get("reset", False))
        case "merge":
            return await branch.prepare_merge()
        case "revert":
            return await branch.revert(**request.arguments)


async def _check(
    job: JobContext, forges: ForgeClients, tasks_have_checks: bool, may_reuse: bool
) -> Answer:
    """Check that a run could work: the forge answers, the target follows base, and tests pass."""
    settings, branch = job.project.settings, BranchDelivery(job, forges)
    if settings.needs_forge:
        await (await forges.get(job.project)).verify()
    target = await branch.rebase()
    if target.tip != target.base:
        choose_delivery(job, forges).check_unmerged_target(target.name, target.base_name)
    if settings.coder == "noop":
        return Answer("The noop coder needs no tests.", target.tip, branch.warnings)

    copied = await load_copied_files(job.mirror, settings, target.base)
    report = await run_check(
        job, lambda context: check_base(context, target.tip, may_reuse=may_reuse)
    )
    warnings = [*branch.warnings, *copied.warnings, *report.warnings]
    if report.refusal and not report.tests_fail:
        raise WakefulError(report.refusal)
    if report.none_pass and (settings.allow_red_base or tasks_have_checks):
        warnings.append(str(report.refusal))
    elif report.refusal and not settings.allow_red_base:
        raise WakefulError(f"{report.refusal}\n{_FAILING_BASE_ADVICE}")
    elif report.refusal:
        warnings.append("The tests failed before the run began, and allow_red_base is set.")
    refusal, advice = await run_check(job, lambda context: check_commit_rules(context, target.base))
    if refusal:
        raise WakefulError(refusal)
    warnings += advice
    if settings.sandbox != "off" and (problem := await sandbox_problem()):
        warnings.append(f"There is no sandbox, so coders and tests run unconfined. {problem}")
    if folder := await checked_out_at(job.project.remote, target.name):
        warnings.append(f"{target.name} is checked out in {folder}. Nothing lands until it is not.")
    copies = [f"Copying {one_line(path)} into each checkout." for path in copied.paths]
    lines = filter(None, [report.summary, report.lint_summary, *copies])
    return Answer("\n".join(lines), target.tip, warnings)
