"""Moves a task's branch. A lease cannot fence a push, so each is stored first and settled after."""

from msgspec.structs import replace

from wakeful.db import tasks
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.gate_results import GateResult
from wakeful.domain.model import Sha, Snapshot, TaskSpec
from wakeful.domain.pulls import BranchPush, Pull, Revision, StartPoint
from wakeful.domain.transitions import verdicts
from wakeful.domain.transitions.transition import task_event
from wakeful.foundation import failpoints
from wakeful.git.command import PushRefusedError, RemoteError
from wakeful_gates.delivery.pull_requests.context import PullContext, store
from wakeful_gates.review import submitted_task


async def next_push(
    context: PullContext,
    pull: Pull,
    spec: TaskSpec,
    tree: Sha,
    start_point: StartPoint,
    *,
    round: int,
    results: list[GateResult],
) -> BranchPush:
    """One commit on the footing; or, where a person has pushed, one more on top of theirs."""
    mirror, before, message = context.mirror, pull.revision, submitted_task.commit_message(spec)
    if before and before.has_human_commits:
        merging = (
            None if await mirror.contains(before.head, start_point.commit) else start_point.commit
        )
        head = await mirror.commit(tree, before.head, message, merging=merging)
    else:
        head = await mirror.commit(tree, start_point.commit, message)
    await context.keep(
        Snapshot(start_point.commit, head), start_point.included_heads.get(start_point.parent or 0)
    )
    revision = Revision(
        head=head,
        start_point=start_point,
        round=round,
        results=results,
        empty=tree == await mirror.tree(start_point.commit),
        has_human_commits=bool(before and before.has_human_commits),
    )
    if before and before.round == round:
        revision = revision.emptied_from(before)
    # Only what we have taken in may be replaced. Anything else fails the compare-and-swap.
    return BranchPush(revision, before.head if before and pull.branch in context.heads else None)


async def complete_push(context: PullContext, pull: Pull) -> Pull:
    """Carry out the stored push, or find that it has been, or never can be."""
    push, refusal = pull.pending_push, None
    assert push
    head = push.revision.head
    await context.restore(head)
    pushed = await _outcome(context, pull.branch, push)
    if pushed is None:
        try:
            with failpoints.around("push_branch"):
                await context.mirror.push(pull.branch, head, push.expected)
            pushed, context.heads[pull.branch] = True, head
        except (RemoteError, PushRefusedError) as error:
            await context.fetch()
            pushed = await _outcome(context, pull.branch, push)
            if pushed is None and isinstance(error, RemoteError):
                raise
            if pushed is None:
                refusal = f"The forge refused the branch {pull.branch}. {error}"

    async def conclude(tx: UnitOfWork) -> Pull:
        settled = replace(pull, pending_push=None)
        if pushed:
            news = {
                "pushed_at": tx.now,
                "merges_with_base": None,
                "awaits_forge": True,
                "problem": None,
            }
            settled = replace(settled, revision=push.revision, must_change=False, **news)
        case = await submitted_task.load_submitted(tx, pull.task)
        if case and case.submission.stage == "landing":
            verdict = verdicts.Published() if pushed else verdicts.PushAbandoned()
            await submitted_task.apply_verdict(
                tx, case, verdicts.GateFailed(refusal) if refusal else verdict
            )
        if pushed:
            task = await tasks.lock(tx.db, tx.project.id, pull.task)
            again = pull.revision and pull.revision.round == push.revision.round
            said = f"Restacked as {head[:10]}." if again else f"Pushed to {pull.branch}."
            tx.record(task_event(task, "pr.pushed", said, commit=head, branch=pull.branch))
        await store(tx, settled)
        return settled

    settled = await context.write(conclude, lock_project=True)
    context.remember(settled)
    if refusal and settled.revision and settled.revision.round == push.revision.round:
        raise PushRefusedError(refusal)
    return settled


async def _outcome(context: PullContext, branch: str, push: BranchPush) -> bool | None:
    """Whether the push has happened. None: not yet, and it still can."""
    tip = context.heads.get(branch)
    if tip and await context.mirror.contains(tip, push.revision.head):
        return True
    return None if tip == push.expected else False
