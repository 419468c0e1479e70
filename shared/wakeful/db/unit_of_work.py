"""The only way in which state changes: with its events and outbox rows, in one transaction.

Locks are taken in this order: project, lease, agents, tasks, outages, budget, event log. The api
and the gates lock the project to change it or its tasks. The engine does so only to add
follow-ups, so that agents can claim in parallel.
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
    """One transaction on one project. Its events and wakes are written just before the commit."""

    def __init__(self, db: Connection, project: Project, now: datetime, *, locked: bool) -> None:
        self.db = db
        self.project = project
        self.now = now
        """The database's clock."""
        self.failpoint: failpoints.Failpoint | None = None
        """The failpoint that surrounds the commit, for the crash tests."""
        self.by: str | None = None
        """The name of the user's token, which is added to each event."""
        self.woken_agents: list[Agent] = []
        """The woken agents, locked for this transaction."""
        self._project_is_locked = locked
        self._transitions: list[Transition] = []
        self._last_transitions: list[Transition] = []
        self._last_writes: list[BulkWrite | None] = []
        self._events: list[Event] = []
        self._wakes: dict[Wake, None] = {}

    async def apply(self, *transitions: Transition) -> None:
        """Write the transitions now.

        If a task has ended, those that come after it may become ready.
        """
        for transition in transitions:
            if transition.project and transition.project != self.project:
                await self.update_project(transition.project)
        await bulk.run(self.db, _writes(transitions))
        self._collect(transitions)
        if ended := [t.task.id for t in transitions if t.task and t.task.status in TERMINAL]:
            await self.refresh_readiness(await tasks.dependents(self.db, ended))

    def apply_last(self, *transitions: Transition) -> None:
        """Write the transitions together with the events, which saves a round trip.

        No read in this transaction sees them. It is for the engine, whose transitions change no
        project and make no other task ready.
        """
        self._last_transitions += transitions
        self._collect(transitions)

    def write_last(self, *more: BulkWrite | None) -> None:
        """Add other writes to the last statement."""
        self._last_writes += more

    async def refresh_readiness(self, task_ids: list[int]) -> None:
        """Work out again whether these tasks are ready, and wake agents for those that are.

        The project must be locked. Otherwise two dependencies that finish together could each see
        the other as unfinished.
        """
        for module in await tasks.refresh_readiness(self.db, task_ids):
            self.wake(Wake("task.became_claimable", module=module))

    async def update_project(self, project: Project) -> None:
        """Store the project, which must be locked, since every column is written."""
        assert self._project_is_locked
        self.project = with_polling(project, self.now)
        await projects.save(self.db, self.project)

    async def pause(self, reason: str) -> None:
        """Stop claims until the user activates the project."""
        await self.apply(pause(self.project, reason))

    def record(self, *new_events: Event) -> None:
        if self.by:
            new_events = tuple(replace(e, data={**e.data, "by": self.by}) for e in new_events)
        self._events += new_events

    def wake(self, *wakes: Wake) -> None:
        self._wakes |= dict.fromkeys(wakes)

    def _collect(self, transitions: Sequence[Transition]) -> None:
        self._transitions += transitions
        for transition in transitions:
            self.record(*transition.events)
            self.wake(*transition.wakes)

    async def _flush(self, actor: str) -> None:
        last = [*_writes(self._last_transitions), *self._last_writes]
        if self._events or self._wakes:
            wakes = list(self._wakes)
            last.append(await events.append(self.db, self.project, actor, self._events, wakes))
        await bulk.run(self.db, last)


def _writes(transitions: Sequence[Transition]) -> list[BulkWrite | None]:
    """Return the writes for these transitions. Of two changes to one row, the later wins."""
    return [
        agents.save({t.agent.id: t.agent for t in transitions if t.agent}.values()),
        tasks.save({t.task.id: t.task for t in transitions if t.task}.values()),
        attempts.save_outcomes(transition.ended for transition in transitions if transition.ended),
    ]


@asynccontextmanager
async def transaction(
    database: Database,
    project: str | UUID,
    actor: str,
    *,
    lock_project: bool,
    lease: UUID | Sequence[UUID] | None = None,
    failpoint: failpoints.Failpoint | None = None,
    woken: Sequence[str] = (),
) -> AsyncIterator[UnitOfWork]:
    """Commit all that the block does, or nothing.

    With `lease`, raise LeaseLostError unless it is still held. `woken` names agents to lock. It
    needs the project's name rather than its id, and the project must not be locked.
    """
    async with database.connection() as db:
        with ExitStack() as around_commit:
            async with db.transaction():
                # An activation may hold the agents, so the project is read only once they are ours.
                locked = await agents.lock_named(db, str(project), woken) if woken else []
                leases = [lease] if isinstance(lease, UUID) else lease or []
                loaded = await projects.load(db, project, lock=lock_project, leases=leases)
                tx = UnitOfWork(db, *loaded, locked=lock_project)
                tx.failpoint, tx.woken_agents = failpoint, locked
                yield tx
                await tx._flush(actor)
                around_commit.enter_context(failpoints.around(tx.failpoint))
    log_commit(tx.project.name, actor, tx._events, tx._transitions)
