"""Puts one submitted commit through the checks, under its lease."""

import asyncio
from contextlib import suppress

import structlog

from wakeful.coders.subscriptions import reviewer_is_prepaid
from wakeful.db import attempts, leases, tasks
from wakeful.db.leased import LeasedDatabase
from wakeful.db.leases import LeaseLostError
from wakeful.db.output_recorder import OutputRecorder
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.budget import Allowance, Reservation
from wakeful.domain.gate_results import GateResult
from wakeful.domain.model import Submission
from wakeful.domain.transitions import verdicts
from wakeful.runtime.job_context import JobContext
from wakeful.runtime.service_context import ServiceContext
from wakeful_gates.checks import CheckContext, GateFault, ReviewBudgetError, judge
from wakeful_gates.review import submitted_task
from wakeful_gates.review.check_runner import run_check
from wakeful_gates.review.submitted_task import SubmittedTask

WATCH_SECONDS = 0.5

Judgement = tuple[verdicts.Verdict, list[GateResult]]


async def review(service: ServiceContext, database: LeasedDatabase) -> None:
    lease = database.lease

    async def read(tx: UnitOfWork) -> tuple[SubmittedTask, Reservation] | None:
        case = await submitted_task.load_submitted(tx, lease.subject)
        if case is None or case.submission.stage != "review" or not case.submission.attempt:
            return None
        return case, await attempts.remaining_budget(tx.db, case.submission.attempt)

    if (found := await database.read(read)) is None:
        return
    case, reservation = found
    job = service.job_context(case.project, database)
    structlog.contextvars.bind_contextvars(
        project=case.project.name,
        agent=case.task.claim and case.task.claim.agent,
        task=case.task.key,
        attempt=case.submission.attempt,
    )
    recorder = case.new_recorder()
    recorder.prepaid = reviewer_is_prepaid(case.project.settings)
    allowance = reservation.allowance(prepaid=recorder.prepaid)
    try:
        judgement = await _supervise(job, case, recorder, allowance)
    except asyncio.CancelledError:
        # The review will run again, and must find what this one has spent.
        recorder.close()
        with suppress(TimeoutError, LeaseLostError):
            await asyncio.wait_for(_still_wanted(job, case, recorder), 1)
        raise
    recorder.close()

    async def conclude(tx: UnitOfWork) -> None:
        if judgement and await submitted_task.apply_verdict(tx, case, *judgement):
            await leases.release(tx.db, lease.token)

    await job.database.write(conclude, step="verdict", recorders=[recorder], lock_project=True)


async def _supervise(
    job: JobContext, case: SubmittedTask, recorder: OutputRecorder, allowance: Allowance
) -> Judgement | None:
    """The checks' judgement, unless the money runs out first. None if the task is cancelled."""
    judging = asyncio.create_task(_judge(job, case, recorder, allowance))
    try:
        while not (await asyncio.wait([judging], timeout=WATCH_SECONDS))[0]:
            if allowance.is_passed(recorder.cost_micros):
                return _ran_out(case, recorder, allowance)
            if not await _still_wanted(job, case, recorder):
                return None
        return judging.result()
    finally:
        judging.cancel()
        await asyncio.wait([judging])


async def _judge(
    job: JobContext, case: SubmittedTask, recorder: OutputRecorder, allowance: Allowance
) -> Judgement:
    work = case.work

    async def check(bench: CheckContext) -> list[GateResult]:
        await job.restore(work.commit)
        return await judge(bench, case.spec, work.base, work.commit)

    try:
        results = await run_check(job, check, recorder=recorder, budget_micros=allowance.micros)
    except ReviewBudgetError:
        return _ran_out(case, recorder, allowance)
    except GateFault as error:
        return submitted_task.fault(error), []
    if results and all(result.passed for result in results):
        return verdicts.Passed(), results
    return verdicts.Rejected(submitted_task.findings(results)), results


def _ran_out(case: SubmittedTask, recorder: OutputRecorder, allowance: Allowance) -> Judgement:
    short = allowance.ran_out(case.task.key, "the reviewer", recorder.cost_micros)
    verdict = verdicts.Requeued if short.requeues else verdicts.OutOfReviewBudget
    return verdict(short.reason), []


async def _still_wanted(job: JobContext, case: SubmittedTask, recorder: OutputRecorder) -> bool:
    """Store the output so far, and see whether a person has cancelled the task."""
    task = await job.database.flush_and_read(
        recorder, lambda tx: tasks.load(tx.db, case.project.id, case.task.id)
    )
    return task is None or Submission.of(task) == case.submission
