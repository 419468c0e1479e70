"""Begins and ends reworks, in which a landed task is worked on again to replace its commit.

`wakeful.domain.transitions.reworks` has the states that such a task goes through.
"""

from collections.abc import Awaitable, Callable

from wakeful.db import bundles, targets, tasks
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.model import Sha, Snapshot
from wakeful.domain.target import PendingPush
from wakeful.domain.transitions import projects, reworks, verdicts
from wakeful.git.history import Commit
from wakeful.runtime.job_context import JobContext
from wakeful_gates.delivery.linked_revisions import link_revision
from wakeful_gates.queries import delivered_tasks
from wakeful_gates.submissions import SubmittedTask, apply_verdict

_NEEDLESS = "The target follows base again, so its commit need not be replaced."
_MERGED = "That commit has been merged meanwhile."
_DOES_NOT_FIT = (
    "The work that landed later conflicts with the new commit, or fails its tests on it."
)


async def prepare(
    job: JobContext, commit: Commit, onto: Sha, base: Sha, reason: str, *, for_conflict: bool
) -> Callable[[UnitOfWork], Awaitable[None]]:
    """Pack what any host needs to rework a task's commit, and return the write that begins it.

    The coder builds on `onto`, which is `base` or a commit on top of it. Nothing happens if the
    commit's task is not done.
    """
    mirror, parent = job.mirror, commit.parents[0]
    # A person may have edited the commit, so it counts, and not the work that was reviewed.
    tree = await mirror.tree(commit.sha)
    copy = await mirror.commit(tree, parent, f"Work so far on {commit.task}\n")
    bundle, patch = await mirror.bundle(copy, parent), await mirror.patch(parent, copy)
    start = await mirror.bundle(onto, base) if onto != base else None

    async def begin(tx: UnitOfWork) -> None:
        for task in await tasks.lock_keys(tx.db, tx.project.id, commit.keys):
            await bundles.save(tx.db, tx.project.id, bundle, patch)
            if start:
                await bundles.save(tx.db, tx.project.id, start)
            # The result of an earlier rework, which has not replaced the commit yet, is newer.
            work = (task.rework and task.work) or Snapshot(parent, copy)
            await tx.apply(reworks.begin(task, work, onto, reason, for_conflict=for_conflict))

    return begin


async def accept(job: JobContext, submitted: SubmittedTask) -> None:
    """Keep a rework's result, which has passed the gates, and ask for the rebuild that uses it."""

    async def store(tx: UnitOfWork) -> None:
        if await apply_verdict(tx, submitted, verdicts.Reworked()):
            await targets.request_rebuild(tx.db, tx.project.id)

    await job.database.write(store, lock_project=True, failpoint="verdict")


async def record_rebuild(tx: UnitOfWork, push: PendingPush) -> None:
    """Record that the target follows base again, and end the reworks that this has settled."""
    await targets.forget_failure(tx.db, tx.project.id)
    await tx.apply(projects.rebase_succeeded(tx.project))
    for task in await tasks.lock_keys(tx.db, tx.project.id, list(push.replaced)):
        await tx.apply(reworks.commit_replaced(task, push.replaced[task.key]))
        await tasks.withdraw_approval(tx.db, task.id)
    for task in await tasks.reworked(tx.db, tx.project.id, lock=True):
        is_merged = task.key not in push.moved
        # A round that is under way is left to finish, and its result then moves to the linked task.
        is_at_rest = task.status == "done" or (is_merged and task.status == "todo")
        if task.revisions.pending and is_at_rest:
            await link_revision(tx, task, _MERGED if is_merged else _DOES_NOT_FIT)
        elif task.status == "done" or (task.rework and task.rework.for_conflict):
            await tx.apply(reworks.abandon(task, _NEEDLESS))
            await tasks.withdraw_approval(tx.db, task.id)
    await delivered_tasks.record_merged(tx.db, tx.project.id, unmerged=list(push.moved))
