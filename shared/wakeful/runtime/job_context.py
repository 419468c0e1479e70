"""One job's hold on its lease: a round, a review or a landing."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import TypeVar

from wakeful.db.connection import DatabaseUnavailableError, retry_while_down
from wakeful.db.leases import Lease
from wakeful.db.output_recorder import OutputRecorder, flush_recorders
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.foundation.failpoints import Step
from wakeful.runtime.service_context import ServiceContext

T = TypeVar("T")
Action = Callable[[UnitOfWork], Awaitable[T]]


class JobContext:
    """Each transaction raises LeaseLostError once somebody else has taken over."""

    def __init__(self, service: ServiceContext, lease: Lease) -> None:
        self.service = service
        self.lease = lease

    async def read(self, action: Action[T]) -> T:
        return await self.write(action, lock=False)

    async def write(
        self,
        action: Action[T],
        *,
        lock: bool = True,
        step: Step | None = None,
        recorders: Sequence[OutputRecorder] = (),
    ) -> T:
        """Under the project's lock, and with the journals' news.

        It is repeated for as long as Postgres is away, so the action must be safe to repeat.
        """
        return await retry_while_down(lambda: self._once(action, lock, step, recorders))

    async def glance(self, action: Action[T], recorder: OutputRecorder) -> T | None:
        """Store the journal's news and read, without waiting: None while Postgres is away."""
        with suppress(DatabaseUnavailableError):
            return await self._once(action, False, None, [recorder])
        return None

    async def _once(
        self, action: Action[T], lock: bool, step: Step | None, recorders: Sequence[OutputRecorder]
    ) -> T:
        project, token = self.lease.project, self.lease.token
        fenced = self.service.transaction(project, lock=lock, lease=token, step=step)
        async with flush_recorders(recorders, fenced) as tx:
            return await action(tx)
