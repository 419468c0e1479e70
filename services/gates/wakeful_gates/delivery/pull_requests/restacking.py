"""Keeps a waiting branch on what it should stand on."""

from msgspec.structs import replace

from wakeful.domain.pulls import Pull
from wakeful.domain.transitions import pull_requests as machine
from wakeful.domain.transitions import verdicts
from wakeful.foundation.errors import WakefulError
from wakeful_gates.delivery.pull_requests import lifecycle, pushing
from wakeful_gates.delivery.pull_requests.context import PullContext
from wakeful_gates.review import submitted_task

_TOGETHER = "Its pull request was restacked, and it fails on what it now builds on."


async def restack(context: PullContext, pull: Pull) -> Pull:
    """A branch on base is left alone while it merges, since a push costs it its approvals."""
    mirror, before = context.mirror, await context.builder.obtain(pull.task)
    stands = not context.stack.has_moved_beneath(pull.task) and pull.branch in context.heads
    if stands and (before.start_point.parent or pull.merges_with_base == context.base):
        return pull
    start_point, change = await context.builder.start_point(pull.task, context.base), before.change
    await context.restore(change.base, change.commit)
    merge = await mirror.merge(since=change.base, change=change.commit, onto=start_point.commit)
    if (
        not start_point.parent
        and not merge.conflicts
        and merge.tree == await mirror.tree(context.base)
    ):
        said = f"{context.base_name} has this work."
        pull = await context.save(pull, lambda task, _: machine.merged(task, context.base, said))
        return await lifecycle.observe(context, pull)
    if before.last_change and before.has_human_commits:
        raise WakefulError(
            "A person took its work off the branch. Put it back, or cancel the task."
        )
    if merge.conflicts:
        other = "what it is stacked on" if start_point.parent else context.base_name
        conflict = verdicts.Conflicted(submitted_task.paths(merge.conflicts), other)
        return await context.send_back(pull, conflict, fails=f"It conflicts with {other}.")
    if stands:
        return await context.save(replace(pull, merges_with_base=context.base))

    spec = await context.spec(pull.task)
    push = await pushing.next_push(
        context, pull, spec, merge.tree, start_point, round=before.round, results=before.results
    )
    if merge.tree != await mirror.tree(before.head) and not push.revision.empty:
        result = await context.retest(spec, start_point.commit, push.revision.head)
        if not result.passed:
            rejected = verdicts.Rejected(submitted_task.findings([result], _TOGETHER))
            return await context.send_back(
                pull, rejected, fails="It fails on what it now builds on."
            )
    return await pushing.complete_push(
        context, await context.save(replace(pull, pending_push=push))
    )
