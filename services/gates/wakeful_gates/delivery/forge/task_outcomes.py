"""Tells a pull request that its task is blocked."""

from functools import partial

from wakeful.db import tasks
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.transitions import pull_requests
from wakeful.domain.transitions.transition import Event
from wakeful.forges import Forge, ForgeError, ForgeUnavailableError, TokenError
from wakeful.foundation import failpoints
from wakeful.runtime.job_context import JobContext
from wakeful_gates.delivery.forge import templates
from wakeful_gates.queries import delivered_tasks
from wakeful_gates.queries.delivered_tasks import UnreportedTask


async def report_outcomes(job: JobContext, forge: Forge) -> None:
    """Comment on each blocked task's pull request, unless the task has an issue to be told."""
    for news in await job.database.read(
        lambda tx: delivered_tasks.unreported(tx.db, tx.project.id)
    ):
        problem = None
        try:
            await _report(forge, news)
        except (ForgeUnavailableError, TokenError):
            raise
        except ForgeError as error:
            problem = f"The forge could not be told that it is {news.task.status}. {error}"
        await job.database.write(partial(_mark_reported, news, problem), lock_project=True)


async def _report(forge: Forge, news: UnreportedTask) -> None:
    task = news.task
    if task.block and news.open_pull and not task.from_issue:
        text = templates.blocked_comment(task.key, task.block.reason, question=task.question)
        marker = templates.blocked_marker(news.changed_at)
        with failpoints.around("comment"):
            await forge.comment("pull", news.open_pull, text, once=marker)


async def _mark_reported(news: UnreportedTask, problem: str | None, tx: UnitOfWork) -> None:
    task = await tasks.lock(tx.db, tx.project.id, news.task.id)
    # A status that has changed again meanwhile is reported at the next poll.
    if await delivered_tasks.status_changed_at(tx.db, task.id) == news.changed_at:
        await tx.apply(pull_requests.forge_updated(task))
    if problem:
        tx.record(Event("pr.problem", problem, task=task.key))
