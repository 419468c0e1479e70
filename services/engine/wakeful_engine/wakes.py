"""What a wake does: lock the agent's row, read what is true now, and go on from there."""

import asyncio
from contextlib import suppress
from uuid import UUID, uuid4

import structlog

from wakeful.bus.consumer import NotNowError
from wakeful.bus.messages import Message
from wakeful.errors import NotFoundError
from wakeful.machine import agents as machine
from wakeful.machine.change import Change, Event
from wakeful.model import Agent, AwaitingGate, Idle
from wakeful.service.jobs import Jobs, persist
from wakeful.service.worker import Worker
from wakeful.store import agents, attempts, leases, projects, tasks
from wakeful.store.connection import DatabaseAwayError
from wakeful.store.funnel import Transaction
from wakeful.store.leases import Lease
from wakeful_engine import budget, records
from wakeful_engine.round import Round

_RUNNABLE = f"""
    a.state = 'awaiting_gate' AND NOT EXISTS (
        SELECT FROM tasks WHERE id = a.task AND attempt = a.attempt AND status = 'in_review')
    OR a.state = 'idle' AND (a.looking OR a.surplus OR p.paused IS NULL AND EXISTS (
        SELECT FROM tasks WHERE project = p.id AND module = a.module AND {tasks.CLAIMABLE}))"""
_DUE = "a.paused_until <= now() OR a.held_back = 'reserved'"


class Wakes:
    def __init__(self, worker: Worker) -> None:
        self.looks = Jobs()
        """Those that no message asked for. A stop lets them finish."""
        self._worker = worker
        self._starting: dict[UUID, Round | None] = {}
        """By lease token: rounds that have a place on this replica and are not yet committed."""

    async def handle(self, message: Message) -> None:
        if message.agent is None:
            raise ValueError("a wake must name its agent")
        await self.look(message.project, message.agent)

    async def sweep(self) -> None:
        """The net under a lost stream."""
        await self._look_at_all(_RUNNABLE)

    async def wake_those_due(self) -> None:
        await self._look_at_all(_DUE)

    async def look(self, project: str, name: str) -> None:
        structlog.contextvars.bind_contextvars(project=project, agent=name)
        token = uuid4()
        try:
            try:
                async with self._worker.transaction(project) as tx:
                    settled = await self._advance(tx, name, token)
            except DatabaseAwayError:
                # The commit may have gone through unheard, and then the round is ours to run.
                if token not in self._starting or not await persist(lambda: self._holds(token)):
                    raise
                settled = True
            if round := self._starting.get(token):
                self._worker.leases.start(round.lease, round.run())
        except NotFoundError:
            return
        finally:
            self._starting.pop(token, None)
        if not settled:
            raise NotNowError

    async def _advance(self, tx: Transaction, name: str, token: UUID) -> bool:
        """False if there is more to do, which cannot be done just now."""
        agent = await agents.lock(tx.db, tx.project.id, name)
        if agent is None:
            return True
        # Waiting for the agent's lock may have been waiting for an activation.
        tx.project, _ = await projects.load(tx.db, tx.project.id)
        if isinstance(agent.state, AwaitingGate):
            task = await tasks.load(tx.db, tx.project.id, agent.state.task)
            outcome = await attempts.outcome(tx.db, agent.state.attempt)
            change = machine.hear_gates(agent, task, outcome)
            if change.task:
                tx.step = "next_round"
                return self._find_place(token) and await self._begin(tx, change, token)
            tx.step = "finish_task" if outcome else None
        else:
            change = machine.resume(agent, tx.now)
        await tx.apply(change)
        agent = change.agent or agent
        return await self._claim(tx, agent, token) if isinstance(agent.state, Idle) else True

    async def _claim(self, tx: Transaction, agent: Agent, token: UUID) -> bool:
        settings = tx.project.settings
        if agent.surplus:
            await tx.db.execute("DELETE FROM agents WHERE id = $1", agent.id)
            tx.record(Event("dev.removed", "The agents setting was lowered.", agent.name))
            return True
        resting = tx.project.paused is not None or (settings.coder == "noop" and not agent.noop_due)
        task = None if resting else await tasks.lock_next(tx.db, tx.project.id, agent.module)
        if task is None:
            if not resting and await tasks.any_claimable(tx.db, tx.project.id, agent.module):
                return False
            await tx.apply(machine.find_nothing(agent))
            return True
        late = settings.until is not None and tx.now >= settings.until
        allowance = "until" if late else await budget.reserve(tx, agent, task)
        if not isinstance(allowance, attempts.Allowance):
            await tx.apply(machine.find_nothing(agent, allowance))
            return True
        if not self._find_place(token):
            return False
        attempt = uuid4()
        await attempts.begin(tx.db, attempt, task.id, agent.name, allowance)
        tx.step = tx.step or "claim"
        return await self._begin(tx, machine.claim(agent, task, attempt), token)

    def _find_place(self, token: UUID) -> bool:
        running = len(self._worker.leases.jobs) + len(self._starting)
        if running >= self._worker.environment.max_rounds or self._worker.stopping.is_set():
            return False
        self._starting[token] = None
        return True

    async def _begin(self, tx: Transaction, change: Change, token: UUID) -> bool:
        assert change.agent and change.task
        lease = Lease(tx.project.id, "round", change.agent.id, token)
        if not await self._worker.leases.take(tx.db, lease):
            raise RuntimeError(f"{change.agent.name} is not working, and yet has a lease")
        await tx.apply(change)
        record = await records.begin(tx, self._worker.workspace, change.task, token)
        self._starting[token] = Round(self._worker, tx.project, change.task, record, lease)
        return True

    async def _holds(self, token: UUID) -> bool:
        async with self._worker.database.connection() as db:
            return await leases.is_held(db, token)

    async def _look_at_all(self, condition: str) -> None:
        async with self._worker.database.connection() as db:
            found = await db.fetch(
                f"""SELECT p.name, a.name FROM agents a JOIN projects p ON p.id = a.project
                    WHERE ($1::text IS NULL OR p.name = $1) AND ({condition})""",
                self._worker.environment.only_project,
            )
        for project, name in found:
            await asyncio.wait([self.looks.start(self._look_if_possible(project, name))])

    async def _look_if_possible(self, project: str, name: str) -> None:
        with suppress(NotNowError, DatabaseAwayError):
            await self.look(project, name)
