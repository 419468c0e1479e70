"""Work stays on the target that it landed on, when a person names another."""

from wakeful.domain.model import Sha, Task
from wakeful.git.command import GitError
from wakeful.runtime.job_context import JobContext

_BESIDE_EARLIER_TARGETS = """
    SELECT key, landed, name, tip FROM dependencies d JOIN tasks t ON t.id = d.after
    JOIN targets USING (project)
    WHERE d.task = $1 AND landed IS NOT NULL AND name <> $2 AND tip <> built_on"""


async def missing_dependency_reason(job: JobContext, task: Task, tip: Sha) -> str | None:
    """Why the task cannot build on this tip of the target, if that lacks work it comes after."""
    target, mirror = job.project.settings.target, job.mirror
    found = await job.database.unfenced.read(
        lambda db: db.fetch(_BESIDE_EARLIER_TARGETS, task.id, target)
    )
    for key, landed, name, earlier_tip in found:
        try:
            await job.restore(earlier_tip)
        except GitError:
            # Its commits are gone, so there is nothing left to merge.
            continue
        if (
            await mirror.has(landed)
            and await mirror.contains(earlier_tip, landed)
            and not await mirror.contains(tip, landed)
            and not await mirror.has_change(tip, since=f"{landed}^", change=landed)
        ):
            return (
                f"It comes after {key}, whose work is on {name} and not on {target}. Merge "
                f"{name} into base, delete it and run `wakeful sync`, or make it the target again."
            )
    return None
