"""Lands the tasks that have passed the gates, as many at a time as are waiting.

A batch is one commit for each task, tested once, at its tip. One that fails is halved, until the
task that is to blame has failed alone.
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
from wakeful.foundation.failpoints import Step
from wakeful.git.command import GitError
from wakeful.runtime.job_context import JobContext
from wakeful_gates.checks import CheckContext, GateFault, keeps_gains, retest_together
from wakeful_gates.delivery.branch import pushing
from wakeful_gates.delivery.branch.pushing import PendingPush
from wakeful_gates.delivery.branch.target import TargetState
from wakeful_gates.review import submitted_task
from wakeful_gates.review.check_runner import run_check
from wakeful_gates.review.submitted_task import SubmittedTask

MOST_AT_ONCE = 32

_TOGETHER = "It passed alone, and fails together with work that landed meanwhile."
_WORTH_WAITING = """
    SELECT EXISTS (
        SELECT FROM tasks WHERE project = t.project AND stage = 'review'
        AND changed_at < t.changed_at + patience) AND now() < passed + patience
    FROM tasks t, LATERAL (SELECT max(at) AS passed FROM verdicts WHERE task = t.id) v,
         LATERAL (SELECT least((passed - t.changed_at) / 4, interval '10 s') AS patience) p
    WHERE t.id = $1"""
"""Whether a review that began with this task's is likely to end within a quarter of its time."""


class _Member(Struct, frozen=True):
    case: SubmittedTask
    commit: Sha


async def land(job: JobContext, first: SubmittedTask, now: TargetState) -> None:
    """Land the task at the head of the queue, and with it those that may go along."""
    queue = _Queue(job, first)
    # On the tip that it was judged on, it needs no test, and so has nothing to share. Leave to
    # remove tests is one task's own, and must not cover the others.
    alone = first.work.base == now.tip or "test-removal" in first.spec.allow
    await queue.land([first, *([] if alone else await queue.behind(first))], now)


