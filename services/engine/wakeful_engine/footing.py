"""Finds the commit that a round starts from: one that holds all that its task comes after."""

from wakeful.model import Project, Sha, Task
from wakeful.service.tenure import Tenure
from wakeful.stacking import NoFootingError, Stack, Stacker
from wakeful.store import bundles
from wakeful.workspace import base_of

_BESIDE_EARLIER_TARGETS = """
    SELECT key, landed, name FROM dependencies d JOIN tasks t ON t.id = d.after
    JOIN targets USING (project) WHERE d.task = $1 AND landed IS NOT NULL AND name = ANY($2)"""


async def find(tenure: Tenure, project: Project, task: Task, heads: dict[str, Sha]) -> Sha:
    settings = project.settings
    _, base = base_of(project, settings, heads)
    if settings.deliver == "pr":
        return await _stacked(tenure, project, task, base)
    tip = heads.get(settings.target, base)
    await _refuse_if_left_behind(tenure, project, task, heads, tip)
    return tip


async def _refuse_if_left_behind(
    tenure: Tenure, project: Project, task: Task, heads: dict[str, Sha], tip: Sha
) -> None:
    """Work stays on the target that it landed on, when a person names another."""
    target = project.settings.target
    others = [name for name in heads if name.startswith("wakeful/") and name != target]
    if not others:
        return
    mirror, database = tenure.worker.workspace.mirror(project), tenure.worker.database
    found = await database.read(lambda db: db.fetch(_BESIDE_EARLIER_TARGETS, task.id, others))
    for key, landed, name in found:
        if (
            await mirror.has(landed)
            and await mirror.contains(heads[name], landed)
            and not await mirror.contains(tip, landed)
            and not await mirror.holds(tip, since=f"{landed}^", change=landed)
        ):
            raise NoFootingError(
                f"It comes after {key}, whose work is on {name} and not on {target}. Merge "
                f"{name} and delete it, or make it the target again."
            )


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
