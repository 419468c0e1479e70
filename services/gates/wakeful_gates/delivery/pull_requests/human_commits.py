"""What people push to a task's branch. It becomes part of the task's work, and is never undone.

A stored revision says that the task's work has all that is in it, so the two are stored together.
"""

import dataclasses

from msgspec.structs import replace

from wakeful.db import tasks
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.model import Sha, Snapshot, TaskSpec
from wakeful.domain.pulls import Pull, Revision
from wakeful.domain.transitions import pull_requests as machine
from wakeful.domain.transitions.transition import task_event
from wakeful.git import history
from wakeful_gates import checks
from wakeful_gates.delivery.pull_requests.context import PullContext, awaits_person, store
from wakeful_gates.review import submitted_task
from wakeful_gates.review.check_runner import run_check


async def adopt(context: PullContext, pull: Pull) -> Pull:
    """Take a person's commit as the branch's head, unless a coder has the task, and judge it."""
    before = pull.revision
    assert before
    tip = context.heads.get(pull.branch, before.head)
    if tip == before.head and not _unjudged(before):
        return pull
    task = await context.task(pull.task)
    if not task.work or not (awaits_person(task, pull) or task.status in ("todo", "blocked")):
        return pull
    if task.unsaved_round:
        # That round's files may yet replace the work, and would lack the person's commit.
        return pull
    revision = await as_pushed(context, pull, tip)
    if task.status == "approved":
        work = Snapshot(revision.start_point.commit, tip)
    else:
        work, _ = await absorb(context, pull, task.work, tip)
    if _unjudged(revision):
        revision = await _judged(context, await context.spec(pull.task), revision)

    async def write(tx: UnitOfWork) -> Pull:
        if await tasks.lock(tx.db, tx.project.id, pull.task) != task:
            return pull
        adopted = replace(
            pull, revision=revision, pushed_at=tx.now, merges_with_base=None, awaits_forge=True
        )
        await tx.apply(machine.replace_work(task, work))
        said = f"A person pushed {tip[:10]} to its branch."
        tx.record(task_event(task, "pr.adopted", said, commit=tip))
        await store(tx, adopted)
        return adopted

    return context.remember(await context.write(write, lock_project=True))


def _unjudged(revision: Revision) -> bool:
    return revision.has_human_commits and not revision.results and not revision.empty


async def _judged(context: PullContext, spec: TaskSpec, revision: Revision) -> Revision:
    """With what the gates say of its head. No attempt holds money for a reviewer."""
    project = replace(context.project, layers=context.project.layers.patch({"review": "off"}))
    results = await run_check(
        dataclasses.replace(context.job, project=project),
        lambda bench: checks.judge(bench, spec, revision.start_point.commit, revision.head),
    )
    return replace(revision, results=submitted_task.storable_results(results))


async def absorb(
    context: PullContext, pull: Pull, work: Snapshot, tip: Sha
) -> tuple[Snapshot, list[str]]:
    """A coder's work with what a person has pushed meanwhile, and the files that conflict."""
    assert pull.revision
    await context.restore(pull.revision.head, work.commit)
    merge = await context.mirror.merge(since=pull.revision.head, change=tip, onto=work.commit)
    # What they merged in from base is base's, and must not count as the task's own.
    under = await _under(
        context, work.base, [await history.merge_base(context.mirror, tip, context.base)]
    )
    both = Snapshot(under, await context.mirror.commit(merge.tree, under, "Work so far\n"))
    await context.keep(both, work.base)
    return both, submitted_task.paths(merge.conflicts)


async def as_pushed(context: PullContext, pull: Pull, tip: Sha) -> Revision:
    """The branch as a person has left it. They may have merged or rebased onto a newer footing."""
    before, mirror = pull.revision, context.mirror
    assert before
    await context.restore(before.head)
    forks = []
    for candidate in (
        context.base,
        *context.stack.heads(context.stack.parents(pull.task)).values(),
    ):
        await context.restore(candidate)
        forks.append(await history.merge_base(mirror, tip, candidate))
    start = before.start_point.commit
    await context.restore(start)
    if not await mirror.contains(tip, before.head) and not await mirror.contains(tip, start):
        start = forks[0] or start
    under = await _under(context, start, forks)
    await context.keep(Snapshot(under, tip), start)
    empty = await mirror.tree(tip) == await mirror.tree(under)
    start_point = replace(before.start_point, commit=under)
    # What the gates said of one tree says nothing of another.
    results = before.results if await mirror.tree(tip) == await mirror.tree(before.head) else []
    pushed = replace(
        before,
        head=tip,
        start_point=start_point,
        results=results,
        empty=empty,
        has_human_commits=True,
    )
    return pushed.emptied_from(before)


async def _under(context: PullContext, start: Sha, forks: list[Sha | None]) -> Sha:
    """One commit with all of these that a branch holds."""
    mirror, under = context.mirror, start
    for fork in filter(None, forks):
        common = await history.merge_base(mirror, under, fork)
        if common in (None, under):
            under = fork
        elif common and common != fork:
            merge = await mirror.merge(since=common, change=under, onto=fork)
            tree = await mirror.tree(fork) if merge.conflicts else merge.tree
            under = await mirror.commit(tree, under, "Together\n", merging=fork)
    return under
