"""Finds the commit that a round builds on, which must contain all of its task's dependencies."""

import asyncio
from functools import partial

from wakeful.branching.earlier_targets import missing_dependency_reason
from wakeful.branching.pull_stacks import NoStartPointError, PullStack, StackBuilder
from wakeful.db import bundles, targets
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.model import Sha, Task
from wakeful.domain.transitions.transition import WAKE_GATES
from wakeful.git.workspace import resolve_base
from wakeful.runtime.job_context import JobContext

_POLL_SECONDS = 0.2


async def find_start_point(job: JobContext, task: Task, heads: dict[str, Sha]) -> Sha:
    """Return the commit to build on, given the remote's branches, or raise NoStartPointError.

    Without pull requests it is the target's tip. A landed task that is worked on again builds on
    what will come before it on the target.
    """
    if task.rework:
        await job.restore(task.rework.onto)
        return task.rework.onto
    project, settings = job.project, job.project.settings
    _, base = resolve_base(project, settings, heads)
    if settings.opens_pull_requests:
        return await _find_stacked_start_point(job, task, base)
    tip = await _find_target_tip(job, base, heads)
    if reason := await missing_dependency_reason(job, task, tip):
        raise NoStartPointError(reason)
    return tip


async def _find_target_tip(job: JobContext, base: Sha, heads: dict[str, Sha]) -> Sha:
    """Return the target's tip, after waiting for a rebuild that is due, as at the start of a run.

    Until something lands, the target is the last commit of base that the gates found to work. So
    they are first asked to try a newer one, or else a broken base would fail every task.
    """
    project, name, read = job.project, job.project.settings.target, job.database.unfenced.read
    load = partial(targets.load, project=project.id, name=name)
    recorded = await read(load)
    if recorded is None or recorded.built_on == base:
        return heads.get(name, base)

    async def request_rebuild(tx: UnitOfWork) -> None:
        if not tx.project.cannot_follow and await targets.request_rebuild(tx.db, project.id):
            tx.wake(WAKE_GATES)

    if name not in heads and recorded.tip == recorded.built_on:
        await job.database.write(request_rebuild, lock_project=True)
    while await read(lambda db: targets.is_rebuild_awaited(db, project.id, name, base)):
        await asyncio.sleep(_POLL_SECONDS)

    recorded, heads = await read(load), await job.mirror.fetch()
    _, latest = resolve_base(project, project.settings, heads)
    worked = recorded.built_on if recorded and recorded.tip == recorded.built_on else None
    if name in heads or not (worked and await job.mirror.has_commit(worked)):
        return heads.get(name, latest)
    return worked if await job.mirror.contains(latest, worked) else latest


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
