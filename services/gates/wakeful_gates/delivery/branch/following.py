"""Keeps the target built on base, or else on the last commit of base that worked.

A rebuild that fails stops nothing. Its reason is stored for the report, tasks go on landing where
the target is, and the rebuild is tried again once a person has moved base or the target.
"""

import hashlib
from datetime import timedelta

import msgspec
from msgspec.structs import replace

from wakeful.db import targets
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.model import Sha
from wakeful.domain.transitions import projects
from wakeful.foundation.errors import WakefulError
from wakeful.foundation.text import listed, one_line, storable
from wakeful.git.committer import Committer
from wakeful.git.remote import is_local
from wakeful.runtime.job_context import JobContext
from wakeful_gates.delivery import committing
from wakeful_gates.delivery.branch import pushing, reworking
from wakeful_gates.delivery.branch.rebasing import CannotFollow, check_usable, plan_rebase
from wakeful_gates.delivery.branch.target_state import TargetState, load_target_state
from wakeful_gates.delivery.branch.unmerged_work import (
    UnmergedWork,
    find_unmerged_work,
    restore_if_possible,
)

_LOCAL_POLL, _REMOTE_POLL = timedelta(seconds=5), timedelta(minutes=1)


async def schedule_poll(job: JobContext, tx: UnitOfWork, is_behind: bool) -> None:
    """Have the gates keep checking base for as long as the target does not follow it."""
    delay = _LOCAL_POLL if is_local(tx.project.remote) else _REMOTE_POLL
    await targets.schedule_base_poll(tx.db, tx.project.id, delay if is_behind else None)
    if tx.project.activations != job.project.activations:
        # A run has begun during this step, and must still get the rebuild that it asked for.
        await targets.request_rebuild(tx.db, tx.project.id)


