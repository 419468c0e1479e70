"""Reviews one submitted commit: runs the checks under a lease, and stores the verdict."""

import asyncio
from contextlib import suppress

import structlog

from wakeful.coders.lineup import CoderChoice, Lineup
from wakeful.coders.subscriptions import reviewer_is_prepaid
from wakeful.db import attempts, leases, outages, tasks
from wakeful.db.clock import read_server_times
from wakeful.db.leased import LeasedDatabase
from wakeful.db.leases import LeaseLostError
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.budget import Reservation
from wakeful.domain.doubts import Doubts
from wakeful.domain.gate_results import Flag, GateResult
from wakeful.domain.model import Submission
from wakeful.domain.round_results import Outage, Unavailable
from wakeful.domain.transitions import verdicts
from wakeful.git.command import GitError
from wakeful.runtime.extra_usage import ExtraUsageMeter
from wakeful.runtime.job_context import JobContext
from wakeful.runtime.provider_outages import record_failure
from wakeful.runtime.service_context import ServiceContext
from wakeful_gates.checks import (
    CheckContext,
    GateFault,
    ReviewBudgetError,
    ReviewerOutageError,
    ReviewerUnavailableError,
    run_gates,
)
from wakeful_gates.review.check_runner import run_check
from wakeful_gates.review.findings import Judgement, format_findings, gate_failure
from wakeful_gates.review.unrevised_work import UNREVISED, is_unrevised
from wakeful_gates.submissions import SubmittedTask, apply_verdict, load_submitted

WATCH_SECONDS = 0.5
_NOTHING_LEFT = Flag(
    "undone-work", "Nothing is left of the task's change. That is right only if base now does it."
)


async def review(service: ServiceContext, database: LeasedDatabase) -> None:
    """Review the task that the lease is for, unless it no longer waits for a review."""

    async def load(tx: UnitOfWork) -> _Review | None:
        submitted = await load_submitted(tx, database.lease.subject)
        if not submitted or submitted.task.stage != "review" or not submitted.task.claim:
            return None
        budget = await attempts.remaining_budget(tx.db, submitted.task.claim.attempt)
        known = await outages.load(tx.db, tx.project.id)
        reviewer, *others = Lineup(tx.project.settings).for_review(known, tx.now)
        can_hand_over = bool(others) and not reviewer.outage(known, tx.now)
        job = service.job_context(tx.project, database)
        return _Review(job, submitted, budget, reviewer, can_hand_over=can_hand_over)

    if loaded := await database.read(load):
        await loaded.run()


