"""What people push to a task's branch. It becomes part of the task's work, and is never undone.

A stored revision says that the task's work has all that is in it, so the two are stored together.
"""

from msgspec.structs import replace

from wakeful.db import tasks
from wakeful.db.pulls import Pull, Revision
from wakeful.db.unit_of_work import Transaction
from wakeful.domain.model import Brief, Sha, Work
from wakeful.domain.transitions import pull_requests as machine
from wakeful.domain.transitions.transition import about
from wakeful.git import history
from wakeful_gates import checks
from wakeful_gates.delivery.pull_requests.context import Desk, awaits_person, store
from wakeful_gates.review import submitted_task
from wakeful_gates.review.check_runner import on_bench


async def adopt(desk: Desk, pull: Pull) -> Pull:
    """Take a person's commit as the branch's head, unless a coder has the task, and judge it."""
    before = pull.revision
    assert before
    tip = desk.heads.get(pull.branch, before.head)
    if tip == before.head and not _unjudged(before):
        return pull
    task = await desk.task(pull.task)
    if not task.work or not (awaits_person(task, pull) or task.status in ("todo", "blocked")):
        return pull
    if task.unsaved_round:
        # That round's files may yet replace the work, and would lack the person's commit.
        return pull
    revision = await as_pushed(desk, pull, tip)
    if task.status == "approved":
        work = Work(revision.footing.commit, tip)
    else:
        work, _ = await absorb(desk, pull, task.work, tip)
    if _unjudged(revision):
        revision = await _judged(desk, await desk.brief(pull.task), revision)

    async def write(tx: Transaction) -> Pull:
        if await tasks.load(tx.db, tx.project.id, pull.task) != task:
            return pull
        adopted = replace(pull, revision=revision, pushed_at=tx.now, fits_base=None, unsettled=True)
        await tx.apply(machine.take_in(task, work))
        said = f"A person pushed {tip[:10]} to its branch."
        tx.record(about(task, "pr.adopted", said, commit=tip))
        await store(tx, adopted)
        return adopted

    return desk.remember(await desk.write(write))


def _unjudged(revision: Revision) -> bool:
    return revision.by_hand and not revision.results and not revision.empty


async def _judged(desk: Desk, brief: Brief, revision: Revision) -> Revision:
    """With what the gates say of its head. No attempt holds money for a reviewer."""
    project = replace(desk.project, layers=desk.project.layers.patch({"review": "off"}))
    results = await on_bench(
        desk.tenure,
        project,
        lambda bench: checks.judge(bench, brief, revision.footing.commit, revision.head),
    )
    return replace(revision, results=submitted_task.storable_results(results))


async def absorb(desk: Desk, pull: Pull, work: Work, tip: Sha) -> tuple[Work, list[str]]:
    """A coder's work with what a person has pushed meanwhile, and the files that conflict."""
    assert pull.revision
    await desk.restore(pull.revision.head, work.commit)
    merge = await desk.mirror.merge(since=pull.revision.head, change=tip, onto=work.commit)
    # What they merged in from base is base's, and must not count as the task's own.
    under = await _under(desk, work.base, [await history.merge_base(desk.mirror, tip, desk.base)])
    both = Work(under, await desk.mirror.commit(merge.tree, under, "Work so far\n"))
    await desk.keep(both, work.base)
    return both, submitted_task.paths(merge.conflicts)


async def as_pushed(desk: Desk, pull: Pull, tip: Sha) -> Revision:
    """The branch as a person has left it. They may have merged or rebased onto a newer footing."""
    before, mirror = pull.revision, desk.mirror
    assert before
    await desk.restore(before.head)
    forks = []
    for candidate in (desk.base, *desk.stack.heads(desk.stack.parents(pull.task)).values()):
        await desk.restore(candidate)
        forks.append(await history.merge_base(mirror, tip, candidate))
    start = before.footing.commit
    await desk.restore(start)
    if not await mirror.contains(tip, before.head) and not await mirror.contains(tip, start):
        start = forks[0] or start
    under = await _under(desk, start, forks)
    await desk.keep(Work(under, tip), start)
    empty = await mirror.tree(tip) == await mirror.tree(under)
    footing = replace(before.footing, commit=under)
    # What the gates said of one tree says nothing of another.
    results = before.results if await mirror.tree(tip) == await mirror.tree(before.head) else []
    pushed = replace(before, head=tip, footing=footing, results=results, empty=empty, by_hand=True)
    return pushed.emptied_from(before)


async def _under(desk: Desk, start: Sha, forks: list[Sha | None]) -> Sha:
    """One commit with all of these that a branch holds."""
    mirror, under = desk.mirror, start
    for fork in filter(None, forks):
        common = await history.merge_base(mirror, under, fork)
        if common in (None, under):
            under = fork
        elif common and common != fork:
            merge = await mirror.merge(since=common, change=under, onto=fork)
            tree = await mirror.tree(fork) if merge.conflicts else merge.tree
            under = await mirror.commit(tree, under, "Together\n", merging=fork)
    return under
