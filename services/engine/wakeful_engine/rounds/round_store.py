"""The `rounds` table, and the transaction that ends a round."""

from collections.abc import Sequence
from pathlib import Path
from uuid import UUID

from asyncpg import Record
from msgspec import Struct
from msgspec.structs import astuple

from wakeful.db import agents, attempts, bulk, bundles, leases, tasks
from wakeful.db.bulk import BulkWrite
from wakeful.db.leases import Lease
from wakeful.db.output_recorder import OutputRecorder, flush_recorders
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.budget import Reservation
from wakeful.domain.model import Snapshot, Task
from wakeful.domain.round_results import RoundResult, SmokeTested
from wakeful.domain.transitions import agents as machine
from wakeful.foundation.text import token
from wakeful.git.mirror import Bundle
from wakeful.git.workspace import Workspace
from wakeful.runtime.batching import Batcher
from wakeful.runtime.service_context import ServiceContext

_BEGIN = bulk.insert(
    "rounds", "id uuid, attempt uuid, task bigint, number integer, host text, worktree text"
)
_END = bulk.update("rounds", "ending text, commit text", "ended_at = now()", id="uuid")


class RoundRecord(Struct, frozen=True):
    id: UUID
    attempt: UUID
    task: int
    number: int
    host: str
    worktree: Path

    @classmethod
    def of(cls, row: Record) -> "RoundRecord":
        place = (row["host"], Path(row["worktree"]))
        return cls(row["id"], row["attempt"], row["task"], row["number"], *place)


class SavedWork(Struct, frozen=True):
    """A worktree's files, as they go into Postgres."""

    bundle: Bundle
    patch: bytes

    @property
    def work(self) -> Snapshot:
        return Snapshot(self.bundle.prerequisite, self.bundle.commit)


class StartedRound(Struct, frozen=True):
    lease: Lease
    task: Task
    record: RoundRecord
    reservation: Reservation | None
    """Known for an attempt's first round, which has spent nothing."""


class FinishedRound(Struct, frozen=True):
    lease: Lease
    record: RoundRecord
    ending: RoundResult
    saved: SavedWork | None


class RoundCommitter:
    """Rounds of one project that end together share a transaction."""

    def __init__(self, service: ServiceContext) -> None:
        self._service = service
        self._batches = Batcher(self._commit)

    async def commit(self, ended: FinishedRound, recorder: OutputRecorder) -> None:
        await self._batches.submit(ended.lease.project, (ended, recorder))

    async def _commit(
        self, project: UUID, batch: list[tuple[FinishedRound, OutputRecorder]]
    ) -> list[None]:
        tokens = [ended.lease.token for ended, _ in batch]
        transaction = self._service.transaction(
            project, lease=tokens, step="end_round", lock_project=False
        )
        async with flush_recorders([recorder for _, recorder in batch], transaction) as tx:
            await end(tx, [ended for ended, _ in batch])
        return [None] * len(batch)


def folder(workspace: Workspace, tx: UnitOfWork, task: Task, attempt: UUID) -> Path:
    """Each attempt has a folder of its own, so a dead one's files are never in the way."""
    return workspace.worktrees(tx.project.id) / f"{token(task.key)}-{attempt.hex[:8]}"


def of_new_round(workspace: Workspace, tx: UnitOfWork, task: Task, id: UUID) -> RoundRecord:
    assert task.claim
    tree = folder(workspace, tx, task, task.claim.attempt) / "tree"
    return RoundRecord(id, task.claim.attempt, task.id, task.rounds, workspace.host, tree)


def begin(records: Sequence[RoundRecord]) -> BulkWrite | None:
    return bulk.of_rows(_BEGIN, ((*astuple(r)[:-1], str(r.worktree)) for r in records))


async def end(tx: UnitOfWork, rounds: Sequence[FinishedRound]) -> None:
    """For a transaction under the lease of each."""
    tokens = [ended.lease.token for ended in rounds]
    holders = await agents.lock_all(tx.db, [ended.lease.subject for ended in rounds])
    held = await tasks.lock_all(tx.db, [ended.record.task for ended in rounds])
    # An outcome takes the task from its attempt.
    over = [r.attempt for r in (e.record for e in rounds) if not _is_held_by(held[r.task], r)]
    outcomes = await attempts.outcomes(tx.db, over) if over else {}
    rows = []
    for lease, record, ending, saved in map(astuple, rounds):
        change = machine.end_round(
            holders[lease.subject],
            held[record.task],
            ending,
            round=record.number,
            work=saved.work if saved else None,
            outcome=outcomes.get(record.attempt),
            now=tx.now,
        )
        tx.apply_last(change)
        # A cancelled attempt's round can end together with one of the task's next attempt.
        held[record.task] = change.task or held[record.task]
        if isinstance(ending, SmokeTested):
            await tx.db.execute("DELETE FROM rounds WHERE id = $1", record.id)
            continue
        if saved:
            await bundles.save(tx.db, tx.project.id, saved.bundle, saved.patch)
        rows.append((record.id, ending.__struct_config__.tag, saved and saved.bundle.commit))
    tx.write_last(leases.release_all(tokens), bulk.of_rows(_END, rows))


def _is_held_by(task: Task, record: RoundRecord) -> bool:
    return task.claim is not None and task.claim.attempt == record.attempt


async def keep(tx: UnitOfWork, round: UUID, saved: SavedWork) -> None:
    await bundles.save(tx.db, tx.project.id, saved.bundle, saved.patch)
    await tx.db.execute("UPDATE rounds SET commit = $2 WHERE id = $1", round, saved.bundle.commit)
