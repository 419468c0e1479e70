"""Finds the commit that a round builds on, which must contain all of its task's dependencies."""

from wakeful.branching.earlier_targets import missing_dependency_reason
from wakeful.branching.pull_stacks import NoStartPointError, PullStack, StackBuilder
from wakeful.db import bundles
from wakeful.domain.model import Sha, Task
from wakeful.git.workspace import resolve_base
from wakeful.runtime.job_context import JobContext


async def find_start_point(job: JobContext, task: Task, heads: dict[str, Sha]) -> Sha:
    """Return the commit to build on, given the remote's branches, or raise NoStartPointError.

    Without pull requests it is the target's tip, or base's tip while there is no target yet. A
    landed task that is worked on again builds on what will come before it on the target.
    """
    if task.rework:
        await job.restore(task.rework.onto)
        return task.rework.onto
    project, settings = job.project, job.project.settings
    _, base = resolve_base(project, settings, heads)
    if settings.opens_pull_requests:
        return await _find_stacked_start_point(job, task, base)
    tip = heads.get(settings.target, base)
    if reason := await missing_dependency_reason(job, task, tip):
        raise NoStartPointError(reason)
    return tip


async def _find_stacked_start_point(job: JobContext, task: Task, base: Sha) -> Sha:
    """Return a commit with the pull requests of all the task's dependencies, merged or not."""
    project, mirror = job.project, job.mirror
    stack = await job.database.read(lambda tx: PullStack.read(tx.db, project.id, task.id))
    if stack.landed_parents(task.id):
        # A dependency may have been merged since the caller fetched.
        _, base = resolve_base(project, project.settings, await mirror.fetch())
    start = await StackBuilder(job, stack).start_point(task.id, base)
    if start.parent and start.commit != (parent_head := start.included_heads[start.parent]):
        # The commit was made here and is on no branch, so other hosts need it from Postgres.
        bundle = await mirror.bundle(start.commit, parent_head)
        await job.database.write(
            lambda tx: bundles.save(tx.db, project.id, bundle), lock_project=False
        )
    return start.commit
