"""Follows what people do with a pull request: merge it, close it, or open it again."""

from collections.abc import Collection, Iterable
from typing import Literal

from msgspec.structs import replace

from wakeful.db import pulls
from wakeful.domain.model import TERMINAL, Sha
from wakeful.domain.pulls import MergedInto, StoredPull
from wakeful.domain.transitions import pull_requests
from wakeful.forges import Forge, PullRequest
from wakeful_gates.delivery.pull_requests import human_commits, pushing
from wakeful_gates.delivery.pull_requests.context import PullContext
from wakeful_gates.delivery.pull_requests.store import PullStore

Ending = Literal["closed", "base_deleted", "merged", "merged_elsewhere"]


async def record_merges_and_closes(store: PullStore, stored: Iterable[StoredPull]) -> set[int]:
    """Ask the forge about each pull request, and bring its task in line with the answer.

    Each answer is stored before the next question, so that an outage loses none of them. Return
    the tasks for which this failed.
    """
    failed = set()
    for pull in stored:
        failed.add(pull.task)
        async with store.noting_problems(pull):
            await _follow(store, pull)
            failed.remove(pull.task)
    return failed


def classify_ending(ended: PullRequest, branches: Collection[str], base_name: str) -> Ending:
    """Say how a pull request that is no longer open has ended."""
    if ended.state == "merged":
        return "merged" if ended.base == base_name else "merged_elsewhere"
    # A forge closes a pull request by itself when the branch that it was aimed at is deleted.
    return "closed" if ended.base in branches else "base_deleted"


async def close_as_already_merged(context: PullContext, pull: StoredPull) -> StoredPull:
    """Finish a task whose change has reached base in another way, and close its pull request."""
    message = f"{context.base_name} has this work."
    await context.save(pull, lambda task, _: pull_requests.merged(task, context.base, message))
    return await _follow(context, pull)


async def follow_host_branch(context: PullContext, pull: StoredPull) -> StoredPull:
    """Follow a pull request that was merged into another task's branch, which is its host.

    It is done when the host is merged with its change. If the host ends in any other way, the task
    gets a new pull request.
    """
    merged_into = pull.merged_into
    assert merged_into
    host = await context.read(lambda tx: pulls.load(tx.db, merged_into.task))
    assert host
    if host.state == "open" and not host.merged_head:
        return pull
    if host.merged_head and await _still_contains(context, host.merged_head, pull):
        host_task = await context.load_task(host.task)
        if landed := host_task.landed:
            message = f"It was merged with {host_task.key}."
            ended = replace(pull, state="merged")
            return await context.save(ended, lambda t, _: pull_requests.merged(t, landed, message))
        if host.state == "open":
            return pull
    message = f"It was merged into {host.branch}, which does not bring it to {context.base_name}."
    return await context.announce(pull.renewed(), "pr.replaced", message)


async def _follow(store: PullStore, pull: StoredPull) -> StoredPull:
    """Act on the forge's state of one pull request. Git is used only where that needs it."""
    found = await _look_up(store.forge, pull)
    if pull.state == "closed":
        if found is None or found.state == "closed" or pull.revision is None:
            return pull
        pull = await _reopen(store, pull, pull.revision.round)
    if pull.pending_push:
        pull = await pushing.complete_push(await PullContext.fetch(store), pull)
    if pull.merged_into:
        return await _close_if_task_ended(store, pull, None)
    pull = replace(pull, number=found and found.number, url=found and found.url)
    if found and found.state != "open":
        return await _record_ending(await PullContext.fetch(store), pull, found)
    return await _close_if_task_ended(store, pull, found)


async def _look_up(forge: Forge, pull: StoredPull) -> PullRequest | None:
    if pull.merged_into and pull.state == "open":
        return None  # It has been merged, so the forge has no more news of it.
    if pull.number:
        return await forge.pull(pull.number)
    if pull.revision is None:
        return None
    # It may have been opened just before a crash, so that its number was never stored.
    candidates = await forge.pulls(pull.branch)
    return next((c for c in candidates if c.state == "open" or str(pull.marker) in c.body), None)


async def _reopen(store: PullStore, pull: StoredPull, round: int) -> StoredPull:
    again, message = replace(pull, state="open"), f"Pull request {pull.number} was opened again."
    return await store.save(again, lambda task, _: pull_requests.reopened(task, round, message))


async def _close_if_task_ended(
    store: PullStore, pull: StoredPull, found: PullRequest | None
) -> StoredPull:
    """Store an open pull request, or close it if its task is cancelled or done."""
    task = await store.load_task(pull.task)
    if task.status not in TERMINAL:
        return await store.save(pull)
    if found:
        why = "This work is merged already." if task.status == "done" else "Its task is cancelled."
        await store.forge.comment("pull", found.number, why, once=f"closed-{pull.marker}")
        await store.forge.close_pull(found.number)
    return await store.save(replace(pull, state="closed", awaits_forge=False, problem=None))


async def _record_ending(context: PullContext, pull: StoredPull, found: PullRequest) -> StoredPull:
    """Record a close, which cancels the task, or a merge into base, which finishes it."""
    pull, name = replace(pull, awaits_forge=False, problem=None), f"Pull request {found.number}"
    match classify_ending(found, context.heads, context.base_name):
        case "closed":
            ended, message = replace(pull, state="closed"), f"{name} was closed."
            return await context.save(ended, lambda task, _: pull_requests.closed(task, message))
        case "base_deleted":
            message = f"The forge closed {name.lower()}, because {found.base} was deleted."
            return await context.announce(pull.renewed(), "pr.replaced", message)
        case "merged":
            ended = replace(pull, state="merged", merged_head=found.head)
            commit = found.merged_as or context.base
            message = f"{name} is merged into {found.base}."
            return await context.save(ended, lambda t, _: pull_requests.merged(t, commit, message))
        case "merged_elsewhere":
            return await _record_host(context, replace(pull, merged_head=found.head), found)


async def _record_host(context: PullContext, pull: StoredPull, found: PullRequest) -> StoredPull:
    """Record a merge into a branch that is not base. Unless that is a task's, open another."""
    has_new_commits = pull.revision and found.head != pull.revision.head
    if has_new_commits and pull.awaits_merge(await context.load_task(pull.task)):
        # Its branch may be deleted by now, and with it what others had merged into that.
        await context.job.restore(found.head)
        revision = await human_commits.revision_at(context, pull, found.head)
        pull, work = replace(pull, revision=revision), revision.start_to_head
        await context.save(pull, lambda task, _: pull_requests.replace_work(task, work))
    message = (
        f"Pull request {found.number} is merged into {found.base}. "
        f"{context.base_name} does not have it yet."
    )
    host = await context.read(lambda tx: pulls.of_branch(tx.db, tx.project.id, found.base))
    if host is None:
        return await context.announce(pull.renewed(), "pr.replaced", message)
    merged_into = MergedInto(host.task, found.merged_as or found.head)
    return await context.announce(replace(pull, merged_into=merged_into), "pr.folded", message)


async def _still_contains(context: PullContext, head: Sha, pull: StoredPull) -> bool:
    """Return whether the host had the pull request's merge at `head`, and had not undone it."""
    assert pull.merged_into
    mirror, merge = context.job.mirror, pull.merged_into.commit
    change = (await context.builder.restore_revision(pull.task)).change
    await context.job.restore(head)
    if not await mirror.has_commit(merge) or not await mirror.contains(head, merge):
        return False
    return not await mirror.has_change(head, since=change.commit, change=change.base)
