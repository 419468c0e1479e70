"""Finds the commit that a round starts from: one that holds all that its task comes after."""

from wakeful.branching.earlier_targets import left_behind
from wakeful.branching.pull_stacks import NoFootingError, Stack, Stacker
from wakeful.db import bundles
from wakeful.domain.model import Project, Sha, Task
from wakeful.git.workspace import base_of
from wakeful.runtime.job_context import Tenure


async def find(tenure: Tenure, project: Project, task: Task, heads: dict[str, Sha]) -> Sha:
    settings = project.settings
    _, base = base_of(project, settings, heads)
    if settings.deliver == "pr":
        return await _stacked(tenure, project, task, base)
    tip = heads.get(settings.target, base)
    if why := await left_behind(tenure.worker, project, task, tip):
        raise NoFootingError(why)
    return tip


async def _stacked(tenure: Tenure, project: Project, task: Task, base: Sha) -> Sha:
    """With the pull requests of all that the task comes after, merged or not."""
    mirror = tenure.worker.workspace.mirror(project)
    stack = await tenure.read(lambda tx: Stack.read(tx.db, project.id, task.id))
    if stack.landed_parents(task.id):
        # One of them may have been merged since the fetch.
        _, base = base_of(project, project.settings, await mirror.fetch())
    footing = await Stacker(tenure.worker, project, stack).footing(task.id, base)
    if footing.parent and footing.commit != (head := footing.holds[footing.parent]):
        bundle = await mirror.bundle(footing.commit, head)
        await tenure.write(lambda tx: bundles.save(tx.db, project.id, bundle), lock=False)
    return footing.commit
