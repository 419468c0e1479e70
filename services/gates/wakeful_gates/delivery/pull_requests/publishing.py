"""Puts a task that has passed the gates on its branch, and frees its agent."""

from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from wakeful.db import pulls, tasks
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.gate_results import GateResult
from wakeful.domain.model import Sha, Snapshot, Submission
from wakeful.domain.pulls import Pull
from wakeful.domain.transitions import pull_requests as machine
from wakeful.domain.transitions import verdicts
from wakeful.forges import ForgeError
from wakeful.foundation.errors import WakefulError
from wakeful.git.checkout import branch_of
from wakeful.git.command import RemoteError
from wakeful_gates.delivery.pull_requests import (
    cross_pr_conflicts,
    human_commits,
    lifecycle,
    pushing,
    reconcile,
)
from wakeful_gates.delivery.pull_requests.context import PullContext, store
from wakeful_gates.review import submitted_task
from wakeful_gates.review.submitted_task import SubmittedTask

_TOGETHER = "It passed alone, and fails on what its pull request now builds on."
_UNCHANGED = "Changes were asked for on the pull request, and this round has made none."
_DUE = "SELECT forge_due FROM projects WHERE id = $1"
_PUT_OFF = "UPDATE projects SET forge_due = $2 WHERE id = $1"


async def publish(context: PullContext, case: SubmittedTask) -> None:
    task = case.task.id
    due = await context.read(lambda tx: tx.db.fetchval(_DUE, tx.project.id))
    await context.read_stack(task)
    before = set(context.stack.pulls)
    # Its own pull request, or one that it is stacked on, may have been merged or closed.
    for each in [*context.stack.ancestors(task), task]:
        if pull := context.stack.pulls.get(each):
            await reconcile.guarded(context, pull, lifecycle.observe)
    if (
        (own := await context.read(lambda tx: pulls.load(tx.db, task)))
        and own.state == "closed"
        and own.number
    ):
        await reconcile.guarded(context, own, lifecycle.reconsider)
    await context.read_stack(task)
    if Submission.of(await context.task(task)) != case.submission:
        return
    await context.fetch()
    if pull := await _Publication(context, case, await _pull_of(context, case)).store_push():
        pull = await pushing.complete_push(context, pull)
        await reconcile.guarded(context, pull, reconcile.tend_one)
    stack = context.stack
    if before <= stack.pulls.keys() and not any(task in stack.parents(t) for t in stack.pulls):
        # No other pull request is affected, so the next look at them all can wait.
        await context.write(
            lambda tx: tx.db.execute(_PUT_OFF, tx.project.id, due), lock_project=True
        )


async def _pull_of(context: PullContext, case: SubmittedTask) -> Pull:
    async def read(tx: UnitOfWork) -> Pull:
        if found := await pulls.load(tx.db, case.task.id):
            return (
                found if found.state == "open" and not found.merged_into else lifecycle.anew(found)
            )
        rows = await tx.db.fetch("SELECT branch FROM pulls WHERE project = $1", tx.project.id)
        # A branch of that name which we did not push is somebody else's.
        taken = {*context.heads, *(row["branch"] for row in rows)}
        wanted = branch_of(case.task.key)
        names = [wanted, *(f"{wanted}-{number}" for number in range(2, len(taken) + 2))]
        return Pull(task=case.task.id, branch=next(name for name in names if name not in taken))

    return await context.read(read)


