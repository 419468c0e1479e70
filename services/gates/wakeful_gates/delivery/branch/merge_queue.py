"""Lands the tasks that have passed the gates, as many at a time as are waiting.

A batch has one commit for each task, and is tested once, at its tip. A batch that fails, or that
the remote refuses, is halved until the task that causes this has failed alone.
"""

import asyncio
from collections.abc import Sequence
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from wakeful.branching.earlier_targets import missing_dependency_reason
from wakeful.db import bundles, tasks
from wakeful.db.leased import Action
from wakeful.db.output_recorder import OutputRecorder
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.gate_results import GateResult
from wakeful.domain.model import Sha, Submission
from wakeful.domain.transitions import verdicts
from wakeful.foundation.failpoints import Failpoint
from wakeful.git.command import GitError, PushRefusedError
from wakeful.runtime.job_context import JobContext
from wakeful_gates.checks import CheckContext, GateFault, new_passes_survive, retest_together
from wakeful_gates.delivery import committing
from wakeful_gates.delivery.branch import pushing
from wakeful_gates.delivery.branch.target_state import TargetState
from wakeful_gates.delivery.conflict_priority import find_reason_to_wait
from wakeful_gates.queries import pending_pushes, task_queues
from wakeful_gates.review.check_runner import run_check
from wakeful_gates.review.findings import Judgement, gate_failure, rejection
from wakeful_gates.submissions import SubmittedTask, apply_verdict, load_submitted

MAX_BATCH_SIZE = 32

_FAILS_TOGETHER = "It passed alone, and fails together with work that landed meanwhile."


class _TaskCommit(Struct, frozen=True):
    submitted: SubmittedTask
    commit: Sha


async def land(job: JobContext, first: SubmittedTask, target: TargetState) -> None:
    """Land the task at the head of the queue, in one batch with those that may join it."""
    # A task that was reviewed on the current tip needs no test, so it has none to share. A task
    # that may remove tests lands alone, so that its permission covers no other task.
    alone = first.work.base == target.tip or "test-removal" in first.spec.allow
    alone |= first.task.refused_on is not None
    others = [] if alone else await _load_others(job, first)
    await _MergeQueue(job).land([first, *others], target)


async def _load_others(job: JobContext, first: SubmittedTask) -> list[SubmittedTask]:
    async def load(tx: UnitOfWork) -> list[SubmittedTask] | None:
        # A task that just misses a batch would have to wait for the whole of its test run.
        if await task_queues.another_review_ends_soon(tx.db, first.task.id):
            return None
        limit = MAX_BATCH_SIZE - 1
        ids = await task_queues.batch_candidates(tx.db, tx.project.id, first.task.id, limit)
        loaded = [await load_submitted(tx, id) for id in ids]
        return [each for each in loaded if each and each.task.stage == "queued"]

    while (others := await job.database.read(load)) is None:
        await asyncio.sleep(0.025)
    return others


