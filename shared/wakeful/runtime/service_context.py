"""The context that all jobs of one engine or gates process share."""

import asyncio
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from functools import partial
from uuid import UUID

from wakeful.db.connection import Database
from wakeful.db.leased import LeasedDatabase
from wakeful.db.leases import Lease
from wakeful.db.unit_of_work import UnitOfWork, transaction
from wakeful.domain.model import Project
from wakeful.foundation import failpoints
from wakeful.git.workspace import Workspace
from wakeful.runtime.background_tasks import BackgroundTasks
from wakeful.runtime.job_context import JobContext
from wakeful.runtime.lease_manager import LeaseManager
from wakeful.settings.environment import Environment


class ServiceContext:
    """One process's database connections, workspace and leases."""

    def __init__(self, name: str, environment: Environment) -> None:
        self.name = name
        self.environment = environment
        lease = environment.lease_seconds
        pool = partial(
            Database,
            environment.database_url,
            service=self.consumer_name,
            idle_timeout=lease,
            lease_seconds=lease,
            by_key=True,
        )
        self.database = pool()
        # Renewals have their own connections, so they never queue behind work that awaits a lock.
        self._lease_pool = pool(size=2)
        self.workspace = Workspace(environment.workspace)
        self.leases = LeaseManager(self._lease_pool, self.workspace.host, lease)
        self.cleanup_tasks = BackgroundTasks()
        """Clean-up that nothing waits for. If a shutdown interrupts it, it is done again later."""
        self.stopping = asyncio.Event()
        """Set when the process begins to shut down."""

    @property
    def consumer_name(self) -> str:
        """The name that replicas share. A process that serves only one project has its own."""
        only = self.environment.only_project
        return f"{self.name}-{only}" if only else self.name

    def transaction(
        self,
        project: str | UUID,
        *,
        lock_project: bool,
        lease: UUID | Sequence[UUID] | None = None,
        failpoint: failpoints.Failpoint | None = None,
        woken: Sequence[str] = (),
    ) -> AbstractAsyncContextManager[UnitOfWork]:
        """Open a `unit_of_work.transaction` whose events name this service as their actor."""
        return transaction(
            self.database,
            project,
            self.name,
            lock_project=lock_project,
            lease=lease,
            failpoint=failpoint,
            woken=woken,
        )

    def under_lease(self, lease: Lease) -> LeasedDatabase:
        """Return a database handle whose transactions commit only while the lease is held."""
        return LeasedDatabase(self.database, lease, self.name)

    def job_context(self, project: Project, database: LeasedDatabase) -> JobContext:
        return JobContext(project, database, self.workspace, self.cleanup_tasks)

    async def close(self) -> None:
        await self.cleanup_tasks.finish(1)
        await self.database.close()
        await self._lease_pool.close()
