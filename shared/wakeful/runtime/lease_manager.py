"""Runs jobs under leases, renews those leases, and takes over the leases of dead processes."""

import asyncio
from collections.abc import Collection, Coroutine, Sequence
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

import structlog

from wakeful.db import leases
from wakeful.db.bulk import BulkWrite
from wakeful.db.clock import read_server_times
from wakeful.db.connection import Connection, Database
from wakeful.db.leases import Lease, LeaseKind, LeaseLostError
from wakeful.db.stalled_sessions import end_stalled_sessions
from wakeful.foundation.errors import NotFoundError
from wakeful.runtime.background_tasks import BackgroundTasks

log = structlog.get_logger()


class LeaseManager:
    """The leases that this process holds, each with the job that runs under it."""

    def __init__(self, database: Database, host: str, seconds: float) -> None:
        self.seconds = seconds
        self.jobs = BackgroundTasks()
        self._database = database
        self._host = host
        self._job_by_token: dict[UUID, asyncio.Task[None]] = {}
        self._contact: tuple[datetime, datetime, datetime] | None = None
        """When Postgres started, and when we first and last reached it since the latest outage."""

    async def take(self, db: Connection, lease: Lease) -> bool:
        """Take the lease, or return False if another process holds it."""
        return await leases.take(db, lease, self._host, self.seconds)

    def grant(self, wanted: Sequence[Lease]) -> BulkWrite | None:
        """Return the write that takes these leases. It fails if any of them is held."""
        return leases.grant(wanted, self._host, self.seconds)

    def start(self, lease: Lease, work: Coroutine[Any, Any, None]) -> None:
        """Run a job under a lease that is committed. If the job fails, the lease expires."""

        async def run_job() -> None:
            try:
                await work
            except (LeaseLostError, NotFoundError):
                log.warning("lease lost", kind=lease.kind, subject=lease.subject)

        job = self._job_by_token[lease.token] = self.jobs.start(run_job())
        job.add_done_callback(lambda _: self._job_by_token.pop(lease.token, None))

    async def renew(self) -> None:
        """Extend the leases of running jobs, and cancel each job whose lease is gone."""
        if tokens := list(self._job_by_token):
            async with self._database.connection() as db:
                lost = await leases.renew(db, tokens, self.seconds)
            for token in lost:
                if job := self._job_by_token.pop(token, None):
                    job.cancel()

    async def free_stalled_locks(self) -> None:
        """End the sessions of stalled services, whose locks would keep a takeover from working."""
        async with self._database.connection() as db:
            for name in await end_stalled_sessions(db, self.seconds):
                log.warning("stalled session ended", session=name)

    async def take_over_expired(
        self, kinds: Collection[LeaseKind], project: str | None
    ) -> list[Lease]:
        """Take over expired leases of these kinds, and return them with their new tokens.

        After an outage or a laptop's sleep every lease has expired, although its holder may be
        alive. So nothing is taken over until Postgres has been reachable for a whole lease period,
        in which the holders can renew. Call this several times in each lease period, because a gap
        of more than half a period counts as an outage.
        """
        period = timedelta(seconds=self.seconds)
        async with self._database.connection() as db:
            server_start, now = await read_server_times(db)
            previous_start, reachable_since, last_seen = self._contact or (server_start, now, now)
            if previous_start != server_start or now - last_seen > period / 2:
                reachable_since = now
            self._contact = (server_start, reachable_since, now)
            if now - reachable_since < period:
                return []
            # A sleep may begin just here, so only what had expired at the check is taken.
            return await leases.take_over(db, kinds, project, self._host, self.seconds, now)