class BaseFollower:
    """Rebuilds the target for one step of the delivery worker."""

    def __init__(self, job: JobContext, *, in_run: bool) -> None:
        """`in_run` says whether coders are at work, so that one may be given a conflict."""
        self.warnings: list[str] = []
        """What the user should know about the rebuilds that this instance has made."""
        self.problem: str | None = None
        """Why the last rebuild that this instance tried has failed, if it has."""
        self._job = job
        project = job.project
        self._may_rework = in_run and project.paused is None and project.settings.coder != "noop"

    async def follow(self, *, reset: bool = False) -> TargetState:
        """Rebuild the target for a user's command. `reset` drops all that base lacks.

        The user may have fixed the cause of an earlier failure, so none is remembered.
        """
        while True:
            target = await load_target_state(self._job)
            if self._is_settled(target) and not reset:
                return target
            if rebuilt := await self._rebuild(target, reset=reset, unattended=False):
                return rebuilt

    async def follow_unattended(self, passed_on: Sha | None = None) -> TargetState:
        """Rebuild the target, unless the same rebuild has failed before.

        `passed_on` is a commit on which a task has passed the gates. Until the target exists, that
        counts as the last base that worked, if no other is recorded.
        """
        job = self._job
        while True:
            target = await load_target_state(job)
            is_new = not (target.remote_tip or target.built_on)
            if is_new and (worked := target.last_base or passed_on) and worked != target.base:
                known = await restore_if_possible(job, worked)
                if known and await job.mirror.contains(target.base, known):
                    target = replace(target, built_on=known)
            if self._is_settled(target):
                return target
            is_untouched = target.recorded_tip == target.remote_tip
            if target.built_on and is_untouched and target.failed_inputs == self._inputs(target):
                return target.staying_on(target.built_on)
            await pushing.refuse_if_checked_out(job.project, target.name)
            if rebuilt := await self._rebuild(target, reset=False, unattended=True):
                return rebuilt

    async def preview(self) -> TargetState:
        """Return the target as `follow` would leave it, but change nothing."""
        target = await load_target_state(self._job)
        if self._is_settled(target):
            return target
        config = replace((await committing.load_committer(self._job)).config, signs=False)
        committer = Committer(self._job.mirror, config)
        work = await find_unmerged_work(self._job, target)
        push = await plan_rebase(self._job, committer, target, work, unattended=False)
        if isinstance(push, CannotFollow):
            self.problem = push.reason
            return self._stay(target, work, push)
        self._warn(work)
        return target.moved_to(push.commit if target.remote_tip else None)

    def _is_settled(self, target: TargetState) -> bool:
        """Return whether there is nothing to rebuild, and no earlier failure to take back."""
        return target.is_current and not self._job.project.cannot_follow

    async def _rebuild(
        self, target: TargetState, *, reset: bool, unattended: bool
    ) -> TargetState | None:
        """Return the target's new state, or None if somebody else has moved it meanwhile."""
        job, committer = self._job, await committing.load_committer(self._job)
        work = await find_unmerged_work(job, target)
        if reset:
            why = "`wakeful sync --reset` took it off the target."
            lost = work.lost | {key: why for commit in work.commits for key in commit.keys}
            work = replace(work, commits=[], lost=lost)
        push = await plan_rebase(job, committer, target, work, unattended=unattended)
        if isinstance(push, CannotFollow):
            return await self._record_failure(target, work, push, unattended)
        await committing.report_unsigned(job, committer)
        if not await pushing.move_target(job, target, push):
            return None
        self.problem = None
        self._warn(work)
        return target.moved_to(push.commit if target.remote_tip else None)

    async def _record_failure(
        self, target: TargetState, work: UnmergedWork, failure: CannotFollow, unattended: bool
    ) -> TargetState:
        """Store why the target stays where it is. In a run, give a conflict to a coder."""
        job, behind = self._job, self._stay(target, work, failure)
        if target.remote_tip and target.remote_tip != target.recorded_tip:
            moved = {key: commit.sha for commit in work.commits for key in commit.keys}
            by_hand = replace(behind.push_to(behind.tip), moved=moved, reverted=work.removed)
            await pushing.move_target(job, behind, by_hand)

        conflict, begin_rework = failure.conflict, None
        # A conflict that no coder was offered is left for the next run to find.
        is_final = conflict is None or (unattended and self._may_rework)
        if conflict and is_final and conflict.commit.task:
            # No resolution could pass the gates on a commit that fails without it.
            if unusable := await check_usable(job, target, conflict.onto):
                failure = unusable
            else:
                reason = (
                    f"It has landed, but {target.base_name} has since changed, and conflicts with "
                    f"it in: {one_line(listed(conflict.files))}. Keep what {target.base_name} has "
                    "changed, and fit the task's work to it."
                )
                begin_rework = await reworking.prepare(
                    job, conflict.commit, conflict.onto, target.base, reason, for_conflict=True
                )

        async def store(tx: UnitOfWork) -> None:
            await tx.apply(projects.rebase_failed(tx.project, storable(failure.reason)))
            inputs = self._inputs(target) if is_final else None
            await targets.record_failure(tx.db, tx.project.id, target.name, behind.base, inputs)
            if begin_rework:
                await begin_rework(tx)
            if unattended or is_final:
                await schedule_poll(job, tx, is_behind=True)

        await job.database.write(store, lock_project=True, failpoint="verdict")
        self.problem = failure.reason
        return behind

    def _stay(self, target: TargetState, work: UnmergedWork, failure: CannotFollow) -> TargetState:
        if work.built_on is None:
            raise WakefulError(failure.reason)  # The two branches have no commit in common.
        return target.staying_on(work.built_on)

    def _warn(self, work: UnmergedWork) -> None:
        self.warnings += [*work.warnings, *(f"{key}: {why}" for key, why in work.lost.items())]

    def _inputs(self, target: TargetState) -> str:
        """Return a digest of what a rebuild depends on, but for the tasks that land meanwhile."""
        inputs = msgspec.json.encode([target.base, self._job.project.layers], order="sorted")
        return hashlib.sha256(inputs).hexdigest()
