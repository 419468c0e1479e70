"""The transaction that applies the gates' outcomes to woken agents, and claims their next tasks."""

from collections import defaultdict
from datetime import datetime
from itertools import chain
from pathlib import Path
from uuid import UUID, uuid4

from wakeful.coders.lineup import CoderChoice
from wakeful.db import attempts, tasks
from wakeful.db.leases import Lease
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.budget import Reservation
from wakeful.domain.model import Agent, AwaitingGate, HeldBack, Idle, Paused, Task
from wakeful.domain.transitions import agents as transitions
from wakeful.domain.transitions.transition import Event, Transition
from wakeful.foundation.failpoints import Failpoint
from wakeful.runtime.service_context import ServiceContext
from wakeful.settings import Settings
from wakeful_engine.queries.agents import delete_agent
from wakeful_engine.queries.rounds import RoundRecord, insert_rounds, load_providers
from wakeful_engine.rounds.runner import StartedRound
from wakeful_engine.rounds.worktree import attempt_folder
from wakeful_engine.scheduler.budget_reserver import BudgetReserver
from wakeful_engine.scheduler.coder_selection import CoderSelector
from wakeful_engine.scheduler.task_queue import TaskQueue


class ClaimTransaction:
    """Advances agents of one project that were woken together.

    The public attributes tell the caller what to do once the transaction has committed.
    """

    def __init__(self, service: ServiceContext, starting: set[UUID]) -> None:
        """Each new round's lease token is added to `starting`. The caller removes it again."""
        self.started_rounds: list[StartedRound] = []
        self.agents_to_retry: set[str] = set()
        """Agents that must be woken again, because this engine is full or a task is locked."""
        self.folders_to_clean: list[Path] = []
        """The folders of attempts that passed the gates."""
        self._service = service
        self._starting = starting
        self._new_attempts: list[tuple[UUID, int, str, Reservation]] = []
        self._coders: CoderSelector | None = None
        self._was_paused_until: dict[int, datetime] = {}

    @property
    def lease_tokens(self) -> list[UUID]:
        return [started.lease.token for started in self.started_rounds]

    async def advance_agents(self, tx: UnitOfWork) -> None:
        """Resume each of `tx.woken_agents`, then claim tasks for those that are idle.

        Transitions are written just before the commit, so no query here sees their effects.
        """
        idle_by_module = defaultdict(list)
        for agent in await self._resume_agents(tx):
            if not isinstance(agent.state, Idle):
                continue
            if agent.surplus:
                await delete_agent(tx.db, agent.id)
                tx.record(Event("dev.removed", "The agents setting was lowered.", agent.name))
            else:
                idle_by_module[agent.module].append(agent)
        if idle_by_module:
            await self._claim_tasks(tx, idle_by_module)
        if self._coders:
            await self._coders.save_trials()
        tx.write_last(
            attempts.insert_attempts(self._new_attempts),
            self._service.leases.grant([started.lease for started in self.started_rounds]),
            insert_rounds((started.record, started.coder) for started in self.started_rounds),
        )

    async def _resume_agents(self, tx: UnitOfWork) -> list[Agent]:
        """Apply the gates' outcomes, end pauses that are over, and return the updated agents.

        An agent whose task was sent back starts its next round, and is not returned.
        """
        submitted = [a.state.attempt for a in tx.woken_agents if isinstance(a.state, AwaitingGate)]
        progress = await attempts.load_with_tasks(tx.db, submitted) if submitted else {}
        # An attempt with no outcome, whose task is in no stage of review, has been sent back.
        # Lock only the tasks that will be written, because the gates lock several tasks at a time.
        sent_back = [id for id, (task, outcome) in progress.items() if not (outcome or task.stage)]
        if sent_back:
            await tasks.lock_all(tx.db, [progress[attempt][0].id for attempt in sent_back])
            progress |= await attempts.load_with_tasks(tx.db, sent_back)
        providers = await load_providers(tx.db, sent_back) if sent_back else {}
        agents = []
        for agent in tx.woken_agents:
            if isinstance(agent.state, AwaitingGate):
                attempt = agent.state.attempt
                task, outcome = progress[attempt]
                change = transitions.resume_after_gates(agent, task, outcome)
                if change.task:
                    await self._start_correction(tx, agent, task, change, providers.get(attempt))
                    continue
                if outcome:
                    tx.failpoint = "finish_task"
                if outcome and outcome.kind in ("done", "approved"):
                    folder = attempt_folder(self._service.workspace, tx.project, task, attempt)
                    self.folders_to_clean.append(folder)
            else:
                if isinstance(agent.state, Paused):
                    self._was_paused_until[agent.id] = agent.state.until
                change = transitions.resume(agent, tx.now)
            tx.apply_last(change)
            agents.append(change.agent or agent)
        return agents

    async def _start_correction(
        self, tx: UnitOfWork, agent: Agent, task: Task, change: Transition, provider: str | None
    ) -> None:
        """Start the attempt's next round, unless its `provider` is no longer the one to use."""
        coders = await self._load_coders(tx)
        if not (usable := coders.usable(task)):
            tx.apply_last(transitions.release_to_other_coder(agent, task, coders.wait(task).reason))
        elif provider not in (None, usable[0].provider):
            reason = f"It goes to {usable[0].label}, with its work."
            tx.apply_last(transitions.release_to_other_coder(agent, task, reason))
        else:
            await self._start_round(tx, change, "next_round", usable[0])

    async def _claim_tasks(self, tx: UnitOfWork, idle_by_module: dict[str, list[Agent]]) -> None:
        """Lock the next tasks of every module, then assign them. Tasks are locked before money."""
        project, settings = tx.project.id, tx.project.settings
        locked: dict[str, list[Task]] = {}
        for module, agents in idle_by_module.items():
            wanted = sum(_may_claim(tx, settings, agent) for agent in agents)
            # A full engine still locks one task, to learn whether its agents can go to sleep.
            count = min(wanted, max(self._free_slots(), 1))
            locked[module] = (
                await tasks.lock_next_claimable(tx.db, project, module, count) if count else []
            )
        free_agents = [agent for agents in idle_by_module.values() for agent in agents]
        reserver = BudgetReserver(tx, settings, free_agents, chain(*locked.values()))
        for module, agents in idle_by_module.items():
            queue, unassigned = TaskQueue(tx, module, locked[module]), []
            for agent in agents:
                if not _may_claim(tx, settings, agent):
                    tx.apply_last(transitions.go_to_sleep(agent))
                elif not await self._assign_task(tx, agent, queue, reserver):
                    unassigned.append(agent)
            if unassigned and await queue.has_others():
                self.agents_to_retry |= {agent.name for agent in unassigned}
            else:
                tx.apply_last(*(self._wait_for_work(agent, queue) for agent in unassigned))

    async def _assign_task(
        self, tx: UnitOfWork, agent: Agent, queue: TaskQueue, reserver: BudgetReserver
    ) -> bool:
        """Offer the agent the next task that a coder can run. Return False if there is none."""
        until = reserver.settings.until
        while task := await queue.peek():
            if until is not None and tx.now >= until:
                tx.apply_last(transitions.go_to_sleep(agent, "until"))
                return True
            coders = await self._load_coders(tx)
            offer = await _find_offer(agent, task, coders, reserver)
            if isinstance(offer, tuple):
                (coder, reservation), attempt = offer, uuid4()
                claim = transitions.claim(agent, task, attempt)
                if await self._start_round(tx, claim, "claim", coder, reservation):
                    self._new_attempts.append((attempt, task.id, agent.name, reservation))
                    reserver.reserve(reservation)
                    queue.take()
                return True
            if offer:
                tx.apply_last(transitions.go_to_sleep(agent, offer))
                return True
            wait = coders.wait(task)
            if task.wanted_coder and not (wait.until or wait.for_budget):
                await tx.apply(transitions.block_without_coder(task, wait.reason))
                queue.drop()
            else:
                queue.pass_over(wait)
        return False

    def _wait_for_work(self, agent: Agent, queue: TaskQueue) -> Transition:
        """Have an agent that got no task wait for what could give it one soonest."""
        waits = list(queue.passed_over.values())
        if timed := [(wait.until, wait.reason) for wait in waits if wait.until]:
            until, reason = min(timed)
            announced = self._was_paused_until.get(agent.id) == until
            return transitions.wait_for_coder(agent, reason, until, announced=announced)
        if any(wait.for_budget for wait in waits):
            return transitions.go_to_sleep(agent, "budget")
        if waits:
            return transitions.wait_for_coder(agent, waits[0].reason, None)
        return transitions.go_to_sleep(agent)

    async def _start_round(
        self,
        tx: UnitOfWork,
        change: Transition,
        failpoint: Failpoint,
        coder: CoderChoice,
        reservation: Reservation | None = None,
    ) -> bool:
        """Apply a transition that starts a round. Return False if this engine is full."""
        agent, task, workspace = change.agent, change.task, self._service.workspace
        assert agent and task and task.claim
        if self._free_slots() <= 0:
            self.agents_to_retry.add(agent.name)
            return False
        tx.failpoint = tx.failpoint or failpoint
        tx.apply_last(change)
        lease, attempt = Lease(tx.project.id, "round", agent.id, uuid4()), task.claim.attempt
        tree = attempt_folder(workspace, tx.project, task, attempt) / "tree"
        record = RoundRecord(lease.token, attempt, task.id, task.rounds, workspace.host, tree)
        coders = await self._load_coders(tx)
        self.started_rounds.append(
            StartedRound(lease, task, record, reservation, coder, coders.begin_round(coder))
        )
        self._starting.add(lease.token)
        return True

    async def _load_coders(self, tx: UnitOfWork) -> CoderSelector:
        self._coders = self._coders or await CoderSelector.load(tx)
        return self._coders

    def _free_slots(self) -> int:
        """Return how many more rounds this engine may start."""
        if self._service.stopping.is_set():
            return 0
        running = len(self._service.leases.jobs) + len(self._starting)
        return self._service.environment.max_rounds - running


async def _find_offer(
    agent: Agent, task: Task, coders: CoderSelector, reserver: BudgetReserver
) -> tuple[CoderChoice, Reservation] | HeldBack | None:
    """Return the task's coder and its money, or why the agent must wait for that.

    Return None if each of the task's coders is out, or is paid from a daily budget that is spent.
    """
    preferred, reviewing = coders.lineup.for_task(task)[0], coders.reviewer().settings
    for coder in coders.usable(task):
        offer = await reserver.offer(agent, task, coder.settings, reviewing)
        if isinstance(offer, Reservation):
            return coder, offer
        if offer != "budget":
            return offer
        if coder.provider == preferred.provider:
            break  # A fallback stands in for a provider that is out, and not for money.
    return None


def _may_claim(tx: UnitOfWork, settings: Settings, agent: Agent) -> bool:
    """Return False if the project is paused, or the noop coder has had its one round."""
    return tx.project.paused is None and (agent.noop_due or settings.coder != "noop")
