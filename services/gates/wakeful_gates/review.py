"""Puts one submitted commit through the checks, under its lease."""

import asyncio
from contextlib import suppress

import structlog

from wakeful.evidence import GateResult
from wakeful.machine import verdicts
from wakeful.model import Submission
from wakeful.service.jobs import persist
from wakeful.service.worker import Worker
from wakeful.store import attempts, bundles, leases, tasks
from wakeful.store.attempts import Allowance
from wakeful.store.connection import DatabaseAwayError
from wakeful.store.journal import Journal
from wakeful.store.leases import Lease
from wakeful_gates import cases
from wakeful_gates.benches import on_bench
from wakeful_gates.cases import Case
from wakeful_gates.checks import Bench, GateFault, ReviewBudgetError, judge

WATCH_SECONDS = 0.5

Judgement = tuple[verdicts.Verdict, list[GateResult]]


async def review(worker: Worker, lease: Lease) -> None:
    async def read() -> tuple[Case, Allowance, bool] | None:
        async with worker.transaction(lease.project, lease=lease.token) as tx:
            case = await cases.read_case(tx, lease.subject)
            if case is None or case.submission.stage != "review" or not case.submission.attempt:
                return None
            attempt = case.submission.attempt
            query = (
                "SELECT EXISTS (SELECT FROM costs WHERE task = $1 AND attempt = $2 AND micros > 0)"
            )
            spent = await tx.db.fetchval(query, case.task.id, attempt)
            return case, await attempts.left(tx.db, attempt), spent

    if (found := await persist(read)) is None:
        return
    case, allowance, spent = found
    structlog.contextvars.bind_contextvars(
        project=case.project.name,
        agent=case.task.hold and case.task.hold.agent,
        task=case.task.key,
        attempt=case.submission.attempt,
    )
    journal = Journal(lease.token, case.task.id, case.task.rounds, case.submission.attempt)
    judging = asyncio.create_task(_judge(worker, lease, case, journal, allowance, spent))
    try:
        while not (await asyncio.wait([judging], timeout=WATCH_SECONDS))[0]:
            if not await _still_wanted(worker, lease, case, journal):
                break
    finally:
        judging.cancel()
        await asyncio.wait([judging])
    journal.close()

    async def conclude() -> None:
        fenced = worker.transaction(lease.project, lock=True, lease=lease.token, step="verdict")
        async with journal.stored_with(fenced) as tx:
            if not judging.cancelled() and await cases.give(tx, case, *judging.result()):
                await leases.release(tx.db, lease.token)

    await persist(conclude)


async def _judge(
    worker: Worker, lease: Lease, case: Case, journal: Journal, allowance: Allowance, spent: bool
) -> Judgement:
    project, work = case.project, case.work

    async def check(bench: Bench) -> list[GateResult]:
        await persist(
            lambda: bundles.restore(worker.database, project.id, bench.mirror, work.commit)
        )
        return await judge(bench, case.brief, work.base, work.commit)

    try:
        results = await on_bench(
            worker, lease, project, check, journal=journal, budget_micros=allowance.micros
        )
    except ReviewBudgetError as error:
        if allowance.partial:
            reason = "What is left of the daily budget does not cover its review."
            # With nothing spent, it would be claimed again with the same amount, for ever.
            again = spent or journal.cost_micros
            return verdicts.Requeued(reason) if again else verdicts.Unaffordable(reason), []
        more = f"`wakeful task unblock {case.task.key} --budget DOLLARS` gives it a new total."
        return verdicts.Unaffordable(f"{error} {more}"), []
    except GateFault as error:
        return cases.fault(error), []
    if results and all(result.passed for result in results):
        return verdicts.Passed(), results
    return verdicts.Rejected(cases.findings(results)), results


async def _still_wanted(worker: Worker, lease: Lease, case: Case, journal: Journal) -> bool:
    """Store the output so far, and see whether a person has cancelled the task."""
    with suppress(DatabaseAwayError):
        async with journal.stored_with(worker.transaction(lease.project, lease=lease.token)) as tx:
            task = await tasks.load(tx.db, lease.project, case.task.id, lock=False)
        return Submission.of(task) == case.submission
    return True
