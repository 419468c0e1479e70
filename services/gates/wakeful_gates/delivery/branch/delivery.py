"""Delivery on the target branch.

Each operation loads the target's state, plans a push, and makes it. If somebody else has moved the
target in between, the push fails and the operation starts again.
"""

from msgspec.structs import replace

from wakeful.db import tasks
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.model import Snapshot
from wakeful.domain.transitions import projects, verdicts
from wakeful.foundation.errors import WakefulError
from wakeful.foundation.text import counted
from wakeful.git import history
from wakeful.git.command import GitError
from wakeful.git.late_signing import sign_commits
from wakeful.runtime.job_context import JobContext
from wakeful_gates.delivery import committing
from wakeful_gates.delivery.branch import merge_queue, pushing, reworking
from wakeful_gates.delivery.branch.following import BaseFollower, schedule_poll
from wakeful_gates.delivery.branch.integration_pr import open_integration_pr
from wakeful_gates.delivery.branch.reverting import plan_revert
from wakeful_gates.delivery.branch.target_state import TargetState
from wakeful_gates.delivery.forge.clients import ForgeClients
from wakeful_gates.queries import delivered_tasks, task_queues
from wakeful_gates.queries.requests import Answer
from wakeful_gates.submissions import SubmittedTask, apply_verdict


class BranchDelivery:
    def __init__(self, job: JobContext, forges: ForgeClients, *, in_run: bool = False) -> None:
        self._job = job
        self._forges = forges
        self._follower = BaseFollower(job, in_run=in_run)

    @property
    def warnings(self) -> list[str]:
        """What the user should know about the rebases that this instance has made or tried."""
        return [*self._follower.warnings, *filter(None, [self._follower.problem])]

    async def deliver(self, submitted: SubmittedTask) -> None:
        """Bring the target up to date with base if that works, and land the task on it."""
        if submitted.task.rework:
            await reworking.accept(self._job, submitted)
            return
        # This comes first, or each retry would test a task that cannot land.
        await pushing.refuse_if_checked_out(self._job.project, self._job.project.settings.target)
        target = await self._follower.follow_unattended(submitted.work.base)

        async def may_land(tx: UnitOfWork) -> bool:
            await tx.apply(projects.delivery_resumed(tx.project))
            # A rebase or a revert may have removed what the task comes after.
            if await task_queues.is_ready(tx.db, submitted.task.id):
                return True
            verdict = verdicts.Requeued("A task that it comes after is no longer done.")
            await apply_verdict(tx, submitted, verdict)
            return False

        if await self._job.database.write(may_land, lock_project=True):
            await merge_queue.land(self._job, submitted, target)

    async def follow_base(self) -> None:
        """Bring the target up to date with base while no task waits to land."""
        job, is_behind = self._job, False
        if not job.project.settings.opens_pull_requests:
            is_behind = (await self._follower.follow_unattended()).is_behind
        await job.database.write(lambda tx: schedule_poll(job, tx, is_behind), lock_project=True)

    async def rebase(self) -> TargetState:
        """Rebuild the target if it or base has moved. If that fails, warn and leave it as it is."""
        return await self._follower.follow()

    async def preview(self) -> TargetState:
        """Return the target as `rebase` would leave it, but change nothing."""
        return await self._follower.preview()

    async def sync(self, *, reset: bool) -> Answer:
        return await self._describe(await self._rebase_or_fail(reset=reset))

    async def _rebase_or_fail(self, *, reset: bool = False) -> TargetState:
        target = await self._follower.follow(reset=reset)
        if self._follower.problem:
            raise WakefulError(self._follower.problem)
        return target

    async def _describe(self, target: TargetState) -> Answer:
        ahead = await self._job.mirror.git("rev-list", "--count", target.tip, f"^{target.base}")
        message = f"{target.name} is {target.base_name} plus {counted(int(ahead), 'commit')}."
        return Answer(message, target.tip, self.warnings)

    def check_unmerged_target(self, target: str, base: str) -> None:
        """Accept it: new tasks land on top of the unmerged ones."""

    async def prepare_merge(self) -> Answer:
        """Make the target a tested fast-forward of base. On a forge, open its pull request."""
        target = await self._rebase_and_sign()
        if self._job.project.forge is None:
            return await self._describe(target)
        forge = await self._forges.get(self._job.project)
        message, url = await open_integration_pr(self._job, forge, target)
        return Answer(message, target.tip, self.warnings, url)

    async def _rebase_and_sign(self) -> TargetState:
        """Rebuild the target, and sign its unsigned commits. Only warn if the key is locked."""
        job = self._job
        while True:
            target, committer = await self._rebase_or_fail(), await committing.load_committer(job)
            tip, warning = target.tip, None
            try:
                if committer.config.signs:
                    committer.forget_failures()
                    tip = await sign_commits(job.mirror.git, committer.sign, tip, target.base)
            except GitError as error:
                warning = committing.unsigned_warning(job, str(error))
                self._follower.warnings.append(warning)
            if tip != target.tip:
                own = await history.own_commits(job.mirror, tip, [target.base])
                moved = {key: commit.sha for commit in own for key in commit.keys}
                push = replace(target.push_to(tip), moved=moved, message=f"Signed {target.name}.")
                if not await pushing.move_target(job, target, push):
                    continue
                target = target.moved_to(tip)
            await committing.set_unsigned_warning(job, warning)
            return target

    async def revert(self, key: str, cascade: bool) -> Answer:
        """Take a done task off the target, and with `cascade` also those that come after it."""

        async def load(tx: UnitOfWork) -> dict[str, Snapshot]:
            task = await tasks.load(tx.db, tx.project.id, key)
            if task.landed is None:
                return {}  # The request is being repeated after a crash.
            later = await tasks.done_dependents(tx.db, task, cascade=cascade)
            return await delivered_tasks.work_of(tx.db, tx.project.id, [key, *later])

        works = await self._job.database.read(load)
        target = await self.rebase()
        while works:
            push = await plan_revert(self._job, target, works)
            if await pushing.move_target(self._job, target, push):
                # The task may be what kept the target from following base.
                tip = (await self.rebase()).tip if target.is_behind else push.commit
                return Answer(f"Reverted {', '.join(works)}.", tip, self.warnings)
            target = await self.rebase()
        return Answer(f"Reverted {key}.", target.tip, self.warnings)
