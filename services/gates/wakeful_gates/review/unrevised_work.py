"""Finds a round that was to revise a task's work, and has left it as it was."""

import re

from wakeful.git.command import GitError
from wakeful.runtime.job_context import JobContext
from wakeful_gates.submissions import SubmittedTask

UNREVISED = (
    "A person asked for a change, and the work is still as they read it. Make the change, or ask "
    "a question if you cannot."
)
_ABOUT_THE_COMMIT = re.compile(r"\bcommits?\b", re.I)


async def is_unrevised(job: JobContext, submitted: SubmittedTask) -> bool:
    """Return whether a revision is pending, and the files are those that the person read.

    Another commit message counts as a change only if the note has the word "commit". A coder
    words its message anew in any round, and "message" alone may well mean an error message.
    """
    task, work, mirror = submitted.task, submitted.work, job.mirror
    pending = task.revisions.pending
    if not pending or not (read := pending.last_read):
        return False
    is_reworded = task.report.commit_message != pending.commit_message
    if is_reworded and _ABOUT_THE_COMMIT.search(pending.notes[-1]):
        return False
    try:
        await job.restore(work.commit, read.commit)
    except GitError:
        return False  # If it is the new work that is missing, the checks meet the same error.
    before = await mirror.merge(since=read.base, change=read.commit, onto=work.base)
    return before.tree == await mirror.tree(work.commit)