class _Review:
    def __init__(
        self,
        job: JobContext,
        submitted: SubmittedTask,
        budget: Reservation,
        reviewer: CoderChoice,
        *,
        can_hand_over: bool,
    ) -> None:
        """With `can_hand_over`, a reviewer is chosen again if this one's provider fails."""
        self._job = job
        self._submitted = submitted
        self._recorder = submitted.new_recorder()
        self._reviewer = reviewer
        self._can_hand_over = can_hand_over
        self._provider_failure: Outage | Unavailable | None = None
        self._recorder.prepaid = reviewer_is_prepaid(self._reviewer.settings)
        self._budget = budget
        self._allowance = budget.allowance(prepaid=self._recorder.prepaid)
        self._extra_usage = ExtraUsageMeter(job, self._recorder, budget)

    async def run(self) -> None:
        task, database = self._submitted.task, self._job.database
        structlog.contextvars.bind_contextvars(
            project=self._job.project.name,
            agent=task.claim and task.claim.agent,
            task=task.key,
            attempt=self._submitted.submission.attempt,
        )
        try:
            judgement = await self._supervise()
        except asyncio.CancelledError:
            # The review will run again, and must find what this one has spent.
            self._recorder.close()
            with suppress(TimeoutError, LeaseLostError):
                await asyncio.wait_for(self._flush_and_check_current(), 1)
            raise
        self._recorder.close()

        async def store(tx: UnitOfWork) -> None:
            if judgement and await apply_verdict(tx, self._submitted, *judgement):
                await leases.release(tx.db, database.lease.token)
            if self._provider_failure:
                await record_failure(tx, self._reviewer, self._provider_failure)

        await database.write(
            store, lock_project=True, failpoint="verdict", recorders=[self._recorder]
        )

    async def _supervise(self) -> Judgement | None:
        """Run the checks, and stop them if the budget runs out or the task is cancelled."""
        checks = asyncio.create_task(self._run_checks())
        try:
            while not (await asyncio.wait([checks], timeout=WATCH_SECONDS))[0]:
                if self._allowance.is_exceeded_by(self._recorder.cost_micros):
                    return self._out_of_budget()
                if not await self._flush_and_check_current():
                    return None
            return checks.result()
        finally:
            checks.cancel()
            await asyncio.wait([checks])

    async def _run_checks(self) -> Judgement:
        spec, work = self._submitted.spec, self._submitted.work
        report = self._submitted.task.report

        async def check(context: CheckContext) -> list[GateResult]:
            await self._job.restore(work.commit)
            context.extra_usage = self._extra_usage
            return await run_gates(context, spec, work.base, work.commit, report)

        try:
            if await is_unrevised(self._job, self._submitted):
                return verdicts.Rejected(UNREVISED), []
            rework = self._submitted.task.rework
            if (
                rework
                and rework.for_conflict
                and not spec.may_change_nothing
                and await self._is_empty()
            ):
                return verdicts.Passed(Doubts((_NOTHING_LEFT,)), await self._can_afford_round()), []
            results = await run_check(
                self._job,
                check,
                recorder=self._recorder,
                budget_micros=self._allowance.micros,
                settings=self._reviewer.settings,
            )
        except ReviewBudgetError:
            return self._out_of_budget()
        except ReviewerOutageError as error:
            return await self._postpone(Outage(str(error), error.retry_after_seconds))
        except ReviewerUnavailableError as error:
            if not self._can_hand_over:
                return gate_failure(error), []
            return await self._postpone(Unavailable(str(error)))
        except GateFault as error:
            return gate_failure(error), []
        doubts = Doubts.of(results)
        if results and all(result.passed for result in results):
            affordable = not doubts.kinds or await self._can_afford_round()
            return verdicts.Passed(doubts, affordable), results
        return verdicts.Rejected(format_findings(results), doubts=doubts), results

    async def _postpone(self, failure: Outage | Unavailable) -> Judgement:
        """Have the review tried again: at once if another coder may do it, or else after a wait."""
        _, now = await self._job.database.unfenced.read(read_server_times)
        if self._can_hand_over or isinstance(failure, Unavailable):
            self._provider_failure, failure = failure, Outage(failure.reason, 0)
        return verdicts.ReviewerDown(failure, now), []

    async def _is_empty(self) -> bool:
        work, tree = self._submitted.work, self._job.mirror.tree
        try:
            await self._job.restore(work.commit)
            return await tree(work.commit) == await tree(work.base)
        except GitError:
            return False  # The checks meet the same error, and try again.

    async def _can_afford_round(self) -> bool:
        """Return whether the budget covers another round and review as costly as the last."""
        attempt, review_cost = self._submitted.submission.attempt, self._recorder.cost_micros or 0
        assert attempt
        round_cost, prepaid = await self._job.database.unfenced.read(
            lambda db: attempts.last_round_cost(db, attempt)
        )
        # The budget was read before this review, so the review counts twice.
        needed = round_cost + 2 * review_cost
        return not self._budget.allowance(prepaid=prepaid).is_exceeded_by(needed)

    def _out_of_budget(self) -> Judgement:
        key, spent = self._submitted.task.key, self._recorder.cost_micros
        allowance = self._extra_usage.exceeded or self._allowance
        shortfall = allowance.ran_out(key, "the reviewer", spent)
        verdict = verdicts.Requeued if shortfall.requeues else verdicts.OutOfReviewBudget
        return verdict(shortfall.reason), []

    async def _flush_and_check_current(self) -> bool:
        """Store the output so far, and return whether the task still waits for this review."""
        task = await self._job.database.flush_and_read(
            self._recorder, lambda tx: tasks.load(tx.db, tx.project.id, self._submitted.task.id)
        )
        return task is None or Submission.of(task) == self._submitted.submission
