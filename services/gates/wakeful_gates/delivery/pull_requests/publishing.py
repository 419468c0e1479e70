"""Decides whether a task that has passed the gates can be pushed to its branch, and as what."""

from collections.abc import Sequence
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from wakeful.db import pulls, tasks
from wakeful.db.output_recorder import OutputRecorder
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.gate_results import GateResult
from wakeful.domain.model import Snapshot, Task
from wakeful.domain.pulls import StoredPull
from wakeful.domain.transitions import pull_requests, verdicts
from wakeful.forges import ForgeError
from wakeful.foundation.errors import WakefulError
from wakeful.git.checkout import task_branch_name
from wakeful.git.command import RemoteError
from wakeful_gates.delivery.conflict_priority import find_reason_to_wait
from wakeful_gates.delivery.pull_requests import cross_pr_conflicts, human_commits, pushing
from wakeful_gates.delivery.pull_requests.context import PullContext
from wakeful_gates.delivery.pull_requests.store import store_pull
from wakeful_gates.queries.verdicts import last_passing_results
from wakeful_gates.review.findings import gate_failure, rejection
from wakeful_gates.submissions import SubmittedTask, apply_verdict

_FAILS_TOGETHER = "It passed alone, and fails on what its pull request now builds on."
_UNCHANGED = "Changes were asked for on the pull request, and this round has made none."


class Publication(Struct, frozen=True):
    """What to store for a task. If it can be pushed, the pull request has a `pending_push`."""

    pull: StoredPull
    verdict: verdicts.Verdict
    results: Sequence[GateResult] = ()
    work: Snapshot | None = None
    """The task's new work, if a person's commits were merged into it."""


async def plan_publication(
    context: PullContext, submitted: SubmittedTask, recorder: OutputRecorder
) -> Publication:
    """Build and test the branch's next commit, without changing the task or pushing.

    Another task can be sent back, if its pull request turns out to fail on the current base.
    """
    pull = await context.read(partial(_load_or_name_branch, context, submitted.task))
    try:
        return await _plan(context, submitted, pull, recorder)
    except (RemoteError, ForgeError):
        raise
    except WakefulError as error:
        return Publication(pull, gate_failure(error))


async def store_plan(
    tx: UnitOfWork, submitted: SubmittedTask, plan: Publication
) -> StoredPull | None:
    """Store the verdict and the pull request. Return None if the task has moved on meanwhile."""
    pull = plan.pull
    if not await apply_verdict(tx, submitted, plan.verdict, plan.results):
        # This may be a retry of a transaction that did commit.
        return pull if await pulls.load(tx.db, pull.task) == pull else None
    task = await tasks.lock(tx.db, tx.project.id, pull.task)
    if plan.work:
        await tx.apply(replaced := pull_requests.replace_work(task, plan.work))
        task = replaced.task or task
    if task.status == "blocked":
        pull = replace(pull, must_change=False)
    await store_pull(tx, pull, task)
    return pull


async def _load_or_name_branch(context: PullContext, task: Task, tx: UnitOfWork) -> StoredPull:
    if pull := await pulls.load(tx.db, task.id):
        return pull if pull.state == "open" and not pull.merged_into else pull.renewed()
    # A branch that has the name already, and that we did not push, is somebody else's.
    taken = {*context.heads, *await pulls.branch_names(tx.db, tx.project.id)}
    wanted = task_branch_name(task.key)
    names = [wanted, *(f"{wanted}-{number}" for number in range(2, len(taken) + 2))]
    return StoredPull(task=task.id, branch=next(name for name in names if name not in taken))


async def _plan(
    context: PullContext, submitted: SubmittedTask, pull: StoredPull, recorder: OutputRecorder
) -> Publication:
    """Merge the work onto its start point and test it. The first obstacle gives the verdict."""
    mirror, task, work, spec = context.job.mirror, submitted.task, submitted.work, submitted.spec
    if missing := context.stack.missing_dependencies(task.id):
        reason = f"It comes after {missing[0].key}, which is {missing[0].status}."
        return Publication(pull, verdicts.Requeued(reason))
    if yielded := await find_reason_to_wait(context.job, submitted):
        recorder.write(f"{yielded}\n")
        return Publication(pull, yielded)
    await context.job.restore(work.commit)
    if await _ignores_its_review(context, pull, work):
        return Publication(pull, verdicts.Rejected(_UNCHANGED))
    if amended := await _merge_human_commits(context, pull, work):
        return amended

    start = await context.builder.start_point(task.id, context.base)
    merge = await mirror.merge(since=work.base, change=work.commit, onto=start.commit)
    if merge.conflicts:
        return Publication(pull, verdicts.Conflicted(merge.conflicts, "what it builds on"))
    results = await context.read(lambda tx: last_passing_results(tx.db, task.id))
    push = await pushing.prepare_push(
        context, pull, spec, merge.tree, start, round=task.rounds, results=results
    )

    retest = partial(context.retest, spec, recorder=recorder)
    if merge.tree != await mirror.tree(work.commit):
        result = await retest(start.commit, push.revision.head)
        if not result.passed:
            return Publication(pull, rejection(result, _FAILS_TOGETHER), [result])
    change = push.revision.start_to_head
    if conflict := await cross_pr_conflicts.find_conflict(context, task.id, change, retest):
        stacked = replace(pull, stacked_after=[*pull.stacked_after, *conflict.tasks])
        return Publication(stacked, conflict.verdict, conflict.results)
    return Publication(replace(pull, pending_push=push), verdicts.PushStored())


async def _ignores_its_review(context: PullContext, pull: StoredPull, work: Snapshot) -> bool:
    """Return whether a reviewer asked for changes, and the work is still the same."""
    before, mirror = pull.revision, context.job.mirror
    if not (before and pull.must_change):
        return False
    await context.job.restore(before.head)
    old = await mirror.merge(since=before.start_point.commit, change=before.head, onto=work.base)
    return old.tree == await mirror.tree(work.commit)


async def _merge_human_commits(
    context: PullContext, pull: StoredPull, work: Snapshot
) -> Publication | None:
    """Merge in what a person pushed during the round, if anything. It must pass the gates too."""
    tip = context.heads.get(pull.branch)
    if pull.revision is None or tip is None or tip == pull.revision.head:
        return None
    revision = await human_commits.revision_at(context, pull, tip)
    merged, conflicts = await human_commits.merge_into_work(context, pull, work, tip)
    # The round has made its change, though the person may have made the same one.
    pull = replace(pull, revision=revision, must_change=False)
    conflicted = verdicts.Conflicted(conflicts, "what a person pushed to its branch")
    return Publication(pull, conflicted if conflicts else verdicts.Amended(), work=merged)
