"""Carries out `wakeful task revise`: finds where the task's work is, and begins the change there.

`wakeful.domain.transitions.revisions` lists the three places.
"""

from collections.abc import Awaitable, Callable
from operator import itemgetter

from msgspec.structs import replace

from wakeful.db import pulls, tasks
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.model import Task
from wakeful.domain.transitions import pull_requests, revisions
from wakeful.git import history
from wakeful.runtime.job_context import JobContext
from wakeful_gates.delivery.branch import reworking
from wakeful_gates.delivery.branch.delivery import BranchDelivery
from wakeful_gates.delivery.forge.clients import ForgeClients
from wakeful_gates.delivery.forge_poll import poll_forge
from wakeful_gates.delivery.linked_revisions import link_revision
from wakeful_gates.queries import requests
from wakeful_gates.queries.requests import Answer, Request

_MERGED = "Its commit has been merged."


async def revise(job: JobContext, forges: ForgeClients, request: Request) -> Answer:
    """Begin the revision, and answer the request in the same transaction.

    Otherwise a crash between the two would have the revision begun a second time.
    """
    key, note, allow, unread = itemgetter("key", "note", "allow", "unread")(request.arguments)
    answer, begin_rework = Answer(""), None
    if job.project.settings.opens_pull_requests:
        # A person may have merged the pull request, or pushed to it, since the last poll.
        await poll_forge(job, forges)
    else:
        answer, begin_rework = await _prepare_rework(job, forges, key)

    async def store(tx: UnitOfWork) -> Answer:
        if not await requests.is_pending(tx.db, request):
            return answer  # This repeats a transaction that did commit.
        task = await tasks.lock(tx.db, tx.project.id, key)
        if begin_rework and task.status == "done":
            await begin_rework(tx)
        await _take_work_from_branch(tx, task)
        task = await tasks.lock(tx.db, tx.project.id, key)
        await tx.apply(requested := revisions.request(task, note, allow, unread=unread))
        await tasks.withdraw_approval(tx.db, task.id)
        assert requested.task
        if task.status == "done":
            linked = await link_revision(tx, requested.task, _MERGED)
            message = f"{key} has no unmerged commit to change, so this is a new task: {linked}."
            result = replace(answer, message=message, task=linked)
        else:
            result = replace(answer, message=_describe(task), task=key)
        await requests.close(tx.db, request, "done", result)
        return result

    return await job.database.write(store, lock_project=True, failpoint="answer")


async def _prepare_rework(
    job: JobContext, forges: ForgeClients, key: str
) -> tuple[Answer, Callable[[UnitOfWork], Awaitable[None]] | None]:
    """Bring the target up to date. If it has a commit for the task alone, prepare to rework it."""
    branch = BranchDelivery(job, forges)
    target = await branch.rebase()
    answer = Answer("", target.tip, branch.warnings)
    for commit in await history.own_commits(job.mirror, target.tip, [target.base]):
        if commit.task == key:
            return answer, await reworking.prepare(
                job, commit, commit.parents[0], target.base, revisions.REASON, for_conflict=False
            )
    return answer, None


async def _take_work_from_branch(tx: UnitOfWork, task: Task) -> None:
    """Have a published task go on from its branch as it is now, which may have been restacked."""
    pull = await pulls.load(tx.db, task.id) if task.published else None
    if pull and pull.revision and pull.awaits_merge(task):
        await tx.apply(pull_requests.replace_work(task, pull.revision.start_to_head))


def _describe(task: Task) -> str:
    queued = f"{task.key} is back in the queue, with your note."
    if task.rework:
        return f"{queued} The result will be folded into its commit."
    return f"{queued} The result will update its pull request." if task.published else queued
