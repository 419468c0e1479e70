"""Works out which of the target's commits base still lacks, and which done tasks are lost.

A task is lost when its work is on neither branch any more. A person may have moved or deleted the
target, left the task out of a squash, or rewritten base without it.
"""

from collections.abc import Sequence
from contextlib import suppress

from msgspec import Struct

from wakeful.domain.model import Sha
from wakeful.domain.target import RecordedTarget
from wakeful.git import history
from wakeful.git.command import GitError
from wakeful.git.history import Commit
from wakeful.git.remote import earlier_tips
from wakeful.runtime.job_context import JobContext
from wakeful_gates.delivery.branch.merge_detection import (
    MergeStatus,
    detect_merged,
    tasks_rewritten_away,
)
from wakeful_gates.delivery.branch.target_state import TargetState

_MAX_EARLIER_BASES = 20


class UnmergedWork(Struct, frozen=True):
    commits: list[Commit]
    """The commits to replay on base, oldest first."""
    lost: dict[str, str]
    """Why each lost task is gone, by key."""
    warnings: list[str]
    built_on: Sha | None
    """The commit of base under the target, if the two have any in common."""
    removed: dict[str, str]
    """Those of the lost tasks that a person took off this target."""


async def find_unmerged_work(job: JobContext, target: TargetState) -> UnmergedWork:
    built_on = await restore_if_possible(job, target.built_on)
    if built_on is None and target.remote_tip:
        built_on = await history.merge_base(job.mirror, target.base, target.remote_tip)
    bases = await _bases_since(job, target, built_on)
    status = await _merge_status(job, target.remote_tip, bases, built_on)
    present = {key for commit in status.unmerged for key in commit.keys}

    recorded = RecordedTarget(target.name, built_on, target.recorded_tip)
    removed = await _removed_by_hand(job, target, recorded, bases, present)
    lost = dict(removed)
    for deleted in target.deleted:
        lost |= await _lost_with_earlier_target(job, target, deleted, present)
    why = f"{target.base_name} took the work around it, and left this out."
    lost |= dict.fromkeys(status.left_out, why)
    earlier = [*bases[1:], *filter(None, [built_on])]
    rewritten = await tasks_rewritten_away(job.mirror, target.base, earlier)
    why = f"{target.base_name} had this work, and was rewritten without it."
    lost |= dict.fromkeys(sorted(rewritten - present), why)
    return UnmergedWork(status.unmerged, lost, status.warnings, built_on, removed)


async def restore_if_possible(job: JobContext, commit: Sha | None) -> Sha | None:
    """Bring the commit into the mirror and return it, or return None if it is gone for good."""
    if commit:
        with suppress(GitError):
            await job.restore(commit)
            return commit
    return None


async def _merge_status(
    job: JobContext, tip: Sha | None, bases: Sequence[Sha], built_on: Sha | None
) -> MergeStatus:
    excluded = [*bases, *filter(None, [built_on])]
    if tip is None or not (own := await history.own_commits(job.mirror, tip, excluded)):
        return MergeStatus()
    return await detect_merged(job.mirror, own, bases, own[0].parents[0])


async def _removed_by_hand(
    job: JobContext,
    target: TargetState,
    recorded: RecordedTarget,
    bases: Sequence[Sha],
    present: set[str],
) -> dict[str, str]:
    """Find the unmerged tasks that a person took off a target, or deleted with it."""
    last_tip = await restore_if_possible(job, recorded.tip)
    if last_tip is None or await job.mirror.contains(target.tip, last_tip):
        return {}
    how = "moved" if target.remote_tip and recorded.name == target.name else "deleted"
    why = f"{recorded.name} was {how} by hand, and {target.base_name} does not hold this work."
    return {
        key: why
        for commit in (await _merge_status(job, last_tip, bases, recorded.built_on)).unmerged
        for key in set(commit.keys) - present
        if not await job.mirror.has_change(target.tip, since=commit.parents[0], change=commit.sha)
    }


async def _lost_with_earlier_target(
    job: JobContext, target: TargetState, deleted: RecordedTarget, present: set[str]
) -> dict[str, str]:
    """Find its lost tasks. Its work may have gone to an earlier base, or to the current target."""
    built_on = await restore_if_possible(job, deleted.built_on)
    tip = await restore_if_possible(job, deleted.tip)
    if tip is None or await job.mirror.is_on_a_branch(tip, ours_count=False):
        return {}
    if built_on and await job.mirror.has_change(target.tip, since=built_on, change=tip):
        return {}
    bases = await _bases_since(job, target, built_on)
    restored = RecordedTarget(deleted.name, built_on, tip)
    return await _removed_by_hand(job, target, restored, bases, present)


async def _bases_since(job: JobContext, target: TargetState, built_on: Sha | None) -> list[Sha]:
    """Return base's tip, then its earlier tips since `built_on`.

    Base may have received work at one of them, and been rewritten afterwards.
    """
    tips = await earlier_tips(job.project.remote, target.base_name)
    since: list[Sha] = []
    for tip in tips[: tips.index(built_on)] if built_on in tips else ():
        # A step that base took back, such as a merge that was undone, delivered nothing.
        since = since[: since.index(tip) + 1] if tip in since else [*since, tip]
    restored = [await restore_if_possible(job, tip) for tip in since[:_MAX_EARLIER_BASES]]
    return [target.base, *filter(None, restored)]
