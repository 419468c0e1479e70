"""The one way in which state changes: with its events and outbox rows, in one transaction.

Locks are taken in this order: project, lease, agents, tasks, budget, event log. The api and the
gates lock the project. The engine does not, so that agents claim in parallel.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime
from uuid import UUID

from msgspec.structs import replace

from wakeful import faults
from wakeful.machine.change import Change, Event, Wake
from wakeful.model import Project
from wakeful.store import agents, attempts, events, leases, projects, tasks
from wakeful.store.connection import Connection, Database
from wakeful.telemetry import logs

_SETTLED = ("done", "cancelled", "reverted")


class Transaction:
    def __init__(self, db: Connection, project: Project, now: datetime) -> None:
        self.db = db
        self.project = project
        self.now = now
        """The database's clock."""
        self.step: faults.Step | None = None
        self.by: str | None = None
        """The name of the token with which a person acts, for each event to carry."""
        self._changes: list[Change] = []
        self._events: list[Event] = []
        self._wakes: dict[Wake, None] = {}

    async def apply(self, *changes: Change) -> None:
        await agents.save(self.db, [change.agent for change in changes if change.agent])
        await tasks.save(self.db, [change.task for change in changes if change.task])
        await attempts.end(self.db, [change.ended for change in changes if change.ended])
        self._changes += changes
        for change in changes:
            self.record(*change.events)
            self.wake(*change.wakes)
        if settled := [c.task.id for c in changes if c.task and c.task.status in _SETTLED]:
            await self.reconsider(await tasks.dependents(self.db, settled))

    async def reconsider(self, task_ids: list[int]) -> None:
        """Work out again whether these tasks are ready. It needs the project's lock, without which
        two dependencies that finish together could each see the other unfinished."""
        for module in await tasks.refresh_readiness(self.db, task_ids):
            self.wake(Wake("task.became_claimable", module=module))

    async def update_project(self, project: Project) -> None:
        await projects.save(self.db, project)
        self.project = project

    async def pause(self, reason: str) -> None:
        """Stop claims, until a person activates the project."""
        if self.project.paused != reason:
            await self.update_project(replace(self.project, paused=reason))
            self.record(Event("project.paused", reason))

    def record(self, *happened: Event) -> None:
        if self.by:
            happened = tuple(replace(e, data={**e.data, "by": self.by}) for e in happened)
        self._events += happened

    def wake(self, *wakes: Wake) -> None:
        self._wakes |= dict.fromkeys(wakes)

    async def _flush(self, actor: str) -> None:
        if self._events or self._wakes:
            await events.append(self.db, self.project, actor, self._events, list(self._wakes))


@asynccontextmanager
async def transaction(
    database: Database,
    project: str | UUID,
    actor: str,
    *,
    lock: bool = True,
    lease: UUID | None = None,
    step: faults.Step | None = None,
) -> AsyncIterator[Transaction]:
    """Commit all that the block does, or nothing. With `lease`, only while that is still held."""
    async with database.connection() as db:
        whole = db.transaction()
        await whole.start()
        try:
            tx = Transaction(db, *await projects.load(db, project, lock=lock))
            tx.step = step
            if lease:
                await leases.fence(db, lease)
            yield tx
            await tx._flush(actor)
        except Exception:
            await whole.rollback()
            raise
        with faults.around(tx.step):
            await whole.commit()
    logs.committed(tx.project.name, actor, tx._events, tx._changes)
