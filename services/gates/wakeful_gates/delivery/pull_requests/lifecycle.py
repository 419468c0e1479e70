"""What people have done with a pull request: merged it, closed it, or opened it again."""

from uuid import uuid4

from msgspec.structs import replace

from wakeful.db import pulls
from wakeful.domain.model import TERMINAL, Sha, Snapshot
from wakeful.domain.pulls import MergedInto, Pull
from wakeful.domain.transitions import pull_requests as machine
from wakeful.forges import PullRequest
from wakeful_gates.delivery.pull_requests import human_commits, pushing
from wakeful_gates.delivery.pull_requests.context import PullContext, awaits_person


async def observe(context: PullContext, pull: Pull) -> Pull:
    """Bring the task in line with its pull request, or close that of a task which has ended."""
    # One that is inside another's branch has been merged, and the forge has no more news of it.
    found = None if pull.merged_into else await _locate(context, pull)
    if pull.pending_push or (found and found.state != "open"):
        await context.fetch()
    if pull.pending_push:
        pull = await pushing.complete_push(context, pull)
    if found and found.state != "open":
        return await _end(context, pull, found)
    if not pull.merged_into:
        pull = replace(pull, number=found and found.number, url=found and found.url)
    task = await context.task(pull.task)
    if task.status not in TERMINAL:
        return await context.save(pull)
    if found:
        why = "This work is merged already." if task.status == "done" else "Its task is cancelled."
        await context.forge.comment("pull", found.number, why, once=f"closed-{pull.marker}")
        await context.forge.close_pull(found.number)
    return await context.save(replace(pull, state="closed", awaits_forge=False, problem=None))


def anew(pull: Pull) -> Pull:
    """The same branch, for another pull request."""
    blank = replace(
        pull, number=None, url=None, sent_digest=None, merged_into=None, merged_head=None
    )
    return replace(blank, state="open", marker=uuid4(), awaits_forge=True)


async def reconsider(context: PullContext, pull: Pull) -> Pull:
    """A closed one may have been opened again, and merged."""
    assert pull.number
    found = await context.forge.pull(pull.number)
    if found is None or found.state == "closed" or pull.revision is None:
        return pull
    round, said = pull.revision.round, f"Pull request {pull.number} was opened again."
    again = replace(pull, state="open")
    await context.save(again, lambda task, _: machine.reopened(task, round, said))
    return await observe(context, again)


async def follow_host(context: PullContext, pull: Pull) -> Pull:
    """One that was merged into another task's branch is done with that, if it is still there."""
    merged_into = pull.merged_into
    assert merged_into
    host = await context.read(lambda tx: pulls.load(tx.db, merged_into.task))
    assert host
    if host.state == "open" and not host.merged_head:
        return pull
    if host.merged_head and await _carries(context, host.merged_head, pull):
        if landed := (hosting := await context.task(host.task)).landed:
            said = f"It was merged with {hosting.key}."
            ended = replace(pull, state="merged")
            return await context.save(ended, lambda task, _: machine.merged(task, landed, said))
        if host.state == "open":
            return pull
    said = f"It was merged into {host.branch}, which does not bring it to {context.base_name}."
    return await context.announce(anew(pull), "pr.replaced", said)


async def _carries(context: PullContext, head: Sha, pull: Pull) -> bool:
    """Whether the branch had the pull request at this commit, and had not undone it."""
    assert pull.merged_into
    mirror, change = context.mirror, (await context.builder.obtain(pull.task)).change
    await context.restore(head)
    if not await mirror.has(pull.merged_into.commit) or not await mirror.contains(
        head, pull.merged_into.commit
    ):
        return False
    return not await mirror.has_change(head, since=change.commit, change=change.base)


async def _locate(context: PullContext, pull: Pull) -> PullRequest | None:
    if pull.number:
        return await context.forge.pull(pull.number)
    if pull.revision is None:
        return None
    candidates = await context.forge.pulls(pull.branch)
    return next((c for c in candidates if c.state == "open" or str(pull.marker) in c.body), None)


async def _end(context: PullContext, pull: Pull, found: PullRequest) -> Pull:
    pull = replace(pull, number=found.number, url=found.url, awaits_forge=False, problem=None)
    name = f"Pull request {found.number}"
    if found.state == "closed" and found.base in context.heads:
        ended = replace(pull, state="closed")
        return await context.save(
            ended, lambda task, _: machine.closed(task, f"{name} was closed.")
        )
    if found.state == "closed":
        said = f"The forge closed {name.lower()}, because {found.base} was deleted."
        return await context.announce(anew(pull), "pr.replaced", said)
    pull = replace(pull, merged_head=found.head)
    said = f"{name} is merged into {found.base}."
    if found.base == context.base_name:
        ended, commit = replace(pull, state="merged"), found.merged_as or context.base
        return await context.save(ended, lambda task, _: machine.merged(task, commit, said))
    if (
        pull.revision
        and found.head != pull.revision.head
        and awaits_person(await context.task(pull.task), pull)
    ):
        # Its branch may be gone, and with it what others merged into that.
        await context.restore(found.head)
        revision = await human_commits.as_pushed(context, pull, found.head)
        pull, work = (
            replace(pull, revision=revision),
            Snapshot(revision.start_point.commit, revision.head),
        )
        await context.save(pull, lambda task, _: machine.replace_work(task, work))
    said += f" {context.base_name} does not have it yet."
    host = await context.read(lambda tx: pulls.of_branch(tx.db, tx.project.id, found.base))
    if host is None:
        return await context.announce(anew(pull), "pr.replaced", said)
    merged_into = MergedInto(host.task, found.merged_as or found.head)
    return await context.announce(replace(pull, merged_into=merged_into), "pr.folded", said)
