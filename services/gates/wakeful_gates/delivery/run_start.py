"""The gates' two steps before a run: a check that changes nothing, and then the preparation."""

import dataclasses
import shlex
from collections.abc import Collection, Mapping
from datetime import UTC, datetime
from typing import Any

import msgspec
from msgspec.structs import replace

from wakeful.domain.issues import followed_sources
from wakeful.domain.model import Project
from wakeful.domain.setting_problems import find_setting_problems
from wakeful.foundation.errors import WakefulError
from wakeful.foundation.text import listed, one_line
from wakeful.git import history
from wakeful.git.checkout import task_branch_name
from wakeful.git.copied_files import load_copied_files
from wakeful.git.remote import checked_out_at, find_base_problem, list_branches
from wakeful.runtime.job_context import JobContext
from wakeful.sandbox import explain_unconfined
from wakeful_gates.checks import check_base
from wakeful_gates.checks.commit_preflight import check_commit_rules
from wakeful_gates.delivery.branch import pushing
from wakeful_gates.delivery.branch.delivery import BranchDelivery
from wakeful_gates.delivery.branch.target_state import TargetState, load_target_state
from wakeful_gates.delivery.factory import choose_delivery
from wakeful_gates.delivery.forge.clients import ForgeClients
from wakeful_gates.delivery.sources import reading
from wakeful_gates.queries.requests import Answer
from wakeful_gates.queries.unstarted_tasks import find_unstarted
from wakeful_gates.review.check_runner import run_check

_RECENT_COMMITS = 5000
_FAILING_BASE_ADVICE = (
    "Fix them, or give another command with --test. If they pass in your shell, pass what they "
    "need with --env, --copy and --mount, and say where they run with --folder. Once some tests "
    "pass and there are per-test results (--junit), old failures are ignored. "
    "To start anyway, give --allow-red-base."
)


async def check(job: JobContext, forges: ForgeClients, arguments: Mapping[str, Any]) -> Answer:
    """Check that a run could work: the forge answers, the target can follow base, and tests pass.

    The settings are only being tried, so the target is rebuilt in the mirror and not pushed.
    """
    job = dataclasses.replace(job, project=_project_to_check(job.project, arguments))
    settings, tasks_have_checks = job.project.settings, arguments.get("tasks_have_checks")
    if settings.needs_forge:
        await (await forges.get(job.project)).verify()
    if arguments.get("only_issues"):
        return (await reading.preview(job, forges))[0]
    branch = BranchDelivery(job, forges)
    target = await branch.preview()
    _check_branch_names(job.project, await job.mirror.latest_heads())
    problems = find_setting_problems(job.project, ("notify", "until"), datetime.now(UTC))
    tip, first_warnings = target.tip, [*problems, *branch.warnings]
    if tip != target.base:
        choose_delivery(job, forges).check_unmerged_target(target.name, target.base_name)
    if settings.coder == "noop":
        return Answer("The noop coder needs no tests.", tip, first_warnings)

    copied = await load_copied_files(job.mirror, settings, target.base)
    may_reuse = arguments.get("reuse", False)
    report = await run_check(job, lambda context: check_base(context, tip, may_reuse=may_reuse))
    warnings = [*first_warnings, *copied.warnings, *report.warnings]
    if report.refusal and not report.tests_fail:
        raise WakefulError(report.refusal)
    if report.none_pass and tasks_have_checks is not False and followed_sources(settings):
        _, backlogs = await reading.preview(job, forges)
        checks = {bool(task.check) for backlog in backlogs for task in backlog.tasks}
        tasks_have_checks = checks == {True} if checks else tasks_have_checks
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
    if settings.sandbox != "off" and (reason := await explain_unconfined(settings)):
        warnings.append(f"{reason} Coders and tests run unconfined.")
    if folder := await checked_out_at(job.project.remote, target.name):
        warnings.append(f"{target.name} is checked out in {folder}. Nothing lands until it is not.")
    copies = [f"Copying {one_line(path)} into each checkout." for path in copied.paths]
    lines = filter(None, [report.summary, report.lint_summary, *copies])
    return Answer("\n".join(lines), tip, warnings)


