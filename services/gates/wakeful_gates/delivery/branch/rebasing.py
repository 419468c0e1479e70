"""Plans the rebuilding of the target: the current base, plus the commits that base still lacks.

Planning moves no branch and changes no task.
"""

from collections.abc import Mapping, Sequence
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from wakeful.db import tasks
from wakeful.domain.model import Sha, TaskSpec
from wakeful.domain.target import PendingPush
from wakeful.foundation.text import listed
from wakeful.git.committer import Committer
from wakeful.git.replay import Replacement, ReplayConflictError, replay
from wakeful.runtime.job_context import JobContext
from wakeful_gates.checks import CheckContext, GateFault, baselines, retest, suite_runs
from wakeful_gates.delivery import committing
from wakeful_gates.delivery.branch.target_state import TargetState
from wakeful_gates.delivery.branch.unmerged_work import UnmergedWork
from wakeful_gates.review.check_runner import run_check
from wakeful_gates.review.findings import format_findings

_REBUILD = TaskSpec(key="target", title="Rebuild the target", allow=("test-removal",))


class CannotFollow(Struct, frozen=True):
    """Why the target cannot be rebuilt on base."""

    reason: str
    conflict: ReplayConflictError | None = None
    """Set if a commit conflicts with base. Otherwise the tests fail."""


async def plan_rebase(
    job: JobContext,
    committer: Committer,
    target: TargetState,
    work: UnmergedWork,
    *,
    unattended: bool,
) -> PendingPush | CannotFollow:
    """Build and test the new target, and return the push that would install it.

    If nobody has asked for this rebuild, base is tested even where the target adds nothing to it.
    A revision that would make the rebuild fail is left out. It then becomes a task of its own.
    """
    results = await _load_replacements(job, committer, target)
    revised = [key for key, result in results.items() if not result.only_on_conflict]

    async def plan_with(keys: Sequence[str]) -> PendingPush | CannotFollow:
        """Plan a rebuild in which only these revisions replace their commits."""
        chosen = {key: r._replace(only_on_conflict=key not in keys) for key, r in results.items()}
        return await _plan(job, committer, target, work, chosen, unattended)

    if isinstance(push := await plan_with(revised), PendingPush) or not revised:
        return push
    if isinstance(push := await plan_with([]), PendingPush) and len(revised) > 1:
        for key in revised:
            if isinstance(with_it := await plan_with([*push.replaced, key]), PendingPush):
                push = with_it
    return push


async def _load_replacements(
    job: JobContext, committer: Committer, target: TargetState
) -> dict[str, Replacement]:
    """Return the results of reworks that wait to replace their commits, by key."""
    results = {}
    for task in target.reworked:
        if task.status != "done" or not task.work or not task.rework:
            continue
        await job.restore(task.work.commit)
        message = None
        is_reworded = task.report.commit_message not in (None, task.rework.report.commit_message)
        if task.revisions.pending and is_reworded:
            spec = await job.database.unfenced.read(partial(tasks.load_spec, task=task.id))
            message = await committing.task_message(job, committer, task.id, spec)
        results[task.key] = Replacement(task.work, task.rework.for_conflict, message)
    return results


async def _plan(
    job: JobContext,
    committer: Committer,
    target: TargetState,
    work: UnmergedWork,
    replacements: Mapping[str, Replacement],
    unattended: bool,
) -> PendingPush | CannotFollow:
    try:
        new = await replay(committer, work.commits, target.base, replacements)
    except ReplayConflictError as conflict:
        return CannotFollow(_describe_conflict(target, work, conflict), conflict)
    if failure := await _test(job, target, new.tip, unattended):
        return failure
    rebuilt = f"{target.name} now builds on {target.base_name} at {target.base[:10]}."
    if new.replaced and target.built_on == target.base:
        rebuilt = f"{target.name} has the new work of {listed(new.replaced)}."
    return replace(
        target.push_to(new.tip),
        moved=new.moved,
        replaced=new.replaced,
        reverted=work.lost,
        follows_base=True,
        message=rebuilt if new.tip != target.tip else None,
    )


