"""Delivery on the target branch.

Each operation loads the target's state, plans a push, and makes it. If somebody else has moved the
target in between, the push fails and the operation starts again.
"""

from msgspec.structs import replace

from wakeful.db import tasks
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.model import Snapshot
from wakeful.domain.transitions import projects, verdicts
from wakeful.foundation.text import counted
from wakeful.git import history
from wakeful.git.command import GitError
from wakeful.git.late_signing import sign_commits
from wakeful.runtime.job_context import JobContext
from wakeful_gates.delivery import committing
from wakeful_gates.delivery.branch import merge_queue, pushing
from wakeful_gates.delivery.branch.integration_pr import open_integration_pr
from wakeful_gates.delivery.branch.rebasing import FailedRebases, plan_rebase
from wakeful_gates.delivery.branch.reverting import plan_revert
from wakeful_gates.delivery.branch.target_state import TargetState, load_target_state
from wakeful_gates.delivery.forge.clients import ForgeClients
from wakeful_gates.queries import delivered_tasks, task_queues
from wakeful_gates.queries.requests import Answer
from wakeful_gates.submissions import SubmittedTask, apply_verdict


class BranchDelivery:
    done_means_merged = False

    def __init__(self, job: JobContext, forges: ForgeClients, failed: FailedRebases) -> None:
        self.warnings: list[str] = []
        """What the user should know about the rebases that this instance has made."""
        self._job = job
        self._forges = forges
        self._failed = failed

    async def deliver(self, submitted: SubmittedTask) -> None:
        """Bring the target up to date with base, and land the task on it."""
        # This comes first, or each retry would rebase and test a target that cannot be moved.
        await pushing.refuse_if_checked_out(self._job.project, self._job.project.settings.target)
        target = await self.rebase()

        async def may_land(tx: UnitOfWork) -> bool:
            await tx.apply(projects.rebase_succeeded(tx.project))
            # A rebase or a revert may have removed what the task comes after.
            if await task_queues.is_ready(tx.db, submitted.task.id):
                return True
            verdict = verdicts.Requeued("A task that it comes after is no longer done.")
            await apply_verdict(tx, submitted, verdict)
            return False

        if await self._job.database.write(may_land, lock_project=True):
            await merge_queue.land(self._job, submitted, target)

    async def sync(self, *, reset: bool) -> Answer:
        return await self._describe(await self.rebase(reset=reset))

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
            target, committer = await self.rebase(), await committing.load_committer(job)
            tip, warning = target.tip, None
            try:
                if committer.config.signs:
                    committer.forget_failures()
                    tip = await sign_commits(job.mirror.git, committer.sign, tip, target.base)
            except GitError as error:
                warning = committing.unsigned_warning(job, str(error))
                self.warnings.append(warning)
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
            if task.status != "done":
                return {}  # The request is being repeated after a crash.
            later = await tasks.done_dependents(tx.db, task, cascade=cascade)
            return await delivered_tasks.work_of(tx.db, tx.project.id, [key, *later])

        works = await self._job.database.read(load)
        target = await self.rebase()
        while works:
            push = await plan_revert(self._job, target, works)
            if await pushing.move_target(self._job, target, push):
                return Answer(f"Reverted {', '.join(works)}.", push.commit, self.warnings)
            target = await self.rebase()
        return Answer(f"Reverted {key}.", target.tip, self.warnings)

    async def rebase(self, *, reset: bool = False) -> TargetState:
        """Rebuild the target if it or base has moved. `reset` drops all that base lacks."""
        while True:
            target = await load_target_state(self._job)
            if target.is_current and not reset:
                return target
            push, warnings = await plan_rebase(self._job, target, reset, self._failed)
            if await pushing.move_target(self._job, target, push):
                self.warnings += [*warnings, *(f"{k}: {why}" for k, why in push.reverted.items())]
                return target.moved_to(push.commit if target.remote_tip else None)
