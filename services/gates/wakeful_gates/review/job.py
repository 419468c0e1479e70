"""Puts one submitted commit through the checks, under its lease."""

import asyncio
from contextlib import suppress

import structlog

from wakeful.coders.subscriptions import reviewer_is_prepaid
from wakeful.db import attempts, leases, tasks
from wakeful.db.leases import LeaseLostError
from wakeful.db.output_recorder import Journal
from wakeful.db.unit_of_work import Transaction
from wakeful.domain.budget import Allowance, Reservation
from wakeful.domain.gate_results import GateResult
from wakeful.domain.model import Submission
from wakeful.domain.transitions import verdicts
from wakeful.runtime.job_context import Tenure
from wakeful_gates.checks import Bench, GateFault, ReviewBudgetError, judge
from wakeful_gates.review import submitted_task
from wakeful_gates.review.check_runner import on_bench
from wakeful_gates.review.submitted_task import Case

WATCH_SECONDS = 0.5

Judgement = tuple[verdicts.Verdict, list[GateResult]]


async def review(tenure: Tenure) -> None:
    lease = tenure.lease

    async def read(tx: Transaction) -> tuple[Case, Reservation] | None:
        case = await submitted_task.read_case(tx, lease.subject)
        if case is None or case.submission.stage != "review" or not case.submission.attempt:
            return None
        return case, await attempts.left(tx.db, case.submission.attempt)

    if (found := await tenure.read(read)) is None:
        return
    case, reservation = found
    structlog.contextvars.bind_contextvars(
        project=case.project.name,
        agent=case.task.hold and case.task.hold.agent,
        task=case.task.key,
        attempt=case.submission.attempt,
    )
    journal = case.new_journal()
    journal.prepaid = reviewer_is_prepaid(case.project.settings)
    allowance = reservation.allowance(prepaid=journal.prepaid)
    try:
        judgement = await _supervise(tenure, case, journal, allowance)
    except asyncio.CancelledError:
        # The review will run again, and must find what this one has spent.
        journal.close()
        with suppress(TimeoutError, LeaseLostError):
            await asyncio.wait_for(_still_wanted(tenure, case, journal), 1)
        raise
    journal.close()

    async def conclude(tx: Transaction) -> None:
        if judgement and await submitted_task.give(tx, case, *judgement):
            await leases.release(tx.db, lease.token)

    await tenure.write(conclude, step="verdict", journals=[journal])


async def _supervise(
    tenure: Tenure, case: Case, journal: Journal, allowance: Allowance
) -> Judgement | None:
    """The checks' judgement, unless the money runs out first. None if the task is cancelled."""
    judging = asyncio.create_task(_judge(tenure, case, journal, allowance))
    try:
        while not (await asyncio.wait([judging], timeout=WATCH_SECONDS))[0]:
            if allowance.is_passed(journal.cost_micros):
                return _ran_out(case, journal, allowance)
            if not await _still_wanted(tenure, case, journal):
                return None
        return judging.result()
    finally:
        judging.cancel()
        await asyncio.wait([judging])


async def _judge(tenure: Tenure, case: Case, journal: Journal, allowance: Allowance) -> Judgement:
    project, work = case.project, case.work

    async def check(bench: Bench) -> list[GateResult]:
        await tenure.worker.restore(project, work.commit)
        return await judge(bench, case.brief, work.base, work.commit)

    try:
        results = await on_bench(
            tenure, project, check, journal=journal, budget_micros=allowance.micros
        )
    except ReviewBudgetError:
        return _ran_out(case, journal, allowance)
    except GateFault as error:
        return submitted_task.fault(error), []
    if results and all(result.passed for result in results):
        return verdicts.Passed(), results
    return verdicts.Rejected(submitted_task.findings(results)), results


def _ran_out(case: Case, journal: Journal, allowance: Allowance) -> Judgement:
    short = allowance.ran_out(case.task.key, "the reviewer", journal.cost_micros)
    verdict = verdicts.Requeued if short.requeues else verdicts.Unaffordable
    return verdict(short.reason), []


async def _still_wanted(tenure: Tenure, case: Case, journal: Journal) -> bool:
    """Store the output so far, and see whether a person has cancelled the task."""
    task = await tenure.glance(
        lambda tx: tasks.load(tx.db, case.project.id, case.task.id, lock=False), journal
    )
    return task is None or Submission.of(task) == case.submission
