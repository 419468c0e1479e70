"""What people have done with a pull request: merged it, closed it, or pushed to its branch."""

from uuid import uuid4

from msgspec.structs import replace

from wakeful.machine import forge as machine
from wakeful.model import Sha, Work
from wakeful.store.pulls import Pull, Revision
from wakeful_gates.forges import PullRequest
from wakeful_gates.landing import history
from wakeful_gates.pulls import branches
from wakeful_gates.pulls.desk import Desk


async def observe(desk: Desk, pull: Pull) -> Pull:
    """Bring the task in line with its pull request, or close that of a task which has ended."""
    found = await _locate(desk, pull)
    if pull.pushing or (found and found.state != "open"):
        await desk.fetch()
    if pull.pushing:
        pull = await branches.settle(desk, pull)
    if found and found.state != "open":
        return await _end(desk, pull, found)
    pull = replace(pull, number=found and found.number, url=found and found.url)
    task = await desk.task(pull.task)
    if task.status not in ("done", "cancelled", "reverted"):
        return await desk.save(pull)
    if found:
        why = "This work is merged already." if task.status == "done" else "Its task is cancelled."
        await desk.forge.comment("pull", found.number, why, once=f"closed-{pull.marker}")
        await desk.forge.close_pull(found.number)
    return await desk.save(replace(pull, state="closed", unsettled=False, problem=None))


def anew(pull: Pull) -> Pull:
    """The same branch, for another pull request."""
    return replace(
        pull, state="open", marker=uuid4(), number=None, url=None, shown=None, unsettled=True
    )


async def as_pushed(desk: Desk, pull: Pull, tip: Sha) -> Revision:
    """The branch as a person has left it. They may have merged or rebased onto a newer footing."""
    before, mirror = pull.revision, desk.mirror
    assert before
    under = before.footing.commit
    await desk.stacker.restore(under)
    parents = desk.stack.heads(desk.stack.parents(pull.task)).values()
    for candidate in (desk.base, *parents):
        await desk.stacker.restore(candidate)
        fork = await history.merge_base(mirror, tip, candidate)
        if fork and await mirror.contains(tip, under) and not await mirror.contains(fork, under):
            continue
        under = fork or under
    await desk.keep(Work(under, tip))
    return replace(
        before,
        head=tip,
        footing=replace(before.footing, commit=under),
        empty=await mirror.tree(tip) == await mirror.tree(under),
        by_hand=True,
    )


async def _locate(desk: Desk, pull: Pull) -> PullRequest | None:
    if pull.number:
        return await desk.forge.pull(pull.number)
    if pull.revision is None:
        return None
    candidates = await desk.forge.pulls(pull.branch)
    return next((c for c in candidates if c.state == "open" or str(pull.marker) in c.body), None)


async def _end(desk: Desk, pull: Pull, found: PullRequest) -> Pull:
    pull = replace(pull, number=found.number, url=found.url)
    ended = replace(pull, state=found.state, unsettled=False, problem=None)
    name = f"Pull request {found.number}"
    if found.state == "merged" and found.base == desk.base_name:
        commit = found.merged_as or desk.base
        said = f"{name} is merged into {found.base}."
        return await desk.save(ended, lambda task, _: machine.merged(task, commit, said))
    if found.state == "merged":
        said = f"{name} was merged into {found.base}, so {desk.base_name} does not have it yet."
    elif found.base not in desk.heads:
        said = f"The forge closed {name.lower()}, because {found.base} was deleted."
    else:
        return await desk.save(ended, lambda task, _: machine.closed(task, f"{name} was closed."))
    return await desk.announce(anew(pull), "pr.replaced", said)
