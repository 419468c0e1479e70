"""One job's hold on its lease: a round, a review or a landing."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import TypeVar

from wakeful.db.connection import DatabaseAwayError, persist
from wakeful.db.leases import Lease
from wakeful.db.output_recorder import Journal, stored_together
from wakeful.db.unit_of_work import Transaction
from wakeful.foundation.failpoints import Step
from wakeful.runtime.service_context import Worker

T = TypeVar("T")
Action = Callable[[Transaction], Awaitable[T]]


class Tenure:
    """Each transaction raises LeaseLostError once somebody else has taken over."""

    def __init__(self, worker: Worker, lease: Lease) -> None:
        self.worker = worker
        self.lease = lease

    async def read(self, action: Action[T]) -> T:
        return await self.write(action, lock=False)

    async def write(
        self,
        action: Action[T],
        *,
        lock: bool = True,
        step: Step | None = None,
        journals: Sequence[Journal] = (),
    ) -> T:
        """Under the project's lock, and with the journals' news.

        It is repeated for as long as Postgres is away, so the action must be safe to repeat.
        """
        return await persist(lambda: self._once(action, lock, step, journals))

    async def glance(self, action: Action[T], journal: Journal) -> T | None:
        """Store the journal's news and read, without waiting: None while Postgres is away."""
        with suppress(DatabaseAwayError):
            return await self._once(action, False, None, [journal])
        return None

    async def _once(
        self, action: Action[T], lock: bool, step: Step | None, journals: Sequence[Journal]
    ) -> T:
        project, token = self.lease.project, self.lease.token
        fenced = self.worker.transaction(project, lock=lock, lease=token, step=step)
        async with stored_together(journals, fenced) as tx:
            return await action(tx)
