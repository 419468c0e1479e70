"""Rebuilds a waiting branch when base, or a pull request that it is stacked on, has moved."""

from msgspec.structs import replace

from wakeful.domain.pulls import StoredPull
from wakeful.domain.transitions import verdicts
from wakeful.foundation.errors import WakefulError
from wakeful.git.late_signing import unsigned_commits
from wakeful_gates.delivery.pull_requests import pushing
from wakeful_gates.delivery.pull_requests.context import PullContext
from wakeful_gates.review.findings import rejection

_FAILS_TOGETHER = "Its pull request was restacked, and it fails on what it now builds on."


async def restack(context: PullContext, pull: StoredPull) -> StoredPull | None:
    """Restack the branch if it needs that. Return None if base already has its change.

    A branch on base is left alone while it merges cleanly, since a push costs it its approvals.
    """
    mirror, before = context.job.mirror, await context.builder.restore_revision(pull.task)
    is_in_place = not context.stack.parents_moved(pull.task) and pull.branch in context.heads
    if is_in_place and context.signs_again and not before.has_human_commits:
        start = before.start_point
        below = start.parent_head or start.commit
        is_in_place = not await unsigned_commits(mirror.git, before.head, below)
    if is_in_place and (before.start_point.parent or pull.merges_with_base == context.base):
        return pull

    start, change = await context.builder.start_point(pull.task, context.base), before.change
    await context.job.restore(change.base, change.commit)
    merge = await mirror.merge(since=change.base, change=change.commit, onto=start.commit)
    if not start.parent and not merge.conflicts and merge.tree == await mirror.tree(context.base):
        return None
    if before.last_change and before.has_human_commits:
        raise WakefulError(
            "A person took its work off the branch. Put it back, or cancel the task."
        )
    if merge.conflicts:
        other = "what it is stacked on" if start.parent else context.base_name
        conflict = verdicts.Conflicted(merge.conflicts, other)
        return await context.send_back(pull, conflict, qa_failure=f"It conflicts with {other}.")
    if is_in_place:
        return await context.save(replace(pull, merges_with_base=context.base))

    spec = await context.load_spec(pull.task)
    push = await pushing.prepare_push(
        context, pull, spec, merge.tree, start, round=before.round, results=before.results
    )
    if merge.tree != await mirror.tree(before.head) and not push.revision.empty:
        result = await context.retest(spec, start.commit, push.revision.head)
        if not result.passed:
            verdict = rejection(result, _FAILS_TOGETHER)
            status = "It fails on what it now builds on."
            return await context.send_back(pull, verdict, qa_failure=status)
    stored = await context.save(replace(pull, pending_push=push))
    return await pushing.complete_push(context, stored)
