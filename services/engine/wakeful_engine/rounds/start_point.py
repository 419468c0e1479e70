"""Finds the commit that a round starts from: one that holds all that its task comes after."""

from wakeful.branching.earlier_targets import missing_dependency_reason
from wakeful.branching.pull_stacks import NoStartPointError, PullStack, StackBuilder
from wakeful.db import bundles
from wakeful.domain.model import Sha, Task
from wakeful.git.workspace import base_of
from wakeful.runtime.job_context import JobContext


async def find_start_point(job: JobContext, task: Task, heads: dict[str, Sha]) -> Sha:
    project, settings = job.project, job.project.settings
    _, base = base_of(project, settings, heads)
    if settings.opens_pull_requests:
        return await _stacked(job, task, base)
    tip = heads.get(settings.target, base)
    if why := await missing_dependency_reason(job, task, tip):
        raise NoStartPointError(why)
    return tip


async def _stacked(job: JobContext, task: Task, base: Sha) -> Sha:
    """With the pull requests of all that the task comes after, merged or not."""
    project, mirror = job.project, job.mirror
    stack = await job.database.read(lambda tx: PullStack.read(tx.db, project.id, task.id))
    if stack.landed_parents(task.id):
        # One of them may have been merged since the fetch.
        _, base = base_of(project, project.settings, await mirror.fetch())
    start_point = await StackBuilder(job, stack).start_point(task.id, base)
    if start_point.parent and start_point.commit != (
        head := start_point.included_heads[start_point.parent]
    ):
        bundle = await mirror.bundle(start_point.commit, head)
        await job.database.write(
            lambda tx: bundles.save(tx.db, project.id, bundle), lock_project=False
        )
    return start_point.commit
