"""Plans the removal of done tasks from the target."""

from collections.abc import Mapping

from msgspec.structs import replace

from wakeful.domain.model import Sha, Snapshot
from wakeful.domain.target import PendingPush
from wakeful.foundation.errors import WakefulError
from wakeful.foundation.text import listed
from wakeful.git import history
from wakeful.git.committer import Committer
from wakeful.git.replay import ReplayConflictError, replay
from wakeful.runtime.job_context import JobContext
from wakeful_gates.delivery import committing
from wakeful_gates.delivery.branch.rebasing import find_test_failures
from wakeful_gates.delivery.branch.target_state import TargetState, load_target_state
from wakeful_gates.delivery.branch.unmerged_work import find_unmerged_work, restore_if_possible


async def plan_revert(
    job: JobContext, target: TargetState, works: Mapping[str, Snapshot]
) -> PendingPush:
    """Build and test a target without these tasks.

    A task's commit is dropped. If base already has the task, a new commit undoes it.
    """
    if target.is_behind:
        # Base may have taken a task since the commit that the target stays on.
        unmerged = await find_unmerged_work(job, await load_target_state(job))
        if merged := works.keys() - {commit.task for commit in unmerged.commits}:
            raise WakefulError(
                f"{target.base_name} has {listed(sorted(merged))}, which cannot be reverted until "
                f"{target.name} follows it again. `wakeful sync` says what is in the way."
            )
    own = await history.own_commits(job.mirror, target.tip, [target.base])
    dropped = {commit.task for commit in own} & works.keys()
    kept = [commit for commit in own if commit.task not in dropped]
    committer = await committing.load_committer(job)
    try:
        new = await replay(committer, kept, target.base)
    except ReplayConflictError as conflict:
        raise WakefulError(
            f'It cannot be reverted: "{conflict.commit.subject}" builds on it, in '
            f"{', '.join(conflict.files)}. Revert that first."
        ) from None
    tip = new.tip
    for key, work in works.items():
        if key not in dropped:
            tip = await _commit_undo(job, committer, key, work, tip)
    if findings := await find_test_failures(job, target, tip):
        raise WakefulError(f"It is not reverted: the tests fail without it.\n{findings}")
    await committing.report_unsigned(job, committer)
    reverted = dict.fromkeys(works, "Reverted by a person.")
    message = f"Reverted {', '.join(works)}."
    return replace(target.push_to(tip), moved=new.moved, reverted=reverted, message=message)


async def _commit_undo(
    job: JobContext, committer: Committer, key: str, work: Snapshot, tip: Sha
) -> Sha:
    if await restore_if_possible(job, work.commit) is None:
        raise WakefulError(f"{key} cannot be reverted: the commit that it built on is gone.")
    merge = await job.mirror.merge(since=work.commit, change=work.base, onto=tip)
    if merge.conflicts:
        files = ", ".join(merge.conflicts)
        raise WakefulError(f"{key} cannot be reverted: later changes build on it, in {files}.")
    message = await committing.own_message(
        job, committer, f"Revert {key}", f"Wakeful-Revert: {key}"
    )
    return await committer.commit(merge.tree, tip, message)
