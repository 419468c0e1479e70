"""Pushes the target.

Git cannot check our lease. So each push is stored first, and made only if the target has not moved.
Whoever finds a stored push can then tell whether it happened, and finish it.
"""

from collections.abc import Mapping

from wakeful.db import bundles, targets, tasks
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.model import Project
from wakeful.domain.target import PendingPush
from wakeful.domain.transitions import verdicts
from wakeful.domain.transitions.transition import Event
from wakeful.foundation import failpoints
from wakeful.foundation.errors import WakefulError
from wakeful.git.command import GitError, PushRefusedError
from wakeful.git.mirror import Mirror
from wakeful.git.remote import checked_out_at
from wakeful.runtime.job_context import JobContext
from wakeful_gates.delivery.branch import reworking
from wakeful_gates.delivery.branch.target_state import TargetState
from wakeful_gates.queries import pending_pushes, task_queues
from wakeful_gates.submissions import apply_verdict, load_submitted


class TargetCheckedOutError(WakefulError):
    """The user has the target checked out, so it must not be moved under them."""


async def refuse_if_checked_out(project: Project, target: str) -> None:
    if folder := await checked_out_at(project.remote, target):
        raise TargetCheckedOutError(
            f"{target} is checked out in {folder}, so Wakeful cannot move it. Switch that checkout "
            "to another branch."
        )


async def move_target(job: JobContext, target: TargetState, push: PendingPush) -> bool:
    """Store and make the push of a rebase or a revert. Return False if the target moved first."""
    needs_push = push.commit != target.tip
    if needs_push:
        await refuse_if_checked_out(job.project, target.name)
    has_commits = push.commit != target.base
    bundle = await job.mirror.bundle(push.commit, target.base) if has_commits else None

    async def store(tx: UnitOfWork) -> None:
        if bundle:
            await bundles.save(tx.db, tx.project.id, bundle)
        if not needs_push:
            await _record_new_tip(tx, push)
        elif not await pending_pushes.load(tx.db, tx.project.id):
            tx.failpoint = "store_landing"
            await pending_pushes.save(tx.db, tx.project.id, push)

    await job.database.write(store, lock_project=True)
    return not needs_push or await complete_push(job, push, recovering=False)


async def complete_push(job: JobContext, push: PendingPush, *, recovering: bool) -> bool:
    """Make a stored push, and record the result. Return False if it can never be made.

    With `recovering`, an earlier step stored the push and may already have made it.
    """
    pushed = None
    if recovering:
        await job.restore(push.commit)
        pushed = await _was_pushed(job.mirror, push)
    if pushed is None:
        await refuse_if_checked_out(job.project, push.target)
        try:
            with failpoints.around("push"):
                await job.mirror.push(push.target, push.commit, push.expected)
            pushed = True
        except GitError:
            # The same push by a dead worker may have come first, or a person's push.
            if (pushed := await _was_pushed(job.mirror, push)) is None:
                raise
    outcomes: dict[int, verdicts.Verdict] = {}
    for task, commit in push.tasks:
        # A person may have moved the target back to the middle of a batch that was pushed.
        landed = pushed or await job.mirror.is_on_a_branch(commit)
        outcomes[task] = verdicts.Landed(commit) if landed else verdicts.PushAbandoned()

    async def store(tx: UnitOfWork) -> None:
        await _end_push(tx, outcomes)
        if pushed:
            await _record_new_tip(tx, push)

    await job.database.write(store, lock_project=True, failpoint="settle_landing")
    return pushed


async def abandon_push(tx: UnitOfWork, refusal: PushRefusedError) -> list[str]:
    """Drop the stored push, which the remote has refused. Block its tasks and return their keys."""
    push = await pending_pushes.load(tx.db, tx.project.id)
    verdict = verdicts.Undeliverable(f"The remote refused to take it. {refusal}")
    return await _end_push(tx, {task: verdict for task, _ in push.tasks}) if push else []


async def requeue_push(tx: UnitOfWork) -> None:
    """Drop the stored push, which the remote has refused, and queue its tasks again."""
    if push := await pending_pushes.load(tx.db, tx.project.id):
        await _end_push(tx, {task: verdicts.PushAbandoned() for task, _ in push.tasks})


async def make_way(tx: UnitOfWork, push: PendingPush, refusal: PushRefusedError) -> bool:
    """Drop a refused push, if other work can be tried instead. Return False if it stays stored.

    Only another push can show whether the remote refuses this task, or everything.
    """
    if push.earlier_tasks:
        await requeue_push(tx)
        return True
    if push.task is None:
        return False
    task, tip = await tasks.load(tx.db, tx.project.id, push.task), push.expected or ""
    if task.refused_on in (None, tip) and not await task_queues.any_unrefused(tx.db, tx.project.id):
        return False
    await _end_push(tx, {task.id: verdicts.PushRefused(str(refusal), tip)})
    return True


async def _end_push(tx: UnitOfWork, outcomes: Mapping[int, verdicts.Verdict]) -> list[str]:
    await pending_pushes.delete(tx.db, tx.project.id)
    keys = []
    for task, verdict in outcomes.items():
        submitted = await load_submitted(tx, task)
        if submitted and submitted.task.stage == "landing":
            await apply_verdict(tx, submitted, verdict)
            keys.append(submitted.task.key)
    return keys


async def _record_new_tip(tx: UnitOfWork, push: PendingPush) -> None:
    """Bring the database in line with a target that now stands at the push's commit."""
    is_new = await targets.record_push(tx.db, tx.project.id, push)
    for task in await tasks.reworked(tx.db, tx.project.id) if push.reverted else ():
        if task.key in push.reverted:
            await tasks.withdraw_approval(tx.db, task.id)
    if keys := [*push.moved, *push.reverted]:
        transitions = [
            verdicts.revert(task, push.reverted[task.key])
            if task.key in push.reverted
            else verdicts.move(task, push.moved[task.key])
            for task in await tasks.lock_keys(tx.db, tx.project.id, keys)
        ]
        await tx.apply(*transitions)
    if push.follows_base:
        await reworking.record_rebuild(tx, push)
    if push.message and is_new:
        tx.record(Event("target.rebuilt", push.message, data={"commit": push.commit}))


async def _was_pushed(mirror: Mirror, push: PendingPush) -> bool | None:
    """Return True if the push has happened, False if it never can, and None if it still can."""
    tip = (await mirror.fetch()).get(push.target)
    if tip == push.commit:
        return True
    if push.task and await mirror.is_on_a_branch(push.commit):
        # A person may have built on it, or merged it and deleted the target.
        return True
    if tip == push.expected:
        return None
    if tip is None or not await mirror.contains(tip, push.commit):
        return False
    return push.expected is None or not await mirror.contains(tip, push.expected)
