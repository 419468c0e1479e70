"""Brings each pull request and its task in line with the forge, parents first."""

import time

from msgspec.structs import replace

from wakeful.branching.pull_stacks import PullStack
from wakeful.db import pulls
from wakeful.domain.pulls import StoredPull
from wakeful.forges import Forge
from wakeful.foundation.errors import WakefulError
from wakeful.runtime.job_context import JobContext
from wakeful_gates.delivery.pull_requests import feedback, human_commits, lifecycle, restacking
from wakeful_gates.delivery.pull_requests.context import PullContext
from wakeful_gates.delivery.pull_requests.forge_updates import (
    answer_merge_queue,
    open_or_update_pull_request,
)
from wakeful_gates.delivery.pull_requests.store import PullStore


async def reconcile_all(job: JobContext, forge: Forge, *, sign: bool = False) -> float:
    """Record merges and closes, then update each pull request that is still open.

    With `sign`, unsigned branches are signed. Return the seconds that the first part took.
    """
    started = time.monotonic()
    await forge.verify()
    stack = await job.database.read(lambda tx: PullStack.read(tx.db, tx.project.id))
    store = PullStore(job, forge, stack)
    failed = await lifecycle.record_merges_and_closes(store, list(stack.pulls.values()))
    closed = await store.read(lambda tx: pulls.recently_closed(tx.db, tx.project.id))
    failed |= await lifecycle.record_merges_and_closes(store, closed)
    seconds = time.monotonic() - started

    await store.reload_stack()
    if not store.stack.pulls:
        return seconds
    context = await PullContext.fetch(store)
    context.signs_again = sign
    for task in context.stack.in_order(context.stack.pulls):
        # One that could not be looked up may have been merged, and keeps its problem on record.
        if task not in failed and (pull := context.stack.pulls.get(task)):
            async with context.noting_problems(pull):
                await reconcile_one(context, pull)
    return seconds


async def reconcile_one(context: PullContext, pull: StoredPull) -> None:
    """Update one open pull request: first its branch, then the forge, and then read feedback."""
    if pull.merged_into:
        pull = await lifecycle.follow_host_branch(context, pull)
    if pull.revision and not pull.merged_into:
        pull = await _update_branch(context, pull)
    if pull.state != "open":
        await context.reload_stack()
        return
    if pull.revision and not pull.merged_into:
        pull = await open_or_update_pull_request(context, pull)
        if pull.awaits_merge(await context.load_task(pull.task)):
            await feedback.act_on_feedback(context, await answer_merge_queue(context, pull))
            return
    await context.save(replace(pull, awaits_forge=False, problem=None))


async def _update_branch(context: PullContext, pull: StoredPull) -> StoredPull:
    """Take in what people have pushed, and restack the branch if what it builds on has moved."""
    if missing := context.stack.missing_dependencies(pull.task):
        raise WakefulError(f"It comes after {missing[0].key}, which is {missing[0].status}.")
    if pull.number:
        # Retarget it before any tests run. Merged into a dead parent's branch, it would miss base.
        pull = await open_or_update_pull_request(context, pull)
    pull = await human_commits.adopt_commits(context, pull)
    if not pull.awaits_merge(await context.load_task(pull.task)):
        return pull
    if restacked := await restacking.restack(context, pull):
        return restacked
    return await lifecycle.close_as_already_merged(context, pull)
