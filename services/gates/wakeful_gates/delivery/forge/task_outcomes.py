"""Tells the forge about tasks that are blocked or done."""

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


async def report_outcomes(job: JobContext, forge: Forge, *, close_issues: bool) -> None:
    """Comment on each blocked task's issue or pull request, and close the issues of done tasks."""
    for news in await job.database.read(
        lambda tx: delivered_tasks.unreported(tx.db, tx.project.id)
    ):
        problem = None
        try:
            await _report(forge, news, close_issues)
        except (ForgeUnavailableError, TokenError):
            raise
        except ForgeError as error:
            problem = f"The forge could not be told that it is {news.task.status}. {error}"
        await job.database.write(partial(_mark_reported, news, problem), lock_project=True)


async def _report(forge: Forge, news: UnreportedTask, close_issues: bool) -> None:
    task = news.task
    if task.block and (number := news.issue or news.open_pull):
        text = templates.blocked_comment(task.key, task.block.reason, question=task.question)
        marker = f"blocked-{news.changed_at:%Y%m%d%H%M%S%f}"
        with failpoints.around("comment"):
            await forge.comment("issue" if news.issue else "pull", number, text, once=marker)
    elif task.status == "done" and news.issue and close_issues:
        # A forge closes an issue only on a merge into the default branch, and not always then.
        issue = await forge.issue(news.issue)
        if issue and issue.open:
            await forge.close_issue(news.issue)


async def _mark_reported(news: UnreportedTask, problem: str | None, tx: UnitOfWork) -> None:
    task = await tasks.lock(tx.db, tx.project.id, news.task.id)
    # A status that has changed again meanwhile is reported at the next poll.
    if await delivered_tasks.status_changed_at(tx.db, task.id) == news.changed_at:
        await tx.apply(pull_requests.forge_updated(task))
    if problem:
        tx.record(Event("pr.problem", problem, task=task.key))
