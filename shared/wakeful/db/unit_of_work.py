"""The one way in which state changes: with its events and outbox rows, in one transaction.

Locks are taken in this order: project, lease, agents, tasks, budget, event log. The api and the
gates lock the project. The engine does not, so that agents claim in parallel.
"""

from collections.abc import AsyncIterator, Sequence
from contextlib import ExitStack, asynccontextmanager
from datetime import datetime
from uuid import UUID

from msgspec.structs import replace

from wakeful.db import agents, attempts, bulk, events, projects, tasks
from wakeful.db.bulk import BulkWrite
from wakeful.db.commit_log import log_commit
from wakeful.db.connection import Connection, Database
from wakeful.domain.delivery import with_polling
from wakeful.domain.model import TERMINAL, Agent, Project
from wakeful.domain.transitions.projects import pause
from wakeful.domain.transitions.transition import Event, Transition, Wake
from wakeful.foundation import failpoints


class UnitOfWork:
    def __init__(self, db: Connection, project: Project, now: datetime) -> None:
        self.db = db
        self.project = project
        self.now = now
        """The database's clock."""
        self.step: failpoints.Step | None = None
        self.by: str | None = None
        """The name of the token with which a person acts, for each event to carry."""
        self.agents: list[Agent] = []
        """Those that were asked for as `woken`, locked."""
        self._changes: list[Transition] = []
        self._last_changes: list[Transition] = []
        self._last_writes: list[BulkWrite | None] = []
        self._events: list[Event] = []
        self._wakes: dict[Wake, None] = {}

    async def apply(self, *changes: Transition) -> None:
        for change in changes:
            if change.project and change.project != self.project:
                await self.update_project(change.project)
        await bulk.run(self.db, _writes(changes))
        self._note(changes)
        if settled := [c.task.id for c in changes if c.task and c.task.status in TERMINAL]:
            await self.refresh_readiness(await tasks.dependents(self.db, settled))

    def apply_last(self, *changes: Transition) -> None:
        """Write these with the events, which saves a round trip. No read before then sees them.

        It is for the engine, whose changes make no other task ready.
        """
        self._last_changes += changes
        self._note(changes)

    def write_last(self, *more: BulkWrite | None) -> None:
        self._last_writes += more

    async def refresh_readiness(self, task_ids: list[int]) -> None:
        """Work out again whether these tasks are ready. It needs the project's lock, without which
        two dependencies that finish together could each see the other unfinished."""
        for module in await tasks.refresh_readiness(self.db, task_ids):
            self.wake(Wake("task.became_claimable", module=module))

    async def update_project(self, project: Project) -> None:
        self.project = with_polling(project, self.now)
        await projects.save(self.db, self.project)

    async def pause(self, reason: str) -> None:
        """Stop claims, until a person activates the project."""
        await self.apply(pause(self.project, reason))

    def record(self, *happened: Event) -> None:
        if self.by:
            happened = tuple(replace(e, data={**e.data, "by": self.by}) for e in happened)
        self._events += happened

    def wake(self, *wakes: Wake) -> None:
        self._wakes |= dict.fromkeys(wakes)

    def _note(self, changes: Sequence[Transition]) -> None:
        self._changes += changes
        for change in changes:
            self.record(*change.events)
            self.wake(*change.wakes)

    async def _flush(self, actor: str) -> None:
        last = [*_writes(self._last_changes), *self._last_writes]
        if self._events or self._wakes:
            wakes = list(self._wakes)
            last.append(await events.append(self.db, self.project, actor, self._events, wakes))
        await bulk.run(self.db, last)


def _writes(changes: Sequence[Transition]) -> list[BulkWrite | None]:
    """Of two changes to one row, the later stands."""
    return [
        agents.save({c.agent.id: c.agent for c in changes if c.agent}.values()),
        tasks.save({c.task.id: c.task for c in changes if c.task}.values()),
        attempts.end(change.ended for change in changes if change.ended),
    ]


@asynccontextmanager
async def transaction(
    database: Database,
    project: str | UUID,
    actor: str,
    *,
    lock_project: bool,
    lease: UUID | Sequence[UUID] | None = None,
    step: failpoints.Step | None = None,
    woken: Sequence[str] = (),
) -> AsyncIterator[UnitOfWork]:
    """Commit all that the block does, or nothing. With `lease`, only while that is still held.

    `woken` names agents of a project that is given by name, and is not locked.
    """
    async with database.connection() as db:
        with ExitStack() as around_commit:
            async with db.transaction():
                # Waiting for an agent's lock may be waiting for an activation, so it comes first.
                locked = await agents.lock_named(db, str(project), woken) if woken else []
                leases = [lease] if isinstance(lease, UUID) else lease or []
                tx = UnitOfWork(
                    db, *await projects.load(db, project, lock=lock_project, leases=leases)
                )
                tx.step, tx.agents = step, locked
                yield tx
                await tx._flush(actor)
                around_commit.enter_context(failpoints.around(tx.step))
    log_commit(tx.project.name, actor, tx._events, tx._changes)