class _Publication:
    def __init__(self, context: PullContext, case: SubmittedTask, pull: Pull) -> None:
        self._context = context
        self._case = case
        self._pull = pull
        self._work = case.work
        self._recorder = case.new_recorder()

    async def store_push(self) -> Pull | None:
        """None if the task has got another verdict instead."""
        try:
            verdict, results = await self._decide()
        except (RemoteError, ForgeError):
            raise
        except WakefulError as error:
            verdict, results = submitted_task.fault(error), []
        self._recorder.close()

        async def write(tx: UnitOfWork) -> bool:
            if not await submitted_task.apply_verdict(tx, self._case, verdict, results):
                # A commit whose answer was lost is tried again, and finds its own work.
                return await pulls.load(tx.db, self._pull.task) == self._pull
            task = await tasks.lock(tx.db, tx.project.id, self._pull.task)
            if self._work != self._case.work:
                await tx.apply(machine.replace_work(task, self._work))
            if task.status == "blocked":
                self._pull = replace(self._pull, must_change=False)
            await store(tx, self._pull)
            return True

        stored = await self._context.write(write, recorders=[self._recorder], lock_project=True)
        return self._pull if stored and self._pull.pending_push else None

    async def _decide(self) -> tuple[verdicts.Verdict, Sequence[GateResult]]:
        context, case, mirror = self._context, self._case, self._context.mirror
        if missing := context.stack.missing(case.task.id):
            gone = f"It comes after {missing[0].key}, which is {missing[0].status}."
            return verdicts.Requeued(gone), []
        await context.restore(case.work.commit)
        if await self._ignores_its_review():
            return verdicts.Rejected(_UNCHANGED), []
        if verdict := await self._take_in_commits_by_hand():
            return verdict, []

        start_point = await context.builder.start_point(case.task.id, context.base)
        work = case.work
        merge = await mirror.merge(since=work.base, change=work.commit, onto=start_point.commit)
        if merge.conflicts:
            return verdicts.Conflicted(
                submitted_task.paths(merge.conflicts), "what it builds on"
            ), []
        results = await context.read(lambda tx: _evidence(tx, case))
        push = await pushing.next_push(
            context,
            self._pull,
            case.spec,
            merge.tree,
            start_point,
            round=case.task.rounds,
            results=results,
        )
        head = push.revision.head
        if merge.tree != await mirror.tree(work.commit):
            result = await self._retest(start_point.commit, head)
            if not result.passed:
                return verdicts.Rejected(submitted_task.findings([result], _TOGETHER)), [result]
        own = Snapshot(start_point.commit, head)
        if found := await cross_pr_conflicts.find(context, case.task.id, own, self._retest):
            self._pull = replace(
                self._pull, stacked_after=[*self._pull.stacked_after, *found.tasks]
            )
            return found.verdict, found.results
        self._pull = replace(self._pull, pending_push=push)
        return verdicts.PushStored(), []

    async def _ignores_its_review(self) -> bool:
        before, work, mirror = self._pull.revision, self._work, self._context.mirror
        if not (before and self._pull.must_change):
            return False
        await self._context.restore(before.head)
        as_it_was = await mirror.merge(
            since=before.start_point.commit, change=before.head, onto=work.base
        )
        return as_it_was.tree == await mirror.tree(work.commit)

    async def _take_in_commits_by_hand(self) -> verdicts.Verdict | None:
        """Merge into the work what a person pushed meanwhile. The gates have not seen that."""
        context, before = self._context, self._pull.revision
        tip = context.heads.get(self._pull.branch)
        if before is None or tip is None or tip == before.head:
            return None
        revision = await human_commits.as_pushed(context, self._pull, tip)
        self._work, conflicts = await human_commits.absorb(context, self._pull, self._work, tip)
        # The round has made its change, though the person may have made the same one.
        self._pull = replace(self._pull, revision=revision, must_change=False)
        if conflicts:
            return verdicts.Conflicted(conflicts, "what a person pushed to its branch")
        return verdicts.Amended()

    async def _retest(self, onto: Sha, commit: Sha) -> GateResult:
        return await self._context.retest(self._case.spec, onto, commit, self._recorder)


async def _evidence(tx: UnitOfWork, case: SubmittedTask) -> list[GateResult]:
    query = "SELECT results FROM verdicts WHERE task = $1 AND passed ORDER BY id DESC LIMIT 1"
    return msgspec.convert(await tx.db.fetchval(query, case.task.id) or [], list[GateResult])
