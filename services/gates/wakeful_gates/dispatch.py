"""What a gates message does: start the reviews and the landing that a project is waiting for."""

import asyncio
from contextlib import suppress
from uuid import UUID, uuid4

from wakeful.db import leases
from wakeful.db.connection import DatabaseUnavailableError, retry_while_down
from wakeful.db.leases import Lease
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.transitions.transition import WAKE_GATES
from wakeful.foundation.errors import NotFoundError
from wakeful.runtime.bus.consumer import RetryLaterError
from wakeful.runtime.service_context import ServiceContext
from wakeful_gates.delivery.branch.target import Failures
from wakeful_gates.delivery.forge import backoff
from wakeful_gates.delivery.worker import DeliveryWorker
from wakeful_gates.review.job import review

_TO_LAND = """(EXISTS (SELECT FROM tasks WHERE project = p.id AND stage = 'queued')
    OR EXISTS (SELECT FROM landings WHERE project = p.id))"""
_REQUESTED = "EXISTS (SELECT FROM requests WHERE project = p.id AND status = 'pending')"
_LANDER_DUE = f"""({_REQUESTED} OR {backoff.DUE}
    OR landing_waits IS NULL AND NOT {backoff.WAITS} AND {_TO_LAND})"""


class Dispatcher:
    def __init__(self, service: ServiceContext) -> None:
        self._service = service
        self._reviews: set[UUID] = set()
        self._failures: Failures = {}
        self._contacts = backoff.Contacts()
        self._duties = service.environment.duties
        self._lander_due = _REQUESTED if self._duties == "requests" else _LANDER_DUE

    async def look(self, project: str | UUID, *, retry: bool = False) -> None:
        """Raises NotNowError if a review is left over for want of room on this replica."""
        if self._service.stopping.is_set():
            raise RetryLaterError
        taken: list[Lease] = []
        try:
            async with self._service.transaction(project, lock_project=False) as tx:
                all_started = await self._take_leases(tx, taken, retry)
                tx.step = "take_lease" if taken else None
        except BaseException as error:
            self._reviews -= {lease.token for lease in taken}
            if isinstance(error, NotFoundError):
                return
            raise
        for lease in taken:
            self._service.leases.start(lease, self._work(lease))
        if not all_started:
            raise RetryLaterError

    async def sweep(self) -> None:
        in_review = "EXISTS (SELECT FROM tasks WHERE project = p.id AND stage = 'review')"
        await self._look_at_all(f"{_LANDER_DUE} OR {in_review}", retry=False)

    async def poll(self) -> None:
        """Instead of messages, for a replica that would take some which it must not act on."""
        await self._look_at_all(self._lander_due, retry=False)

    async def retry_waiting(self) -> None:
        """Landings that wait, and forges whose next look is due."""
        waiting = f"landing_waits IS NOT NULL AND NOT {backoff.WAITS} AND {_TO_LAND}"
        await self._look_at_all(f"{waiting} OR {backoff.DUE}", retry=True)

    async def free_expired(self) -> None:
        only = self._service.environment.only_project
        for lease in await self._service.leases.take_over_expired(["review", "landing"], only):
            await self._release(lease)

    async def _take_leases(self, tx: UnitOfWork, taken: list[Lease], retry: bool) -> bool:
        id = tx.project.id
        due = f"SELECT {self._lander_due} FROM projects p WHERE id = $1"
        if retry or await tx.db.fetchval(due, id):
            landing = Lease(id, "landing", 0, uuid4())
            if await self._service.leases.take(tx.db, landing):
                taken.append(landing)
        if self._duties != "all":
            return True
        waiting = await tx.db.fetch(
            """SELECT id FROM tasks t WHERE project = $1 AND stage = 'review' AND NOT EXISTS (
                   SELECT FROM leases WHERE project = $1 AND kind = 'review' AND subject = t.id)
               ORDER BY changed_at, id""",
            id,
        )
        for (task,) in waiting:
            if len(self._reviews) >= self._service.environment.max_reviews:
                return False
            lease = Lease(id, "review", task, uuid4())
            self._reviews.add(lease.token)
            taken.append(lease)
            if not await self._service.leases.take(tx.db, lease):
                self._reviews.discard(taken.pop().token)
        return True

    async def _work(self, lease: Lease) -> None:
        database = self._service.under_lease(lease)
        try:
            if lease.kind == "review":
                await review(self._service, database)
            else:
                await DeliveryWorker(self._service, database, self._failures, self._contacts).run()
            await retry_while_down(lambda: self._release(lease))
        except asyncio.CancelledError:
            # After a requested stop, the next replica need not wait for the lease to run out.
            with suppress(DatabaseUnavailableError, TimeoutError):
                await asyncio.wait_for(self._release(lease), 1)
            raise
        finally:
            self._reviews.discard(lease.token)

    async def _release(self, lease: Lease) -> None:
        """A message that came while the lease was held started nothing, so the gates look again."""
        with suppress(NotFoundError):
            async with self._service.transaction(lease.project, lock_project=False) as tx:
                if await leases.release(tx.db, lease.token):
                    tx.wake(WAKE_GATES)

    async def _look_at_all(self, condition: str, *, retry: bool) -> None:
        async with self._service.database.connection() as db:
            found = await db.fetch(
                f"""SELECT id FROM projects p
                    WHERE ($1::text IS NULL OR name = $1) AND ({condition})""",
                self._service.environment.only_project,
            )
        for (project,) in found:
            with suppress(RetryLaterError):
                await self.look(project, retry=retry)
