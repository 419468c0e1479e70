"""Takes in the commits that people push to a task's branch. They are never undone.

Storing a revision asserts that the task's work contains all of it, so the two are stored together.
"""

import dataclasses

from msgspec.structs import replace

from wakeful.db import tasks
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.gate_results import storable_copy
from wakeful.domain.model import Sha, Snapshot
from wakeful.domain.pulls import Revision, StoredPull
from wakeful.domain.transitions import pull_requests
from wakeful.domain.transitions.task_steps import task_event
from wakeful.git import history
from wakeful.git.mirror import Mirror
from wakeful_gates import checks
from wakeful_gates.delivery.pull_requests.context import PullContext
from wakeful_gates.delivery.pull_requests.store import store_pull
from wakeful_gates.review.check_runner import run_check


async def adopt_commits(context: PullContext, pull: StoredPull) -> StoredPull:
    """Record a person's commit as the branch's head, and run the checks on it.

    While a coder has the task this does nothing. `publishing` merges the commit in afterwards.
    """
    before = pull.revision
    assert before
    tip = context.heads.get(pull.branch, before.head)
    if tip == before.head and not _needs_checks(before):
        return pull
    task = await context.load_task(pull.task)
    if not task.work or not (pull.awaits_merge(task) or task.status in ("todo", "blocked")):
        return pull
    if task.unsaved_round:
        # That round's files may yet replace the work, and would lack the person's commit.
        return pull

    revision = await revision_at(context, pull, tip)
    work = revision.start_to_head
    if task.status != "approved":
        work, _ = await merge_into_work(context, pull, task.work, tip)
    if _needs_checks(revision):
        revision = await _run_checks(context, pull.task, revision)

    async def store(tx: UnitOfWork) -> StoredPull:
        if await tasks.lock(tx.db, tx.project.id, pull.task) != task:
            return pull
        adopted = pull.moved_to(revision, tx.now)
        await tx.apply(replaced := pull_requests.replace_work(task, work))
        message = f"A person pushed {tip[:10]} to its branch."
        tx.record(task_event(task, "pr.adopted", message, commit=tip))
        await store_pull(tx, adopted, replaced.task or task)
        return adopted

    return context.stack.update(await context.write(store))


async def merge_into_work(
    context: PullContext, pull: StoredPull, work: Snapshot, tip: Sha
) -> tuple[Snapshot, list[str]]:
    """Merge what a person pushed into a coder's work. Return that, and the conflicting files."""
    assert pull.revision
    mirror = context.job.mirror
    await context.job.restore(pull.revision.head, work.commit)
    merge = await mirror.merge(since=pull.revision.head, change=tip, onto=work.commit)
    # What the person merged in from base must not count as the task's own change.
    start = await _combine(mirror, work.base, [await history.merge_base(mirror, tip, context.base)])
    merged = Snapshot(start, await mirror.commit(merge.tree, start, "Work so far\n"))
    await context.save_commits(merged, work.base)
    return merged, merge.conflicts


async def revision_at(context: PullContext, pull: StoredPull, tip: Sha) -> Revision:
    """Describe the branch as a person left it. They may have merged or rebased onto newer work."""
    before, mirror, stack = pull.revision, context.job.mirror, context.stack
    assert before
    old_start = before.start_point.commit
    candidates = [context.base, *stack.heads(stack.parents(pull.task)).values()]
    await context.job.restore(before.head, *candidates, old_start)
    forks = [await history.merge_base(mirror, tip, candidate) for candidate in candidates]
    if not await mirror.contains(tip, before.head) and not await mirror.contains(tip, old_start):
        old_start = forks[0] or old_start
    start = await _combine(mirror, old_start, forks)
    await context.save_commits(Snapshot(start, tip), old_start)
    tree = await mirror.tree(tip)
    return replace(
        before,
        head=tip,
        start_point=replace(before.start_point, commit=start),
        # The gates' results hold only for the tree that they were about.
        results=before.results if tree == await mirror.tree(before.head) else [],
        empty=tree == await mirror.tree(start),
        has_human_commits=True,
    ).emptied_from(before)


def _needs_checks(revision: Revision) -> bool:
    return revision.has_human_commits and not revision.results and not revision.empty


async def _run_checks(context: PullContext, task: int, revision: Revision) -> Revision:
    """Return the revision with its results. The reviewer is off, as no attempt has a budget."""
    project, spec = context.job.project, await context.load_spec(task)
    unreviewed = replace(project, layers=project.layers.patch({"review": "off"}))
    results = await run_check(
        dataclasses.replace(context.job, project=unreviewed),
        lambda check: checks.run_gates(check, spec, revision.start_point.commit, revision.head),
    )
    return replace(revision, results=[storable_copy(result) for result in results])


async def _combine(mirror: Mirror, start: Sha, forks: list[Sha | None]) -> Sha:
    """Return one commit that contains `start` and each of the fork points."""
    for fork in filter(None, forks):
        common = await history.merge_base(mirror, start, fork)
        if common in (None, start):
            start = fork
        elif common and common != fork:
            merge = await mirror.merge(since=common, change=start, onto=fork)
            tree = await mirror.tree(fork) if merge.conflicts else merge.tree
            start = await mirror.commit(tree, start, "Together\n", merging=fork)
    return start
