"""Moves a task's branch. A lease cannot fence a push, so each is stored first and settled after."""

from msgspec.structs import replace

from wakeful.db import tasks
from wakeful.db.pulls import Footing, Pull, Push, Revision
from wakeful.db.unit_of_work import Transaction
from wakeful.domain.gate_results import GateResult
from wakeful.domain.model import Brief, Sha, Work
from wakeful.domain.transitions import verdicts
from wakeful.domain.transitions.transition import about
from wakeful.foundation import failpoints
from wakeful.git.command import PushRefusedError, RemoteError
from wakeful_gates.delivery.pull_requests.context import Desk, store
from wakeful_gates.review import submitted_task


async def next_push(
    desk: Desk,
    pull: Pull,
    brief: Brief,
    tree: Sha,
    footing: Footing,
    *,
    round: int,
    results: list[GateResult],
) -> Push:
    """One commit on the footing; or, where a person has pushed, one more on top of theirs."""
    mirror, before, message = desk.mirror, pull.revision, submitted_task.commit_message(brief)
    if before and before.by_hand:
        merging = None if await mirror.contains(before.head, footing.commit) else footing.commit
        head = await mirror.commit(tree, before.head, message, merging=merging)
    else:
        head = await mirror.commit(tree, footing.commit, message)
    await desk.keep(Work(footing.commit, head), footing.holds.get(footing.parent or 0))
    revision = Revision(
        head=head,
        footing=footing,
        round=round,
        results=results,
        empty=tree == await mirror.tree(footing.commit),
        by_hand=bool(before and before.by_hand),
    )
    if before and before.round == round:
        revision = revision.emptied_from(before)
    # Only what we have taken in may be replaced. Anything else fails the compare-and-swap.
    return Push(revision, before.head if before and pull.branch in desk.heads else None)


async def settle(desk: Desk, pull: Pull) -> Pull:
    """Carry out the stored push, or find that it has been, or never can be."""
    push, refusal = pull.pushing, None
    assert push
    head = push.revision.head
    await desk.restore(head)
    pushed = await _outcome(desk, pull.branch, push)
    if pushed is None:
        try:
            with failpoints.around("push_branch"):
                await desk.mirror.push(pull.branch, head, push.expected)
            pushed, desk.heads[pull.branch] = True, head
        except (RemoteError, PushRefusedError) as error:
            await desk.fetch()
            pushed = await _outcome(desk, pull.branch, push)
            if pushed is None and isinstance(error, RemoteError):
                raise
            if pushed is None:
                refusal = f"The forge refused the branch {pull.branch}. {error}"

    async def conclude(tx: Transaction) -> Pull:
        settled = replace(pull, pushing=None)
        if pushed:
            news = {"pushed_at": tx.now, "fits_base": None, "unsettled": True, "problem": None}
            settled = replace(settled, revision=push.revision, must_change=False, **news)
        case = await submitted_task.read_case(tx, pull.task)
        if case and case.submission.stage == "landing":
            verdict = verdicts.Published() if pushed else verdicts.LandingVoid()
            await submitted_task.give(tx, case, verdicts.Faulted(refusal) if refusal else verdict)
        if pushed:
            task = await tasks.load(tx.db, tx.project.id, pull.task)
            again = pull.revision and pull.revision.round == push.revision.round
            said = f"Restacked as {head[:10]}." if again else f"Pushed to {pull.branch}."
            tx.record(about(task, "pr.pushed", said, commit=head, branch=pull.branch))
        await store(tx, settled)
        return settled

    settled = await desk.write(conclude)
    desk.remember(settled)
    if refusal and settled.revision and settled.revision.round == push.revision.round:
        raise PushRefusedError(refusal)
    return settled


async def _outcome(desk: Desk, branch: str, push: Push) -> bool | None:
    """Whether the push has happened. None: not yet, and it still can."""
    tip = desk.heads.get(branch)
    if tip and await desk.mirror.contains(tip, push.revision.head):
        return True
    return None if tip == push.expected else False
