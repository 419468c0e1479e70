"""Puts one submitted commit through the checks, under its lease."""

import asyncio
from contextlib import suppress

import structlog

from wakeful.allowance import Allowance, Reservation
from wakeful.coders.subscriptions import reviewer_is_prepaid
from wakeful.evidence import GateResult
from wakeful.machine import verdicts
from wakeful.model import Submission
from wakeful.service.tenure import Tenure
from wakeful.store import attempts, leases, tasks
from wakeful.store.funnel import Transaction
from wakeful.store.journal import Journal
from wakeful.store.leases import LeaseLostError
from wakeful_gates import cases
from wakeful_gates.benches import on_bench
from wakeful_gates.cases import Case
from wakeful_gates.checks import Bench, GateFault, ReviewBudgetError, judge

WATCH_SECONDS = 0.5

Judgement = tuple[verdicts.Verdict, list[GateResult]]


async def review(tenure: Tenure) -> None:
    lease = tenure.lease

    async def read(tx: Transaction) -> tuple[Case, Reservation] | None:
        case = await cases.read_case(tx, lease.subject)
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
        if judgement and await cases.give(tx, case, *judgement):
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
        return cases.fault(error), []
    if results and all(result.passed for result in results):
        return verdicts.Passed(), results
    return verdicts.Rejected(cases.findings(results)), results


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
