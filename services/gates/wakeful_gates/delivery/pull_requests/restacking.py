"""Keeps a waiting branch on what it should stand on."""

from msgspec.structs import replace

from wakeful.db.pulls import Pull
from wakeful.domain.transitions import pull_requests as machine
from wakeful.domain.transitions import verdicts
from wakeful.foundation.errors import WakefulError
from wakeful_gates.delivery.pull_requests import lifecycle, pushing
from wakeful_gates.delivery.pull_requests.context import Desk
from wakeful_gates.review import submitted_task

_TOGETHER = "Its pull request was restacked, and it fails on what it now builds on."


async def restack(desk: Desk, pull: Pull) -> Pull:
    """A branch on base is left alone while it merges, since a push costs it its approvals."""
    mirror, before = desk.mirror, await desk.stacker.obtain(pull.task)
    stands = not desk.stack.has_moved_beneath(pull.task) and pull.branch in desk.heads
    if stands and (before.footing.parent or pull.fits_base == desk.base):
        return pull
    footing, change = await desk.stacker.footing(pull.task, desk.base), before.change
    await desk.restore(change.base, change.commit)
    merge = await mirror.merge(since=change.base, change=change.commit, onto=footing.commit)
    if not footing.parent and not merge.conflicts and merge.tree == await mirror.tree(desk.base):
        said = f"{desk.base_name} has this work."
        pull = await desk.save(pull, lambda task, _: machine.merged(task, desk.base, said))
        return await lifecycle.observe(desk, pull)
    if before.had and before.by_hand:
        raise WakefulError(
            "A person took its work off the branch. Put it back, or cancel the task."
        )
    if merge.conflicts:
        other = "what it is stacked on" if footing.parent else desk.base_name
        conflict = verdicts.Conflicted(submitted_task.paths(merge.conflicts), other)
        return await desk.send_back(pull, conflict, fails=f"It conflicts with {other}.")
    if stands:
        return await desk.save(replace(pull, fits_base=desk.base))

    brief = await desk.brief(pull.task)
    push = await pushing.next_push(
        desk, pull, brief, merge.tree, footing, round=before.round, results=before.results
    )
    if merge.tree != await mirror.tree(before.head) and not push.revision.empty:
        result = await desk.retest(brief, footing.commit, push.revision.head)
        if not result.passed:
            rejected = verdicts.Rejected(submitted_task.findings([result], _TOGETHER))
            return await desk.send_back(pull, rejected, fails="It fails on what it now builds on.")
    return await pushing.settle(desk, await desk.save(replace(pull, pushing=push)))
