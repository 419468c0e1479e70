"""Transactions that commit only while a job still holds its lease."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import TypeVar

from wakeful.db.connection import Database, DatabaseUnavailableError, retry_while_down
from wakeful.db.leases import Lease
from wakeful.db.output_recorder import OutputRecorder, flush_recorders
from wakeful.db.unit_of_work import UnitOfWork, transaction
from wakeful.foundation.failpoints import Failpoint

T = TypeVar("T")
Action = Callable[[UnitOfWork], Awaitable[T]]


class LeasedDatabase:
    """The database, as a round, a review or a delivery uses it.

    Each transaction raises LeaseLostError if another process has taken over the lease.
    """

    def __init__(self, database: Database, lease: Lease, actor: str) -> None:
        self.lease = lease
        self.unfenced = database
        """For reads that need no lease, such as those of rows that never change."""
        self._actor = actor

    async def read(self, action: Action[T]) -> T:
        """Run an action that only reads, waiting while Postgres is down."""
        return await self.write(action, lock_project=False)

    async def write(
        self,
        action: Action[T],
        *,
        lock_project: bool,
        failpoint: Failpoint | None = None,
        recorders: Sequence[OutputRecorder] = (),
    ) -> T:
        """Commit the action, together with the recorders' new output and costs.

        It is retried for as long as Postgres is down, so the action must be safe to repeat.
        """
        return await retry_while_down(
            lambda: self._once(action, lock_project, failpoint, recorders)
        )

    async def flush_and_read(self, recorder: OutputRecorder, action: Action[T]) -> T | None:
        """Store the recorder's new output, and read. Return None at once if Postgres is down."""
        with suppress(DatabaseUnavailableError):
            return await self._once(action, False, None, [recorder])
        return None

    async def _once(
        self,
        action: Action[T],
        lock: bool,
        failpoint: Failpoint | None,
        recorders: Sequence[OutputRecorder],
    ) -> T:
        project, token = self.lease.project, self.lease.token
        fenced = transaction(
            self.unfenced, project, self._actor, lock_project=lock, lease=token, failpoint=failpoint
        )
        async with flush_recorders(recorders, fenced) as tx:
            return await action(tx)
