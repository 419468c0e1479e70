"""One transaction for the agents of a project that were woken together: outcomes, then claims."""

from collections import defaultdict
from pathlib import Path
from uuid import UUID, uuid4

from wakeful.db import attempts, tasks
from wakeful.db.leases import Lease
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.budget import Reservation
from wakeful.domain.model import Agent, AwaitingGate, Idle, Task
from wakeful.domain.transitions import agents as machine
from wakeful.domain.transitions.transition import Event, Transition
from wakeful.foundation.failpoints import Step
from wakeful.runtime.service_context import ServiceContext
from wakeful.settings import Settings
from wakeful_engine.rounds import round_store
from wakeful_engine.rounds.round_store import StartedRound
from wakeful_engine.scheduler.budget_reserver import BudgetReserver


class ClaimTransaction:
    def __init__(self, service: ServiceContext, starting: set[UUID]) -> None:
        self.begun: list[StartedRound] = []
        self.unsettled: set[str] = set()
        """Agents with more to do, which cannot be done just now."""
        self.left: list[Path] = []
        """The folders of attempts that have passed."""
        self.places: set[UUID] = set()
        """What this has added to `starting`."""
        self._service = service
        self._starting = starting
        self._claims: list[tuple[UUID, int, str, Reservation]] = []

    async def advance(self, tx: UnitOfWork) -> None:
        """For `tx.agents`. Nothing is written before the commit, so no read here sees a change."""
        idle = defaultdict(list)
        for agent in await self._hear(tx):
            if not isinstance(agent.state, Idle):
                continue
            if agent.surplus:
                await tx.db.execute("DELETE FROM agents WHERE id = $1", agent.id)
                tx.record(Event("dev.removed", "The agents setting was lowered.", agent.name))
            else:
                idle[agent.module].append(agent)
        if idle:
            await self._claim(tx, idle)
        tx.write_last(
            attempts.begin(self._claims),
            self._service.leases.grant([begun.lease for begun in self.begun]),
            round_store.begin([begun.record for begun in self.begun]),
        )

    async def _hear(self, tx: UnitOfWork) -> list[Agent]:
        """The agents, once they have heard from the gates and the clock."""
        held = [a.state.attempt for a in tx.agents if isinstance(a.state, AwaitingGate)]
        news = await attempts.with_tasks(tx.db, held) if held else {}
        # Only a task that is written is locked: the gates lock several at a time.
        if back := [id for id, (t, outcome) in news.items() if not outcome and t.stage is None]:
            await tasks.lock_all(tx.db, [news[attempt][0].id for attempt in back])
            news |= await attempts.with_tasks(tx.db, back)
        agents = []
        for agent in tx.agents:
            if isinstance(agent.state, AwaitingGate):
                attempt = agent.state.attempt
                task, outcome = news[attempt]
                change = machine.resume_after_gates(agent, task, outcome)
                if change.task:
                    self._begin(tx, change, "next_round")
                    continue
                if outcome:
                    tx.step = "finish_task"
                if outcome and outcome.kind in ("done", "approved"):
                    self.left.append(round_store.folder(self._service.workspace, tx, task, attempt))
            else:
                change = machine.resume(agent, tx.now)
            tx.apply_last(change)
            agents.append(change.agent or agent)
        return agents

    async def _claim(self, tx: UnitOfWork, idle: dict[str, list[Agent]]) -> None:
        settings, project = tx.project.settings, tx.project.id
        offered: dict[str, list[Task]] = {}
        for module, agents in idle.items():
            wanted = sum(not _rests(tx, settings, agent) for agent in agents)
            count = min(wanted, max(self._room(), 1))
            offered[module] = await tasks.claim_next(tx.db, project, module, count) if count else []
        late = settings.until is not None and tx.now >= settings.until
        free = [agent for agents in idle.values() for agent in agents]
        reserver = BudgetReserver(
            tx, settings, free, [task for found in offered.values() for task in found]
        )
        for module, agents in idle.items():
            taken, left_over = 0, list[Agent]()
            for agent in agents:
                if _rests(tx, settings, agent):
                    tx.apply_last(machine.go_to_sleep(agent))
                elif taken == len(offered[module]):
                    left_over.append(agent)
                else:
                    task = offered[module][taken]
                    reservation = "until" if late else await reserver.offer(agent, task)
                    if not isinstance(reservation, Reservation):
                        tx.apply_last(machine.go_to_sleep(agent, reservation))
                    elif self._take(tx, agent, task, reservation):
                        reserver.reserve(reservation)
                        taken += 1
            mine = [task.id for task in offered[module]]
            if left_over and await tasks.any_claimable(tx.db, project, module, besides=mine):
                self.unsettled |= {agent.name for agent in left_over}
            else:
                tx.apply_last(*map(machine.go_to_sleep, left_over))

    def _take(self, tx: UnitOfWork, agent: Agent, task: Task, reservation: Reservation) -> bool:
        attempt = uuid4()
        if taken := self._begin(tx, machine.claim(agent, task, attempt), "claim", reservation):
            self._claims.append((attempt, task.id, agent.name, reservation))
        return taken

    def _begin(
        self, tx: UnitOfWork, change: Transition, step: Step, reservation: Reservation | None = None
    ) -> bool:
        """False if this replica has no room for another round."""
        assert change.agent and change.task
        if self._room() <= 0:
            self.unsettled.add(change.agent.name)
            return False
        lease = Lease(tx.project.id, "round", change.agent.id, uuid4())
        self._starting.add(lease.token)
        self.places.add(lease.token)
        tx.step = tx.step or step
        tx.apply_last(change)
        record = round_store.of_new_round(self._service.workspace, tx, change.task, lease.token)
        self.begun.append(StartedRound(lease, change.task, record, reservation))
        return True

    def _room(self) -> int:
        if self._service.stopping.is_set():
            return 0
        running = len(self._service.leases.jobs) + len(self._starting)
        return self._service.environment.max_rounds - running


def _rests(tx: UnitOfWork, settings: Settings, agent: Agent) -> bool:
    return tx.project.paused is not None or (settings.coder == "noop" and not agent.noop_due)
