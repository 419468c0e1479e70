"""Lets a task that is resolving a conflict land before other tasks that change the same files.

Otherwise newer work would land during each of its rounds, and it could conflict again every time.
Among several such tasks the oldest goes first, so no two ever wait for each other.
"""

from wakeful.domain.model import Snapshot
from wakeful.domain.transitions import verdicts
from wakeful.runtime.job_context import JobContext
from wakeful_gates.checks.diff import list_changed_paths
from wakeful_gates.queries import task_queues
from wakeful_gates.submissions import SubmittedTask


async def find_reason_to_wait(job: JobContext, submitted: SubmittedTask) -> verdicts.Yielded | None:
    """Return the verdict that makes the task wait, if another has priority on one of its files."""
    task = submitted.task
    rivals = await job.database.unfenced.read(
        lambda db: task_queues.with_priority_over(db, task.id)
    )
    files = await _changed_files(job, submitted.work) if rivals else set()
    for rival in rivals:
        if rival.work and (shared := files & await _changed_files(job, rival.work)):
            return verdicts.Yielded(rival.id, rival.key, sorted(shared))
    return None


async def _changed_files(job: JobContext, work: Snapshot) -> set[str]:
    await job.restore(work.commit)
    return await list_changed_paths(job.mirror, work)