async def check_places_exist(job: JobContext, wanted: Mapping[str, str]) -> Answer:
    """Raise unless the repository has the `base` and the `folder` that a person wants to set."""
    project, base, folder = job.project, wanted.get("base"), wanted.get("folder", ".")
    if base:
        branches = await list_branches(project.remote, project.forge)
        if problem := find_base_problem(project.remote, base, branches):
            raise WakefulError(problem)
    if folder != ".":
        tried = replace(project, layers=project.layers.patch(wanted))
        target = await load_target_state(dataclasses.replace(job, project=tried))
        if not await job.mirror.git("ls-tree", "-d", target.base, "--", folder):
            raise WakefulError(f'folder is "{folder}", but {target.base_name} has no such folder.')
    return Answer("They exist.")


async def prepare(job: JobContext, branch: BranchDelivery, check_warnings: list[str]) -> Answer:
    """Rebuild the target for the activated run. The answer has all the warnings for its report.

    It leaves out what the run may yet overcome, which the report shows only while it lasts.
    """
    try:
        target = await branch.rebase()
    except pushing.TargetCheckedOutError:
        target = await load_target_state(job)
    else:
        if not (target.remote_tip or target.is_behind or job.project.settings.opens_pull_requests):
            # This records the base that has passed the check, as the last one that worked.
            await pushing.move_target(job, target, target.push_to(target.base))
    warnings = [*check_warnings, *branch.warnings, *await _warn_of_repeated_tasks(job, target)]
    temporary = (f"{target.name} cannot follow ", f"{target.name} is checked out ")
    lasting = [warning for warning in dict.fromkeys(warnings) if not warning.startswith(temporary)]
    return Answer("The run is prepared.", target.tip, lasting)


def _project_to_check(stored: Project, arguments: Mapping[str, Any]) -> Project:
    if "as" in arguments:
        return msgspec.convert(arguments["as"], Project)
    # Version 0.1.0 stored only the flags.
    flags = {name: value for name, value in arguments.items() if name != "tasks_have_checks"}
    return replace(stored, layers=stored.layers.activate(flags))


def _check_branch_names(project: Project, branches: Collection[str]) -> None:
    """Raise if a branch is in the way of ours. Git cannot have both `a` and `a/b`."""
    settings = project.settings
    ours = task_branch_name("KEY") if settings.opens_pull_requests else settings.target
    for name in branches:
        if ours.startswith(f"{name}/") or name.startswith(f"{ours}/"):
            rename = shlex.join(["git", "branch", "-m", name, name.replace("/", "-") + "-old"])
            raise WakefulError(
                f"{project.remote} has a branch named {name}, so git cannot create {ours} there, "
                f"and nothing could land. Rename that branch, for example with: {rename}"
            )


async def _warn_of_repeated_tasks(job: JobContext, target: TargetState) -> list[str]:
    """Warn of tasks that this project has not begun, although the target has commits for them.

    Another project did them, in a copy of the repository or from another home. Keys such as T001
    recur in backlogs, so a commit that is already merged counts only if it has the task's title.
    """
    grep = ("--fixed-strings", "--grep=Wakeful-Task:", f"-n{_RECENT_COMMITS}")
    commits = await history.log(job.mirror, *grep, target.tip)
    by_key = {key: commit for commit in reversed(commits) for key in commit.keys}
    titles = await job.database.unfenced.read(
        lambda db: find_unstarted(db, job.project.id, list(by_key))
    )
    if not titles:
        return []
    unmerged = (await job.mirror.git("rev-list", target.tip, f"^{target.base}")).decode().split()
    repeated = [
        f"{key} ({commit.sha[:10]})"
        for key, title in titles.items()
        if (commit := by_key[key]).sha in unmerged or title.casefold() in commit.message.casefold()
    ]
    if not repeated:
        return []
    name = target.name if target.remote_tip else target.base_name
    return [
        f"{name} already has commits for tasks that are about to be done again: "
        f"{listed(repeated, 20)}. If that is the same work, stop the run and tick them in the "
        "backlog, or use `wakeful task cancel KEY`."
    ]
