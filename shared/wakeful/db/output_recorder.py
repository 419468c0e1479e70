"""Collects what a round or a review prints and spends, for the `logs` and `costs` tables."""

from collections import deque
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from uuid import UUID

from wakeful.db import bulk
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.foundation.secrets import known_secrets, redacted

KEPT_BYTES = 10_000_000
_HALF = KEPT_BYTES // 2 - 100
_LONGEST_LINE = 64 * 1024
_LOGS = bulk.insert(
    "logs",
    "task bigint, round integer, writer uuid, part integer, text text",
    "ON CONFLICT DO NOTHING",
)
_COSTS = bulk.insert(
    "costs",
    "id uuid, project uuid, task bigint, attempt uuid, micros bigint, prepaid boolean",
    "ON CONFLICT (id) DO UPDATE SET micros = excluded.micros, at = now()",
)


class OutputRecorder:
    """Buffers one job's output and cost until `flush_recorders` stores them.

    Of a long output, the first 5 MB are stored as they come, and the last 5 MB at the end.
    """

    def __init__(self, writer: UUID, task: int, round: int, attempt: UUID | None) -> None:
        self.cost_micros: int | None = None
        self.prepaid = False
        """Whether a subscription covers the cost."""
        self._ids = (writer, task, round, attempt)
        self._stored_cost: int | None = None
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
        """Add output. Where there are secrets, a line waits for its end, which may complete one."""
        text, self._unfinished_line = self._unfinished_line + text, ""
        if known_secrets:
            end = max(text.rfind("\n"), text.rfind("\r")) + 1
            if len(text) - end > _LONGEST_LINE:
                text = known_secrets.hide(text)
                end = max(len(text) - _LONGEST_LINE // 4, 0)
            text, self._unfinished_line = text[:end], text[end:]
        self._keep(text)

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
        return bool(self._unnumbered or self._parts) or self.cost_micros != self._stored_cost


@asynccontextmanager
async def flush_recorders(
    recorders: Sequence[OutputRecorder], transaction: AbstractAsyncContextManager[UnitOfWork]
) -> AsyncIterator[UnitOfWork]:
    """Store the recorders' new output and costs in a transaction. A retry doubles nothing."""
    unstored = []
    for recorder in recorders:
        if recorder._unnumbered:
            recorder._parts.append("".join(recorder._unnumbered))
            recorder._unnumbered.clear()
        parts = list(enumerate(recorder._parts, recorder._stored_parts))
        unstored.append((recorder, parts, recorder.cost_micros))
    async with transaction as tx:
        yield tx
        logs, costs = list[tuple[object, ...]](), list[tuple[object, ...]]()
        for recorder, parts, cost in unstored:
            writer, task, round, attempt = recorder._ids
            logs += [(task, round, writer, part, text) for part, text in parts]
            if cost != recorder._stored_cost:
                costs.append((writer, tx.project.id, task, attempt, cost, recorder.prepaid))
        # A cost locks its hour's sum, which must come before the event log's lock.
        await bulk.run(tx.db, [bulk.of_rows(_COSTS, costs)])
        tx.write_last(bulk.of_rows(_LOGS, logs))
    for recorder, parts, cost in unstored:
        del recorder._parts[: len(parts)]
        recorder._stored_parts += len(parts)
        recorder._stored_cost = cost
