"""Keeps a waiting branch on what it should stand on, and judges what people push to it."""

from msgspec.structs import replace

from wakeful.machine import forge as machine
from wakeful.machine import verdicts
from wakeful.machine.change import Change, requeue
from wakeful.model import Project, Task
from wakeful.store.pulls import Pull
from wakeful_gates import cases, checks
from wakeful_gates.benches import on_bench
from wakeful_gates.pulls import branches, fates
from wakeful_gates.pulls.desk import Desk

_TOGETHER = "Its pull request was restacked, and it fails on what it now builds on."


async def adopt(desk: Desk, pull: Pull) -> Pull:
    """Take a person's commits as the branch's head. The gates report on them, and undo nothing."""
    tip = desk.heads.get(pull.branch)
    if pull.revision is None or tip in (None, pull.revision.head):
        return pull
    assert tip
    revision, brief = await fates.as_pushed(desk, pull, tip), await desk.brief(pull.task)
    if await desk.mirror.tree(tip) != await desk.mirror.tree(pull.revision.head):
        results = await on_bench(
            desk.worker,
            desk.lease,
            _without_reviewer(desk.project),
            lambda bench: checks.judge(bench, brief, revision.footing.commit, tip),
        )
        revision = replace(revision, results=cases.storable_results(results))
    now = await desk.now()
    adopted = replace(pull, revision=revision, pushed_at=now, fits_base=None, unsettled=True)
    return await desk.announce(adopted, "pr.adopted", f"A person pushed {tip[:10]} to its branch.")


async def restack(desk: Desk, pull: Pull) -> Pull:
    """A branch on base is left alone while it merges, since a push costs it its approvals."""
    stack, mirror = desk.stack, desk.mirror
    before = await desk.stacker.obtain(pull.task)
    moved = stack.heads(stack.ancestors(pull.task)) != before.footing.holds
    stands = not moved and pull.branch in desk.heads
    if stands and (before.footing.parent or pull.fits_base == desk.base):
        return pull
    footing = await desk.stacker.footing(pull.task, desk.base)
    merge = await mirror.merge(since=before.footing.commit, change=before.head, onto=footing.commit)
    if merge.conflicts:
        other = "what it is stacked on" if footing.parent else desk.base_name
        return await desk.send_back(pull, verdicts.Conflicted(cases.paths(merge.conflicts), other))
    if before.empty and (lost := await _closed_beneath(desk, pull)):
        return await desk.save(pull, lambda task, _: _redo(task, lost))
    if not footing.parent and merge.tree == await mirror.tree(desk.base):
        said = f"{desk.base_name} has this work."
        pull = await desk.save(pull, lambda task, _: machine.merged(task, desk.base, said))
        return await fates.observe(desk, pull)
    if stands:
        return await desk.save(replace(pull, fits_base=desk.base))

    brief = await desk.brief(pull.task)
    push = await branches.next_push(
        desk, pull, brief, merge.tree, footing, round=before.round, results=before.results
    )
    if merge.tree != await mirror.tree(before.head):
        result = await on_bench(
            desk.worker,
            desk.lease,
            desk.project,
            lambda bench: checks.retest(bench, brief, footing.commit, push.revision.head),
        )
        if not result.passed:
            rejected = verdicts.Rejected(cases.findings([result], _TOGETHER))
            return await desk.send_back(pull, rejected)
    return await branches.settle(desk, await desk.save(replace(pull, pushing=push)))


async def _closed_beneath(desk: Desk, pull: Pull) -> str | None:
    """An empty branch's work may lie in a pull request beneath it, which was then closed."""
    assert pull.revision
    for id in pull.revision.footing.holds.keys() - desk.stack.pulls.keys():
        if (task := await desk.task(id)).status != "done":
            return task.key
    return None


def _redo(task: Task, lost: str) -> Change:
    if task.status != "approved":
        return Change()
    return requeue(task, f"Its work was in the pull request of {lost}, which is closed.")


def _without_reviewer(project: Project) -> Project:
    """No attempt holds money for one."""
    return replace(project, layers=project.layers.patch({"review": "off"}))