class _Queue:
    def __init__(self, job: JobContext, first: SubmittedTask) -> None:
        self._job = job
        self._project = first.project
        self._mirror = job.mirror
        self._recorders: dict[int, OutputRecorder] = {}

    async def behind(self, first: SubmittedTask) -> list[SubmittedTask]:
        async def read(tx: UnitOfWork) -> list[SubmittedTask] | None:
            # A task that just misses a batch waits for the whole of its test.
            if await tx.db.fetchval(_WORTH_WAITING, first.task.id):
                return None
            rows = await tx.db.fetch(
                """SELECT id FROM tasks WHERE project = $1 AND stage = 'queued' AND id <> $2
                     AND ready AND NOT 'test-removal' = ANY(allow)
                   ORDER BY changed_at, id LIMIT $3""",
                *(self._project.id, first.task.id, MOST_AT_ONCE - 1),
            )
            found = [await submitted_task.load_submitted(tx, id) for (id,) in rows]
            return [case for case in found if case and case.submission.stage == "queued"]

        while (found := await self._job.database.read(read)) is None:
            await asyncio.sleep(0.025)
        return found

    async def land(
        self, waiting: Sequence[SubmittedTask], now: TargetState, *, known_to_fail: bool = False
    ) -> TargetState | None:
        """Where the target stands once the batch has landed. None if it has not, or not all.

        A task that gets no verdict here stays in the queue.
        """
        batch = await self._merge(waiting, now.tip)
        if not batch:
            return None
        if len(batch) == 1 or not known_to_fail:
            failure = await self._test(batch, now.tip)
            if failure is None:
                return await self._push(batch, now)
            if len(batch) == 1:
                await self._give(batch[0].case, *failure)
                return None
        half, members = len(batch) // 2, [member.case for member in batch]
        after = await self.land(members[:half], now)
        return after and await self.land(members[half:], after, known_to_fail=True)

    async def _merge(self, waiting: Sequence[SubmittedTask], tip: Sha) -> list[_Member]:
        """Only the first can be blamed for a conflict: the others' may be with what never lands."""
        batch: list[_Member] = []
        for case in waiting:
            work = case.work
            if why := await missing_dependency_reason(self._job, case.task, tip):
                if not batch:
                    await self._give(case, verdicts.Requeued(why))
                continue
            try:
                await self._job.restore(work.commit)
                merge = await self._mirror.merge(since=work.base, change=work.commit, onto=tip)
            except GitError as error:
                if not batch:
                    await self._give(case, submitted_task.fault(error))
                continue
            if not merge.conflicts:
                tip = await self._mirror.commit(
                    merge.tree, tip, submitted_task.commit_message(case.spec)
                )
                batch.append(_Member(case, tip))
            elif not batch:
                await self._give(case, verdicts.Conflicted(submitted_task.paths(merge.conflicts)))
        return batch

    async def _test(
        self, batch: Sequence[_Member], tip: Sha
    ) -> tuple[verdicts.Verdict, list[GateResult]] | None:
        """The verdict that a task alone would get, if the batch does not pass."""
        first, commit = batch[0].case, batch[-1].commit
        tree = self._mirror.tree
        if len(batch) == 1 and await tree(commit) == await tree(first.work.commit):
            return None
        recorders = [self._recorder(member.case) for member in batch]

        def log(text: str) -> None:
            for recorder in recorders:
                recorder.write(text)

        async def check(bench: CheckContext) -> GateResult:
            specs = [member.case.spec for member in batch]
            if len(batch) > 1:
                log(f"Testing together, to land: {', '.join(spec.key for spec in specs)}.\n")
            bench = replace(bench, log=log)
            result = await retest_together(bench, specs, tip, commit)
            works = [member.case.work for member in batch]
            if result.passed and len(batch) > 1:
                return replace(result, passed=await keeps_gains(bench, works, tip, commit))
            return result

        try:
            result = await run_check(self._job, check, recorder=recorders[0])
        except GateFault as error:
            return submitted_task.fault(error), []
        if result.passed:
            return None
        return verdicts.Rejected(submitted_task.findings([result], _TOGETHER)), [result]

    async def _push(self, batch: Sequence[_Member], now: TargetState) -> TargetState | None:
        landing = PendingPush(
            target=self._project.settings.target,
            expected=now.pushed,
            commit=batch[-1].commit,
            built_on=now.base,
            task=batch[-1].case.task.id,
            beneath=[(member.case.task.id, member.commit) for member in batch[:-1]],
        )
        # Each has a bundle of its own, since later work may build on any of them.
        steps = pairwise([now.tip, *(member.commit for member in batch)])
        made = await asyncio.gather(*(self._mirror.bundle(new, old) for old, new in steps))
        members = [member.case for member in batch]

        async def store(tx: UnitOfWork) -> bool:
            if await pushing.stored(tx):
                return True
            # A task that was cancelled during the test is in the tree, so none of it lands.
            held = await tasks.lock_keys(tx.db, tx.project.id, [c.task.key for c in members])
            if set(map(Submission.of, held)) != {case.submission for case in members}:
                return False
            for case, bundle in zip(members, made, strict=True):
                await submitted_task.apply_verdict(tx, case, verdicts.PushStored())
                await bundles.save(tx.db, tx.project.id, bundle)
            await pushing.store(tx, landing)
            return True

        if await self._write(store, members, "store_landing") and await pushing.complete_push(
            self._job, self._project, landing, inherited=False
        ):
            return replace(now, pushed=landing.commit, built_on=now.base, last_tip=landing.commit)
        return None

    async def _give(
        self, case: SubmittedTask, verdict: verdicts.Verdict, results: Sequence[GateResult] = ()
    ) -> None:
        await self._write(
            lambda tx: submitted_task.apply_verdict(tx, case, verdict, results), [case]
        )

    def _recorder(self, case: SubmittedTask) -> OutputRecorder:
        return self._recorders.setdefault(case.task.id, case.new_recorder())

    async def _write(
        self, action: Action[bool], about: Sequence[SubmittedTask], step: Step | None = None
    ) -> bool:
        """With what the tests printed for these tasks."""
        recorders = list(map(self._recorder, about))
        for recorder in recorders:
            recorder.close()
        return await self._job.database.write(
            action, step=step, recorders=recorders, lock_project=True
        )
