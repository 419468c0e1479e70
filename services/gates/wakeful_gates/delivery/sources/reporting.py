"""Tells each issue how far its task has come, and passes replies on to the coders that asked."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from wakeful.backlogs.issues import visible_text
from wakeful.db import targets, task_sources, tasks
from wakeful.db.task_sources import IssueTask
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.issues import Progress
from wakeful.domain.transitions import user_actions
from wakeful.forges import ForgeError, ForgeUnavailableError, TokenError
from wakeful.foundation import failpoints
from wakeful.foundation.text import cut_middle, one_line
from wakeful.git import history
from wakeful.runtime.job_context import JobContext
from wakeful.sources import Reply, TaskSource
from wakeful_gates.delivery.forge import templates
from wakeful_gates.queries import delivered_tasks

_ANSWER_LENGTH = 20_000


async def report_progress(
    job: JobContext, source: TaskSource, items: Sequence[IssueTask], warnings: list[str]
) -> None:
    """Move the issues, and comment on those of blocked tasks. A refusal is not tried again."""
    unmerged = await _unmerged_keys(job) if any(item.task.landed for item in items) else set()
    for item in items:
        task, progress = item.task, _progress(item, unmerged)
        if progress and progress != item.reported:
            with _warning_of_refusal(warnings, f"{item.issue} could not be moved."):
                await source.move(item.issue, progress)
        elif not item.has_news:
            continue
        if task.block:
            text = templates.blocked_comment(
                task.key, task.block.reason, question=task.question, takes_replies=True
            )
            failed = f"{item.issue} could not be told that its task is blocked."
            with _warning_of_refusal(warnings, failed), failpoints.around("comment"):
                await source.comment(item.issue, text, once=_marker(item))
        await job.database.write(partial(_mark_reported, item, progress), lock_project=True)


async def take_answers(
    job: JobContext, source: TaskSource, items: Sequence[IssueTask], warnings: list[str]
) -> None:
    """Unblock each task whose question has a reply from a person who may answer it."""
    for item in (item for item in items if item.task.question):
        replies: list[Reply] = []
        with _warning_of_refusal(warnings, f"The replies on {item.issue} could not be read."):
            found = await source.replies(item.issue, to=_marker(item))
            # A comment that closes the issue, such as "We no longer want this", is no answer.
            replies = found if found and await source.is_open(item.issue) else []
        why = "has no write access" if source.repository else "is not in tracker_users"
        warnings += [
            f"{item.issue}: a reply is ignored, because {one_line(reply.author)} {why}."
            for reply in replies
            if not reply.may_answer
        ]
        if answers := [reply for reply in replies if reply.may_answer and visible_text(reply.text)]:
            await job.database.write(partial(_unblock, item, answers), lock_project=True)


def _progress(item: IssueTask, unmerged: set[str]) -> Progress | None:
    task = item.task
    if task.landed:
        return "review" if task.key in unmerged and item.reported != "done" else "done"
    if task.status == "approved":
        return "review"
    return "started" if task.rounds else item.reported


async def _unmerged_keys(job: JobContext) -> set[str]:
    """Return the keys of the tasks that were on a target, and not on base, at its last rebuild."""
    keys: set[str] = set()
    for target in await job.database.read(lambda tx: targets.load_all(tx.db, tx.project.id)):
        if target.tip and target.built_on and target.tip != target.built_on:
            if not await job.mirror.has_commit(target.tip):
                await job.mirror.fetch()
            commits = await history.own_commits(job.mirror, target.tip, [target.built_on])
            keys.update(key for commit in commits for key in commit.keys)
    return keys


def _marker(item: IssueTask) -> str:
    return templates.blocked_marker(item.changed_at)


@contextmanager
def _warning_of_refusal(warnings: list[str], what: str) -> Iterator[None]:
    """Turn an error that concerns only one issue into a warning, so that it holds up no other."""
    try:
        yield
    except (ForgeUnavailableError, TokenError):
        raise
    except ForgeError as error:
        warnings.append(f"{what} {error}")


async def _mark_reported(item: IssueTask, progress: Progress | None, tx: UnitOfWork) -> None:
    await task_sources.mark_reported(tx.db, item, progress)


async def _unblock(item: IssueTask, answers: Sequence[Reply], tx: UnitOfWork) -> None:
    task = await tasks.lock(tx.db, tx.project.id, item.task.id)
    # The question may have been answered in another way meanwhile, and a new one asked.
    if await delivered_tasks.status_changed_at(tx.db, task.id) == item.changed_at:
        note = cut_middle("\n\n".join(visible_text(it.text) for it in answers), _ANSWER_LENGTH)
        tx.by = one_line(answers[0].author)
        await tx.apply(user_actions.unblock(task, note=note, fresh=False, budget_micros=None))
