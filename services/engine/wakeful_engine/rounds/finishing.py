"""The transaction that ends a round: it stores the saved commit and moves the task on."""

from collections.abc import Sequence
from uuid import UUID

from msgspec import Struct

from wakeful.coders.lineup import CoderChoice
from wakeful.db import agents, attempts, bundles, leases, tasks
from wakeful.db.leases import Lease
from wakeful.db.output_recorder import OutputRecorder, flush_recorders
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.model import CoderReport, FollowUp, Task
from wakeful.domain.outages import ProviderOutage
from wakeful.domain.round_results import (
    Asked,
    Finished,
    Outage,
    RoundResult,
    SentBack,
    SmokeTested,
    Unavailable,
)
from wakeful.domain.transitions import agents as transitions
from wakeful.domain.transitions.task_steps import claimable_wake
from wakeful.runtime.batching import Batcher
from wakeful.runtime.provider_outages import record_answer, record_failure
from wakeful.runtime.service_context import ServiceContext
from wakeful_engine.queries.rounds import RoundRecord, delete_round, mark_rounds_ended
from wakeful_engine.rounds.follow_ups import add_follow_ups
from wakeful_engine.rounds.worktree import SavedWork


class FinishedRound(Struct, frozen=True):
    """A round that has a result, which is not stored yet."""

    lease: Lease
    record: RoundRecord
    result: RoundResult
    saved: SavedWork | None
    report: CoderReport | None = None
    coder: CoderChoice | None = None
    """None if the round's engine has died."""
    earlier_outage: ProviderOutage | None = None
    model: str | None = None
    """The model that the coder said it used."""

    @property
    def follow_ups(self) -> tuple[FollowUp, ...]:
        return self.report.follow_ups if self.report else ()


class RoundFinisher:
    """Commits finished rounds. Rounds of one project that end together share a transaction."""

    def __init__(self, service: ServiceContext) -> None:
        self._service = service
        self._batches = Batcher(self._finish_batch)

    async def finish(self, finished: FinishedRound, recorder: OutputRecorder) -> None:
        """End the round and store its last output. Raise LeaseLostError if it lost its lease."""
        await self._batches.submit(finished.lease.project, (finished, recorder))

    async def _finish_batch(
        self, project: UUID, batch: list[tuple[FinishedRound, OutputRecorder]]
    ) -> list[None]:
        tokens = [finished.lease.token for finished, _ in batch]
        adds_tasks = any(finished.follow_ups for finished, _ in batch)
        transaction = self._service.transaction(
            project, lease=tokens, failpoint="end_round", lock_project=adds_tasks
        )
        async with flush_recorders([recorder for _, recorder in batch], transaction) as tx:
            await end_rounds(tx, [finished for finished, _ in batch])
        return [None] * len(batch)


async def end_rounds(tx: UnitOfWork, rounds: Sequence[FinishedRound]) -> None:
    """Apply each round's result, store its work and release its lease, which `tx` must hold."""
    records = [finished.record for finished in rounds]
    agent_by_id = await agents.lock_all(tx.db, [finished.lease.subject for finished in rounds])
    task_by_id = await tasks.lock_all(tx.db, [record.task for record in records])
    # An attempt that no longer holds its task has an outcome already, such as a user's cancel.
    released = [r.attempt for r in records if not _is_held_by(task_by_id[r.task], r.attempt)]
    outcomes = await attempts.load_outcomes(tx.db, released) if released else {}
    ended = []
    for finished in rounds:
        record, saved = finished.record, finished.saved
        if finished.follow_ups and record.attempt not in released:
            await add_follow_ups(tx, task_by_id[record.task], finished.follow_ups)
        await _record_provider_state(tx, finished, task_by_id[record.task])
        change = transitions.end_round(
            agent_by_id[finished.lease.subject],
            task_by_id[record.task],
            finished.result,
            round=record.number,
            work=saved.snapshot if saved else None,
            outcome=outcomes.get(record.attempt),
            now=tx.now,
            report=finished.report,
            can_escalate=bool(tx.project.settings.escalate),
        )
        tx.apply_last(change)
        # A cancelled attempt's round can share this batch with a round of the task's next attempt.
        task_by_id[record.task] = change.task or task_by_id[record.task]
        if isinstance(finished.result, SmokeTested):
            await delete_round(tx.db, record.id)
            continue
        if saved:
            await bundles.save(tx.db, tx.project.id, saved.bundle, saved.patch)
        commit = saved.bundle.commit if saved else None
        ended.append((record.id, finished.result, commit, finished.model))
    tokens = [finished.lease.token for finished in rounds]
    tx.write_last(leases.release_all(tokens), mark_rounds_ended(ended))


async def _record_provider_state(tx: UnitOfWork, finished: FinishedRound, task: Task) -> None:
    coder, result, earlier = finished.coder, finished.result, finished.earlier_outage
    if coder and isinstance(result, Outage | Unavailable):
        await record_failure(tx, coder, result)
    elif coder and earlier and isinstance(result, Finished | SentBack | Asked):
        await record_answer(tx, coder, earlier)
        tx.wake(claimable_wake(task))  # Other agents may have paused while this round tried it.


def _is_held_by(task: Task, attempt: UUID) -> bool:
    return task.claim is not None and task.claim.attempt == attempt
