"""Plans the rebuilding of the target: the current base, plus the commits that base still lacks."""

from uuid import UUID

from msgspec.structs import replace

from wakeful.domain.model import Sha, TaskSpec
from wakeful.domain.target import PendingPush
from wakeful.foundation.errors import WakefulError
from wakeful.git import history
from wakeful.git.history import ReplayConflictError
from wakeful.runtime.job_context import JobContext
from wakeful_gates.checks import retest
from wakeful_gates.delivery import committing
from wakeful_gates.delivery.branch.target_state import TargetState
from wakeful_gates.delivery.branch.unmerged_work import find_unmerged_work
from wakeful_gates.review.check_runner import run_check
from wakeful_gates.review.findings import format_findings

FailedRebases = dict[UUID, tuple[object, str]]
"""Each project's last rebase that failed, and why, so that a retry does not test it again."""

_REBUILD = TaskSpec(key="target", title="Rebuild the target", allow=("test-removal",))


class RebaseError(WakefulError):
    """The target conflicts with base, or fails its tests there. Only a person can resolve it."""


async def plan_rebase(
    job: JobContext, target: TargetState, reset: bool, failed: FailedRebases
) -> tuple[PendingPush, list[str]]:
    """Build and test the new target. Return the push that would install it, and any warnings."""
    inputs = (target, job.project.layers, reset)
    failed_inputs, reason = failed.get(job.project.id, (None, ""))
    if failed_inputs == inputs:
        raise RebaseError(reason)
    try:
        return await _plan(job, target, reset)
    except RebaseError as error:
        failed[job.project.id] = (inputs, str(error))
        raise


async def find_test_failures(job: JobContext, target: TargetState, tip: Sha) -> str | None:
    """Test a new tip and describe what fails. Base's tree and the old tip's need no test."""
    tree = job.mirror.tree
    if await tree(tip) in (await tree(target.base), await tree(target.tip)):
        return None
    result = await run_check(job, lambda context: retest(context, _REBUILD, target.base, tip))
    return None if result.passed else format_findings([result])


async def _plan(job: JobContext, target: TargetState, reset: bool) -> tuple[PendingPush, list[str]]:
    name, base_name = target.name, target.base_name
    work = await find_unmerged_work(job, target)
    commits, reverted = work.commits, work.lost
    if reset:
        why = "`wakeful sync --reset` took it off the target."
        commits, reverted = [], reverted | {key: why for c in work.commits for key in c.keys}

    committer = await committing.load_committer(job)
    try:
        tip, moved = await history.replay(committer, commits, target.base)
    except ReplayConflictError as conflict:
        command = f"git rebase --onto {base_name} {commits[0].parents[0][:10]} {name}"
        raise RebaseError(
            f'{name} cannot follow {base_name}: "{conflict.commit.subject}" conflicts with it in '
            f"{', '.join(conflict.files)}. Resolve that with `{command}` and switch back to your "
            "branch, or give up the unmerged work with `wakeful sync --reset`."
        ) from None
    if findings := await find_test_failures(job, target, tip):
        raise RebaseError(
            f"{name} cannot follow {base_name}: the tests fail on the two together. Fix that on "
            f"either branch, or give up the unmerged work with `wakeful sync --reset`.\n{findings}"
        )
    await committing.report_unsigned(job, committer)
    rebuilt = f"{name} now builds on {base_name} at {target.base[:10]}."
    message = rebuilt if tip != target.tip else None
    push = replace(target.push_to(tip), moved=moved, reverted=reverted, message=message)
    return push, work.warnings
