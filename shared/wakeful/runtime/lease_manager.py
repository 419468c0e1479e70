"""Runs work under leases: renews them, ends work whose lease is gone, and finds dead holders."""

import asyncio
from collections.abc import Collection, Coroutine, Sequence
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

import structlog

from wakeful.db import leases
from wakeful.db.bulk import BulkWrite
from wakeful.db.connection import Connection, Database
from wakeful.db.leases import Lease, LeaseKind, LeaseLostError
from wakeful.foundation.errors import NotFoundError
from wakeful.runtime.background_tasks import BackgroundTasks

log = structlog.get_logger()


class LeaseManager:
    def __init__(self, database: Database, host: str, seconds: float) -> None:
        self.seconds = seconds
        self.jobs = BackgroundTasks()
        self._database = database
        self._host = host
        self._held: dict[UUID, asyncio.Task[None]] = {}
        self._contact: tuple[datetime, datetime, datetime] | None = None
        """When the server started, and the first and last times of our unbroken contact with it."""

    async def take(self, db: Connection, lease: Lease) -> bool:
        return await leases.take(db, lease, self._host, self.seconds)

    def grant(self, wanted: Sequence[Lease]) -> BulkWrite | None:
        return leases.grant(wanted, self._host, self.seconds)

    def start(self, lease: Lease, work: Coroutine[Any, Any, None]) -> None:
        """Run work under a lease that is committed. Work that fails leaves it to run out."""

        async def held() -> None:
            try:
                await work
            except (LeaseLostError, NotFoundError):
                log.warning("lease lost", kind=lease.kind, subject=lease.subject)

        job = self._held[lease.token] = self.jobs.start(held())
        job.add_done_callback(lambda _: self._held.pop(lease.token, None))

    async def renew(self) -> None:
        if tokens := list(self._held):
            async with self._database.connection() as db:
                gone = await leases.renew(db, tokens, self.seconds)
            for token in gone:
                if job := self._held.pop(token, None):
                    job.cancel()

    async def take_over_expired(
        self, kinds: Collection[LeaseKind], project: str | None
    ) -> list[Lease]:
        """Call it several times a lease. After an outage or a laptop's sleep every lease has run
        out, so this first gives their owners one lease of our own unbroken contact to renew."""
        length = timedelta(seconds=self.seconds)
        async with self._database.connection() as db:
            ((started, now),) = await db.fetch("SELECT pg_postmaster_start_time(), now()")
            known, since, last = self._contact or (started, now, now)
            if known != started or now - last > length / 2:
                since = now
            self._contact = (started, since, now)
            if now - since < length:
                return []
            return await leases.take_over(db, kinds, project, self._host, self.seconds)
