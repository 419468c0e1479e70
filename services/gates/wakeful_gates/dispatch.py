"""Starts the jobs that a project is waiting for: its reviews, and its delivery worker."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import partial
from uuid import UUID, uuid4

from wakeful.db import leases, pending_work
from wakeful.db.connection import DatabaseUnavailableError, retry_while_down
from wakeful.db.leases import Lease
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain import delivery
from wakeful.domain.delivery import PendingWork
from wakeful.domain.model import Project
from wakeful.domain.transitions.transition import WAKE_GATES
from wakeful.foundation.errors import NotFoundError
from wakeful.runtime.bus.consumer import RetryLaterError
from wakeful.runtime.service_context import ServiceContext
from wakeful_gates.delivery.forge.clients import ForgeClients
from wakeful_gates.delivery.worker import DeliveryWorker
from wakeful_gates.queries import task_queues
from wakeful_gates.review.review_job import review

_Condition = Callable[[Project, PendingWork, datetime], bool]


class Dispatcher:
    """Takes a lease for each job, so that only one replica runs it."""

    def __init__(self, service: ServiceContext) -> None:
        self._service = service
        self._reviews: set[UUID] = set()
        """The lease tokens of the reviews that run on this replica, or are about to."""
        self._forges = ForgeClients()
        self._duties = service.environment.duties
        self._needs_worker = partial(
            delivery.should_start, only_requests=self._duties == "requests"
        )

    async def start_jobs(self, project: str | UUID, *, force_delivery: bool = False) -> None:
        """Start what is due. Raise RetryLaterError if this replica has no room for a review."""
        if self._service.stopping.is_set():
            raise RetryLaterError
        taken: list[Lease] = []
        try:
            async with self._service.transaction(project, lock_project=False) as tx:
                all_started = await self._take_leases(tx, taken, force_delivery)
                tx.failpoint = "take_lease" if taken else None
        except BaseException as error:
            self._reviews -= {lease.token for lease in taken}
            if isinstance(error, NotFoundError):
                return
            raise
        for lease in taken:
            self._service.leases.start(lease, self._run_job(lease))
        if not all_started:
            raise RetryLaterError

    async def sweep(self) -> None:
        """Start whatever is due in any project, in case a message was lost."""
        await self._start_where(
            lambda p, work, now: work.review or self._needs_worker(p, work, now)
        )

    async def start_due_workers(self) -> None:
        """Start due workers. A replica with limited duties does this and takes no messages."""
        await self._start_where(self._needs_worker)

    async def start_polls_and_retries(self) -> None:
        """Start what waited for a time: a failed landing, a forge's poll or a postponed review."""
        await self._start_where(
            lambda _, work, now: work.review_due is not None and work.review_due <= now,
            force_delivery=delivery.should_retry,
        )

    async def release_expired(self) -> None:
        """Release the leases of dead replicas, so that their jobs start again."""
        only = self._service.environment.only_project
        for lease in await self._service.leases.take_over_expired(["review", "landing"], only):
            await self._release(lease)

    async def _take_leases(self, tx: UnitOfWork, taken: list[Lease], force_delivery: bool) -> bool:
        """Add the leases that were free to `taken`. Return False if a review had to be left."""
        pending = await pending_work.load(tx.db, tx.project.id)
        if force_delivery or self._needs_worker(tx.project, pending, tx.now):
            lease = Lease(tx.project.id, "landing", 0, uuid4())
            if await self._service.leases.take(tx.db, lease):
                taken.append(lease)
        if self._duties != "all" or not pending.review:
            return True
        for task in await task_queues.awaiting_review(tx.db, tx.project.id):
            if len(self._reviews) >= self._service.environment.max_reviews:
                return False
            lease = Lease(tx.project.id, "review", task, uuid4())
            self._reviews.add(lease.token)
            taken.append(lease)
            if not await self._service.leases.take(tx.db, lease):
                self._reviews.discard(taken.pop().token)
        return True

    async def _run_job(self, lease: Lease) -> None:
        service, database = self._service, self._service.under_lease(lease)
        try:
            if lease.kind == "review":
                await review(service, database)
            else:
                await DeliveryWorker(service, database, self._forges).run()
            await retry_while_down(lambda: self._release(lease))
        except asyncio.CancelledError:
            # After a requested stop, the next replica need not wait for the lease to run out.
            with suppress(DatabaseUnavailableError, TimeoutError):
                await asyncio.wait_for(self._release(lease), 1)
            raise
        finally:
            self._reviews.discard(lease.token)

    async def _release(self, lease: Lease) -> None:
        """Release the lease and wake the gates, since a message that came meanwhile did nothing."""
        with suppress(NotFoundError):
            async with self._service.transaction(lease.project, lock_project=False) as tx:
                if await leases.release(tx.db, lease.token):
                    tx.wake(WAKE_GATES)

    async def _start_where(
        self, condition: _Condition, *, force_delivery: _Condition | None = None
    ) -> None:
        async with self._service.database.connection() as db:
            everything = await pending_work.load_all(db, self._service.environment.only_project)
        for project, pending, now in everything:
            forced = force_delivery is not None and force_delivery(project, pending, now)
            if forced or condition(project, pending, now):
                with suppress(RetryLaterError):
                    await self.start_jobs(project.id, force_delivery=forced)
