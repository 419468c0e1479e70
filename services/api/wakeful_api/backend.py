"""The resources that every route uses, and its two kinds of transaction."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from litestar.di import NamedDependency

from wakeful.db import projects
from wakeful.db.connection import Connection, Database
from wakeful.db.unit_of_work import UnitOfWork, transaction
from wakeful.domain.model import Project
from wakeful.foundation import failpoints
from wakeful_api.auth.caller import caller
from wakeful_api.event_feed import EventFeed


class Backend:
    def __init__(self, database: Database, nats_url: str) -> None:
        self.database = database
        self.nats_url = nats_url
        self.feed = EventFeed()

    @asynccontextmanager
    async def change(
        self, project: str, failpoint: failpoints.Failpoint | None = None
    ) -> AsyncIterator[UnitOfWork]:
        """Open a transaction in which the caller changes a project, with the project locked.

        An error in the block rolls back everything, including its events.
        """
        async with transaction(
            self.database, project, "user", failpoint=failpoint, lock_project=True
        ) as tx:
            tx.by = caller.get().name
            yield tx

    @asynccontextmanager
    async def read(self, project: str) -> AsyncIterator[tuple[Connection, Project]]:
        """Open a read-only transaction that sees one snapshot, and load the project in it."""
        async with (
            self.database.connection() as db,
            db.transaction(isolation="repeatable_read", readonly=True),
        ):
            yield db, (await projects.load(db, project, lock=False))[0]


BackendDep = NamedDependency[Backend]
"""The type of a handler's `backend` parameter, which the application injects."""
