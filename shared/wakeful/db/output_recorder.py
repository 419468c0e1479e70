"""Collects what a round or a review prints and spends, for the `logs` and `costs` tables."""

from collections import deque
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from uuid import UUID

from msgspec import Struct

from wakeful.db import bulk, leases
from wakeful.db.bulk import BulkWrite
from wakeful.db.connection import Database
from wakeful.db.leases import Lease
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.foundation.secrets import redacted, split_unfinished

KEPT_BYTES = 10_000_000
_HALF = KEPT_BYTES // 2 - 100
_LOGS = bulk.insert(
    "logs",
    "task bigint, round integer, writer uuid, part integer, text text",
    "ON CONFLICT DO NOTHING",
)
_COSTS = bulk.insert(
    "costs",
    "id uuid, project uuid, task bigint, attempt uuid, micros bigint, prepaid bool, extra bigint",
    "ON CONFLICT (id) DO UPDATE SET micros = excluded.micros, extra = excluded.extra, at = now()",
)


class OutputRecorder:
    """Buffers one job's output and cost until they are stored.

    Of a long output, the first 5 MB are stored as they come, and the last 5 MB at the end.
    """

    def __init__(self, writer: UUID, task: int, round: int, attempt: UUID | None) -> None:
        self.cost_micros: int | None = None
        self.prepaid = False
        """Whether a subscription covers the cost."""
        self.extra_micros = 0
        """The part of a prepaid cost that is billed after all, as extra usage."""
        self.writer = writer
        self._ids = (writer, task, round, attempt)
        self._stored_cost = self._cost
        self._unfinished_line = ""
        self._head_room = _HALF
        self._unnumbered: list[str] = []
        self._parts: list[str] = []
        """Numbered pieces of output that are not yet known to be stored."""
        self._stored_parts = 0
        self._tail: deque[bytes] = deque()
        self._tail_size = 0
        self._dropped_bytes = 0

    def write(self, text: str) -> None:
        """Add output. A line waits for its end, which may complete a secret."""
        ready, self._unfinished_line = split_unfinished(self._unfinished_line + text)
        self._keep(ready)

    def _keep(self, text: str) -> None:
        data = redacted(text).encode()
        head = data[: self._head_room].decode(errors="ignore")
        rest = data[len(head.encode()) :]
        self._head_room = 0 if rest else self._head_room - len(data)
        if head:
            self._unnumbered.append(head)
        if rest:
            self._tail.append(rest)
            self._tail_size += len(rest)
        while self._tail_size > _HALF:
            oldest = self._tail.popleft()
            excess = min(len(oldest), self._tail_size - _HALF)
            if oldest[excess:]:
                self._tail.appendleft(oldest[excess:])
            self._tail_size -= excess
            self._dropped_bytes += excess

    def spent(self, micros: int) -> None:
        """Set the job's total cost so far."""
        self.cost_micros = micros

    def close(self) -> None:
        """Make the end of the output ready to be stored."""
        self._keep(self._unfinished_line)
        self._unfinished_line = ""
        if self._dropped_bytes:
            self._unnumbered.append(f"\n[{self._dropped_bytes:,} bytes are cut here]\n")
        if self._tail:
            self._unnumbered.append(b"".join(self._tail).decode(errors="ignore"))
        self._tail.clear()
        self._tail_size = self._dropped_bytes = 0

    @property
    def has_unstored(self) -> bool:
        return bool(self._unnumbered or self._parts) or self._cost != self._stored_cost

    @property
    def _cost(self) -> tuple[int | None, int]:
        return self.cost_micros, self.extra_micros


class _Unstored(Struct, frozen=True):
    """What a recorder had yet to store when a transaction began. It may record more meanwhile."""

    recorder: OutputRecorder
    parts: list[tuple[int, str]]
    cost: tuple[int | None, int]

    @classmethod
    def of(cls, recorder: OutputRecorder) -> "_Unstored":
        if recorder._unnumbered:
            recorder._parts.append("".join(recorder._unnumbered))
            recorder._unnumbered.clear()
        parts = list(enumerate(recorder._parts, recorder._stored_parts))
        return cls(recorder, parts, recorder._cost)

    def mark_stored(self) -> None:
        del self.recorder._parts[: len(self.parts)]
        self.recorder._stored_parts += len(self.parts)
        self.recorder._stored_cost = self.cost


def _writes(
    by_project: Iterable[tuple[UUID, _Unstored]],
) -> tuple[BulkWrite | None, BulkWrite | None]:
    """Return the write of the costs, and that of the logs."""
    logs, costs = list[tuple[object, ...]](), list[tuple[object, ...]]()
    for project, new in by_project:
        writer, task, round, attempt = new.recorder._ids
        logs += [(task, round, writer, part, text) for part, text in new.parts]
        if new.cost != new.recorder._stored_cost:
            micros, extra = new.cost
            costs.append((writer, project, task, attempt, micros, new.recorder.prepaid, extra))
    return bulk.of_rows(_COSTS, costs), bulk.of_rows(_LOGS, logs)


@asynccontextmanager
async def flush_recorders(
    recorders: Sequence[OutputRecorder], transaction: AbstractAsyncContextManager[UnitOfWork]
) -> AsyncIterator[UnitOfWork]:
    """Store the recorders' new output and costs in a transaction. A retry doubles nothing."""
    unstored = [_Unstored.of(recorder) for recorder in recorders]
    async with transaction as tx:
        yield tx
        costs, logs = _writes((tx.project.id, new) for new in unstored)
        # A cost locks its hour's sum, which must come before the event log's lock.
        await bulk.run(tx.db, [costs])
        tx.write_last(logs)
    for new in unstored:
        new.mark_stored()


async def store_output(database: Database, jobs: Sequence[tuple[Lease, OutputRecorder]]) -> None:
    """Store the new output and costs of jobs in any projects, in one transaction.

    A job that has lost its lease is left out. A retry doubles nothing.
    """
    async with database.connection() as db, db.transaction():
        held = await leases.still_held(db, [lease.token for lease, _ in jobs])
        unstored = [(lease.project, _Unstored.of(r)) for lease, r in jobs if lease.token in held]
        # Every replica locks the projects' sums of costs in the same order.
        unstored.sort(key=lambda pair: pair[0].int)
        await bulk.run(db, _writes(unstored))
    for _, new in unstored:
        new.mark_stored()