class _MergeQueue:
    def __init__(self, job: JobContext) -> None:
        self._job = job
        self._mirror = job.mirror
        self._recorders: dict[int, OutputRecorder] = {}

    async def land(
        self, waiting: Sequence[SubmittedTask], target: TargetState, *, known_to_fail: bool = False
    ) -> TargetState | None:
        """Merge, test and push. Return the target's new state, or None unless all of it landed.

        A task that gets no verdict here stays in the queue.
        """
        batch = await self._merge(waiting, target.tip)
        if not batch:
            return None
        if len(batch) == 1 or not known_to_fail:
            failure = await self._test(batch, target.tip)
            if failure is None:
                try:
                    return await self._push(batch, target)
                except PushRefusedError:
                    if len(batch) == 1:
                        raise
                    await self._job.database.write(pushing.requeue_push, lock_project=True)
            elif len(batch) == 1:
                await self._store_verdict(batch[0].submitted, *failure)
                return None
        half, members = len(batch) // 2, [member.submitted for member in batch]
        after = await self.land(members[:half], target)
        # If the first half has landed, the failure is in the second, so that is halved at once.
        return after and await self.land(members[half:], after, known_to_fail=True)

    async def _merge(self, waiting: Sequence[SubmittedTask], tip: Sha) -> list[_TaskCommit]:
        """Make a commit for each task, each on top of the last."""
        batch: list[_TaskCommit] = []
        job, committer = self._job, await committing.load_committer(self._job)
        for submitted in waiting:
            merged = await self._merge_one(submitted, tip)
            if isinstance(merged, Sha):
                task, spec = submitted.task.id, submitted.spec
                message = await committing.task_message(job, committer, task, spec)
                tip = await committer.commit(merged, tip, message)
                batch.append(_TaskCommit(submitted, tip))
            elif isinstance(merged, verdicts.Yielded):
                self._recorder(submitted).write(f"{merged}\n")
                await self._store_verdict(submitted, merged)
            elif not batch:
                # A later task stays in the queue: its conflict may be with work that never lands.
                await self._store_verdict(submitted, merged)
        await committing.report_unsigned(job, committer)
        return batch

    async def _merge_one(self, submitted: SubmittedTask, tip: Sha) -> Sha | verdicts.Verdict:
        """Return the merged tree, or the verdict that says why there is none."""
        work = submitted.work
        if reason := await missing_dependency_reason(self._job, submitted.task, tip):
            return verdicts.Requeued(reason)
        try:
            if yielded := await find_reason_to_wait(self._job, submitted):
                return yielded
            await self._job.restore(work.commit)
            merge = await self._mirror.merge(since=work.base, change=work.commit, onto=tip)
        except GitError as error:
            return gate_failure(error)
        return verdicts.Conflicted(merge.conflicts) if merge.conflicts else merge.tree

    async def _test(self, batch: Sequence[_TaskCommit], tip: Sha) -> Judgement | None:
        """Return None if the batch passes, or else the verdict that a task alone would get."""
        members, commit = [member.submitted for member in batch], batch[-1].commit
        tree = self._mirror.tree
        if len(batch) == 1 and await tree(commit) == await tree(members[0].work.commit):
            return None
        recorders = list(map(self._recorder, members))

        def log(text: str) -> None:
            for recorder in recorders:
                recorder.write(text)

        async def check(context: CheckContext) -> GateResult:
            specs = [member.spec for member in members]
            if len(batch) > 1:
                log(f"Testing together, to land: {', '.join(spec.key for spec in specs)}.\n")
            context = replace(context, log=log)
            result = await retest_together(context, specs, tip, commit)
            if result.passed and len(batch) > 1:
                works = [member.work for member in members]
                return replace(result, passed=await new_passes_survive(context, works, tip, commit))
            return result

        try:
            result = await run_check(self._job, check, recorder=recorders[0])
        except GateFault as error:
            return gate_failure(error), []
        return None if result.passed else (rejection(result, _FAILS_TOGETHER), [result])

    async def _push(self, batch: Sequence[_TaskCommit], target: TargetState) -> TargetState | None:
        members = [member.submitted for member in batch]
        *earlier, (task, commit) = [(member.submitted.task.id, member.commit) for member in batch]
        push = replace(target.push_to(commit), task=task, earlier_tasks=earlier)
        # Each commit gets a bundle of its own, since later work may build on any of them.
        steps = pairwise([target.tip, *(member.commit for member in batch)])
        made = await asyncio.gather(*(self._mirror.bundle(new, old) for old, new in steps))

        async def store(tx: UnitOfWork) -> bool:
            if await pending_pushes.load(tx.db, tx.project.id):
                return True  # This is a retry of a transaction that did commit.
            # A task that was cancelled during the test is in the tree, so none of the batch lands.
            current = await tasks.lock_keys(tx.db, tx.project.id, [m.task.key for m in members])
            if set(map(Submission.of, current)) != {member.submission for member in members}:
                return False
            for member, bundle in zip(members, made, strict=True):
                await apply_verdict(tx, member, verdicts.PushStored())
                await bundles.save(tx.db, tx.project.id, bundle)
            await pending_pushes.save(tx.db, tx.project.id, push)
            return True

        stored = await self._write(store, members, "store_landing")
        if stored and await pushing.complete_push(self._job, push, recovering=False):
            return target.moved_to(commit)
        return None

    async def _store_verdict(
        self, task: SubmittedTask, verdict: verdicts.Verdict, results: Sequence[GateResult] = ()
    ) -> None:
        await self._write(lambda tx: apply_verdict(tx, task, verdict, results), [task])

    def _recorder(self, submitted: SubmittedTask) -> OutputRecorder:
        return self._recorders.setdefault(submitted.task.id, submitted.new_recorder())

    async def _write(
        self,
        action: Action[bool],
        members: Sequence[SubmittedTask],
        failpoint: Failpoint | None = None,
    ) -> bool:
        """Commit the action together with what the tests printed for these tasks."""
        recorders = list(map(self._recorder, members))
        for recorder in recorders:
            recorder.close()
        database = self._job.database
        return await database.write(
            action, lock_project=True, failpoint=failpoint, recorders=recorders
        )
