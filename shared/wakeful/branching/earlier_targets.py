"""Finds dependencies that landed on an earlier target, before the user named another."""

from wakeful.db import targets
from wakeful.domain.model import Sha, Task
from wakeful.git.command import GitError
from wakeful.runtime.job_context import JobContext


async def missing_dependency_reason(job: JobContext, task: Task, tip: Sha) -> str | None:
    """Explain why the task cannot build on this tip of the target, or return None if it can."""
    target, mirror = job.project.settings.target, job.mirror
    candidates = await job.database.unfenced.read(
        lambda db: targets.dependencies_by_other_target(db, task.id, target)
    )
    for key, landed, name, earlier_tip in candidates:
        try:
            await job.restore(earlier_tip)
        except GitError:
            # That target's commits are gone, so there is nothing left to merge.
            continue
        if (
            await mirror.has_commit(landed)
            and await mirror.contains(earlier_tip, landed)
            and not await mirror.contains(tip, landed)
            and not await mirror.has_change(tip, since=f"{landed}^", change=landed)
        ):
            return (
                f"It comes after {key}, whose work is on {name} and not on {target}. Merge "
                f"{name} into base, delete it and run `wakeful sync`, or make it the target again."
            )
    return None
