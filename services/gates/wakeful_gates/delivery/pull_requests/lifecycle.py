"""What people have done with a pull request: merged it, closed it, or opened it again."""

from uuid import uuid4

from msgspec.structs import replace

from wakeful.db import pulls
from wakeful.db.pulls import Inside, Pull
from wakeful.domain.model import OVER, Sha, Work
from wakeful.domain.transitions import pull_requests as machine
from wakeful.forges import PullRequest
from wakeful_gates.delivery.pull_requests import human_commits, pushing
from wakeful_gates.delivery.pull_requests.context import Desk, awaits_person


async def observe(desk: Desk, pull: Pull) -> Pull:
    """Bring the task in line with its pull request, or close that of a task which has ended."""
    # One that is inside another's branch has been merged, and the forge has no more news of it.
    found = None if pull.inside else await _locate(desk, pull)
    if pull.pushing or (found and found.state != "open"):
        await desk.fetch()
    if pull.pushing:
        pull = await pushing.settle(desk, pull)
    if found and found.state != "open":
        return await _end(desk, pull, found)
    if not pull.inside:
        pull = replace(pull, number=found and found.number, url=found and found.url)
    task = await desk.task(pull.task)
    if task.status not in OVER:
        return await desk.save(pull)
    if found:
        why = "This work is merged already." if task.status == "done" else "Its task is cancelled."
        await desk.forge.comment("pull", found.number, why, once=f"closed-{pull.marker}")
        await desk.forge.close_pull(found.number)
    return await desk.save(replace(pull, state="closed", unsettled=False, problem=None))


def anew(pull: Pull) -> Pull:
    """The same branch, for another pull request."""
    blank = replace(pull, number=None, url=None, shown=None, inside=None, merged_head=None)
    return replace(blank, state="open", marker=uuid4(), unsettled=True)


async def reconsider(desk: Desk, pull: Pull) -> Pull:
    """A closed one may have been opened again, and merged."""
    assert pull.number
    found = await desk.forge.pull(pull.number)
    if found is None or found.state == "closed" or pull.revision is None:
        return pull
    round, said = pull.revision.round, f"Pull request {pull.number} was opened again."
    again = replace(pull, state="open")
    await desk.save(again, lambda task, _: machine.reopened(task, round, said))
    return await observe(desk, again)


async def follow_host(desk: Desk, pull: Pull) -> Pull:
    """One that was merged into another task's branch is done with that, if it is still there."""
    inside = pull.inside
    assert inside
    host = await desk.read(lambda tx: pulls.load(tx.db, inside.task))
    assert host
    if host.state == "open" and not host.merged_head:
        return pull
    if host.merged_head and await _carries(desk, host.merged_head, pull):
        if landed := (hosting := await desk.task(host.task)).landed:
            said = f"It was merged with {hosting.key}."
            ended = replace(pull, state="merged")
            return await desk.save(ended, lambda task, _: machine.merged(task, landed, said))
        if host.state == "open":
            return pull
    said = f"It was merged into {host.branch}, which does not bring it to {desk.base_name}."
    return await desk.announce(anew(pull), "pr.replaced", said)


async def _carries(desk: Desk, head: Sha, pull: Pull) -> bool:
    """Whether the branch had the pull request at this commit, and had not undone it."""
    assert pull.inside
    mirror, change = desk.mirror, (await desk.stacker.obtain(pull.task)).change
    await desk.restore(head)
    if not await mirror.has(pull.inside.commit) or not await mirror.contains(
        head, pull.inside.commit
    ):
        return False
    return not await mirror.holds(head, since=change.commit, change=change.base)


async def _locate(desk: Desk, pull: Pull) -> PullRequest | None:
    if pull.number:
        return await desk.forge.pull(pull.number)
    if pull.revision is None:
        return None
    candidates = await desk.forge.pulls(pull.branch)
    return next((c for c in candidates if c.state == "open" or str(pull.marker) in c.body), None)


async def _end(desk: Desk, pull: Pull, found: PullRequest) -> Pull:
    pull = replace(pull, number=found.number, url=found.url, unsettled=False, problem=None)
    name = f"Pull request {found.number}"
    if found.state == "closed" and found.base in desk.heads:
        ended = replace(pull, state="closed")
        return await desk.save(ended, lambda task, _: machine.closed(task, f"{name} was closed."))
    if found.state == "closed":
        said = f"The forge closed {name.lower()}, because {found.base} was deleted."
        return await desk.announce(anew(pull), "pr.replaced", said)
    pull = replace(pull, merged_head=found.head)
    said = f"{name} is merged into {found.base}."
    if found.base == desk.base_name:
        ended, commit = replace(pull, state="merged"), found.merged_as or desk.base
        return await desk.save(ended, lambda task, _: machine.merged(task, commit, said))
    if (
        pull.revision
        and found.head != pull.revision.head
        and awaits_person(await desk.task(pull.task), pull)
    ):
        # Its branch may be gone, and with it what others merged into that.
        await desk.restore(found.head)
        revision = await human_commits.as_pushed(desk, pull, found.head)
        pull, work = replace(pull, revision=revision), Work(revision.footing.commit, revision.head)
        await desk.save(pull, lambda task, _: machine.take_in(task, work))
    said += f" {desk.base_name} does not have it yet."
    host = await desk.read(lambda tx: pulls.of_branch(tx.db, tx.project.id, found.base))
    if host is None:
        return await desk.announce(anew(pull), "pr.replaced", said)
    inside = Inside(host.task, found.merged_as or found.head)
    return await desk.announce(replace(pull, inside=inside), "pr.folded", said)
