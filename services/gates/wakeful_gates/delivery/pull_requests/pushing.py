"""Pushes a task's branch.

Git cannot check our lease. So each push is stored first, and made only if the branch has not moved.
"""

from msgspec.structs import replace

from wakeful.db import tasks
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.gate_results import GateResult
from wakeful.domain.model import Sha, Snapshot, TaskSpec
from wakeful.domain.pulls import BranchPush, Revision, StartPoint, StoredPull
from wakeful.domain.transitions import verdicts
from wakeful.domain.transitions.task_steps import task_event
from wakeful.foundation import failpoints
from wakeful.git import history
from wakeful.git.command import PushRefusedError, RemoteError
from wakeful.git.committer import Committer
from wakeful_gates.delivery import committing
from wakeful_gates.delivery.pull_requests.context import PullContext
from wakeful_gates.delivery.pull_requests.store import store_pull
from wakeful_gates.submissions import apply_verdict, load_submitted


async def prepare_push(
    context: PullContext,
    pull: StoredPull,
    spec: TaskSpec,
    tree: Sha,
    start: StartPoint,
    *,
    round: int,
    results: list[GateResult],
) -> BranchPush:
    """Commit the tree on the start point or, if a person has pushed, on top of their commits.

    A restack keeps the commit's message, author and date.
    """
    job, mirror, before = context.job, context.job.mirror, pull.revision
    committer = await committing.load_committer(job)
    start = await _publishable(context, committer, start, before)
    message = await committing.task_message(job, committer, pull.task, spec)
    if before and before.has_human_commits:
        merging = None if await mirror.contains(before.head, start.commit) else start.commit
        head = await committer.commit(tree, before.head, message, merging=merging)
    elif before and before.round == round:
        await job.restore(before.head)
        (old,) = await history.log(mirror, "-n1", before.head)
        head = await committer.commit(tree, start.commit, old.message, old.author)
    else:
        head = await committer.commit(tree, start.commit, message)
    await committing.report_unsigned(job, committer)
    await context.save_commits(Snapshot(start.commit, head), start.parent_head)
    revision = Revision(
        head=head,
        start_point=start,
        round=round,
        results=results,
        empty=tree == await mirror.tree(start.commit),
        has_human_commits=bool(before and before.has_human_commits),
    )
    if before and before.round == round:
        revision = replace(revision.emptied_from(before), summary=before.summary)
    else:
        revision = replace(revision, summary=(await context.load_task(pull.task)).report.summary)
    # Only a head that we have recorded may be replaced. Any other fails the compare-and-swap.
    return BranchPush(revision, before.head if before and pull.branch in context.heads else None)


async def _publishable(
    context: PullContext, committer: Committer, start: StartPoint, before: Revision | None
) -> StartPoint:
    """Return the start point, with any commit that we made for it made again as the user's."""
    job, tree = context.job, context.job.mirror.tree
    if not start.parent_head or start.commit == start.parent_head:
        return start
    if before and before.has_human_commits:
        # Such a branch only grows, so it should not merge the same work a second time.
        old = before.start_point
        await job.restore(old.commit)
        same_heads = old.included_heads == start.included_heads
        if same_heads and await tree(old.commit) == await tree(start.commit):
            return replace(start, commit=old.commit)
    subject = "Merge the other work that it builds on into this branch"
    message = await committing.own_message(job, committer, subject)
    commit = await committer.commit(await tree(start.commit), start.parent_head, message)
    return replace(start, commit=commit)


async def complete_push(context: PullContext, pull: StoredPull) -> StoredPull:
    """Make the stored push, unless it has been made or never can be, and record the result."""
    push, refusal = pull.pending_push, None
    assert push
    head = push.revision.head
    is_restack = pull.revision is not None and pull.revision.round == push.revision.round
    await context.job.restore(head)
    pushed = await _was_pushed(context, pull.branch, push)
    if pushed is None:
        try:
            with failpoints.around("push_branch"):
                await context.job.mirror.push(pull.branch, head, push.expected)
            pushed, context.heads[pull.branch] = True, head
        except (RemoteError, PushRefusedError) as error:
            await context.refetch()
            pushed = await _was_pushed(context, pull.branch, push)
            if pushed is None and isinstance(error, RemoteError):
                raise
            if pushed is None:
                refusal = f"The forge refused the branch {pull.branch}. {error}"

    async def store(tx: UnitOfWork) -> StoredPull:
        submitted = await load_submitted(tx, pull.task)
        if submitted and submitted.task.stage == "landing":
            verdict = verdicts.BranchPushed() if pushed else verdicts.PushAbandoned()
            await apply_verdict(tx, submitted, verdicts.GateFailed(refusal) if refusal else verdict)
        after = replace(pull, pending_push=None)
        task = await tasks.lock(tx.db, tx.project.id, pull.task)
        if pushed:
            after = replace(after.moved_to(push.revision, tx.now), must_change=False, problem=None)
            message = f"Restacked as {head[:10]}." if is_restack else f"Pushed to {pull.branch}."
            tx.record(task_event(task, "pr.pushed", message, commit=head, branch=pull.branch))
        await store_pull(tx, after, task)
        return after

    stored = context.stack.update(await context.write(store))
    if refusal and is_restack:
        # No verdict has carried the refusal, so it becomes the pull request's problem.
        raise PushRefusedError(refusal)
    return stored


async def _was_pushed(context: PullContext, branch: str, push: BranchPush) -> bool | None:
    """Return True if the push has happened, False if it never can, and None if it still can."""
    tip = context.heads.get(branch)
    if tip and await context.job.mirror.contains(tip, push.revision.head):
        return True
    return None if tip == push.expected else False