async def find_test_failures(job: JobContext, target: TargetState, tip: Sha) -> str | None:
    """Test a new tip and describe what fails. Base's tree and the old tip's need no test."""
    tree = job.mirror.tree
    if await tree(tip) in (await tree(target.base), await tree(target.tip)):
        return None
    result = await run_check(job, lambda context: retest(context, _REBUILD, target.base, tip))
    return None if result.passed else format_findings([result])


async def check_usable(job: JobContext, target: TargetState, commit: Sha) -> CannotFollow | None:
    """Check that work could be judged on a commit made of base and some of the target's work."""
    if not (problem := await _why_unusable(job, commit)):
        return None
    # A project may have no passing test yet, and then base is no worse than what it replaces.
    last = target.remote_tip or target.built_on
    if last and await _why_unusable(job, last):
        return None
    on_base = problem if commit == target.base else await _why_unusable(job, target.base)
    return _base_fails(target, on_base) if on_base else _fail_together(target, problem)


async def _test(
    job: JobContext, target: TargetState, tip: Sha, unattended: bool
) -> CannotFollow | None:
    """Return why the rebuilt target cannot be used, if it cannot."""
    tree = job.mirror.tree
    if target.remote_tip and await tree(tip) == await tree(target.remote_tip):
        return None
    if await tree(tip) == await tree(target.base):
        # A target that a person has deleted leaves nothing else to build on.
        can_stay = target.built_on and (target.remote_tip or not target.recorded_tip)
        return await check_usable(job, target, target.base) if unattended and can_stay else None
    # The tip is compared with base's results anyway, so this costs no further run.
    on_base = await _why_unusable(job, target.base)
    # Base's failures are ignored in the tip, even if they keep every test from running.
    may_be_red = job.project.settings.allow_red_base and not unattended
    if on_base and not may_be_red and (failure := await check_usable(job, target, tip)):
        return failure
    try:
        findings = await find_test_failures(job, target, tip)
    except GateFault as fault:
        findings = str(fault)
    if findings is None:
        return None
    return _base_fails(target, on_base) if on_base else _fail_together(target, findings)


async def _why_unusable(job: JobContext, commit: Sha) -> str | None:
    """Say why the tests could not tell good work from bad on this commit, if they could not.

    With per-test results, some failing tests are no reason: the gates ignore old failures.
    """

    async def check(context: CheckContext) -> str | None:
        if not (test := context.toolchain.test):
            return None
        try:
            plan = await suite_runs.load_plan(context, commit, test)
            run = await baselines.get_baseline(context, plan, commit)
        except GateFault as fault:
            return str(fault)
        if run.status is not None and (run.status == 0 or run.passed_ids or run.tests == {}):
            return None
        # Stored results have no output.
        return f"{run.summary}, in {listed(sorted(run.failed_ids))}" if run.stored else run.details

    return await run_check(job, check)


def _base_fails(target: TargetState, findings: str) -> CannotFollow:
    name, base = target.name, target.base_name
    return CannotFollow(
        f"{name} cannot follow {base}: {base} fails its tests by itself, at {target.base[:10]}. "
        f"Work goes on from the last {base} that worked. Fix {base}, and a run or `wakeful sync` "
        f"tries again.\n{findings}"
    )


def _fail_together(target: TargetState, findings: str) -> CannotFollow:
    name, base = target.name, target.base_name
    return CannotFollow(
        f"{name} cannot follow {base}: the tests fail on the two together, and not on either "
        f"alone. Work goes on from the last {base} that worked. Fix that on either branch, or take "
        f"the task that no longer fits off the target with `wakeful task revert KEY`.\n{findings}"
    )


def _describe_conflict(
    target: TargetState, work: UnmergedWork, conflict: ReplayConflictError
) -> str:
    name, base, commit = target.name, target.base_name, conflict.commit
    rebase = f"git rebase --onto {base} {work.commits[0].parents[0][:10]} {name}"
    advice = f"Resolve that with `{rebase}`, and switch back to your branch."
    if commit.task:
        advice = (
            f"During `wakeful run`, a coder resolves that. Or resolve it with `{rebase}` and "
            f"switch back, or give up that task with `wakeful task revert {commit.task}`."
        )
    return (
        f'{name} cannot follow {base}: "{commit.subject}" conflicts with it in '
        f"{listed(conflict.files)}. Work goes on from the last {base} that worked. {advice}"
    )
