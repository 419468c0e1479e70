"""Reserves money when a task is claimed, so that parallel agents cannot exceed the daily budget."""

from collections.abc import Iterable

from msgspec.structs import replace

from wakeful.coders.subscriptions import are_prepaid
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.budget import Reservation
from wakeful.domain.model import Agent, HeldBack, Task
from wakeful.settings import Settings
from wakeful_engine.queries import spending
from wakeful_engine.queries.spending import DaySpending, TaskCosts
from wakeful_engine.scheduler.budget_rules import BudgetRules


class BudgetReserver:
    """Loads the figures that `BudgetRules` needs for the claims of one transaction.

    Each figure is loaded at most once, and only if a claim needs it.
    """

    def __init__(
        self, tx: UnitOfWork, settings: Settings, free_agents: list[Agent], tasks: Iterable[Task]
    ) -> None:
        """`free_agents` may claim the `tasks`. Their earlier reservations no longer count."""
        self.settings = settings
        self._db, self._project = tx.db, tx.project.id
        self._free_agents = [agent.id for agent in free_agents]
        self._tried_tasks = [task.id for task in tasks if task.rounds]
        self._day_counts_prepaid = "daily_budget_micros" in settings.given
        self._task_costs: dict[int, TaskCosts] = {}
        self._day: DaySpending | None = None
        self._highest_task_cost: int | None = None
        self._newly_reserved = 0

    async def offer(
        self, agent: Agent, task: Task, coding: Settings, reviewing: Settings
    ) -> Reservation | HeldBack:
        """Return what this claim would reserve, or why the agent must not claim the task yet.

        `coding` and `reviewing` are the settings of the attempt's coder and of its reviews.
        """
        settings = self.settings
        if settings.coder == "noop":
            return Reservation()
        prepaid = [] if settings.daily_budget_micros is None else are_prepaid(coding, reviewing)
        rules = BudgetRules(settings, prepaid, agent, task)
        costs = await self._load_task_costs(task) if rules.needs_task_costs else TaskCosts()
        day = await self._lock_day() if rules.needs_day else None
        needs_highest = day is not None and rules.needs_highest_task_cost(costs, day)
        highest = await self._load_highest_task_cost() if needs_highest else 0
        return rules.decide(costs, day, highest)

    def reserve(self, reservation: Reservation) -> None:
        """Count an offer that was accepted against the later offers of this transaction."""
        self._newly_reserved += reservation.allowance(prepaid=self._day_counts_prepaid).micros or 0

    async def _load_task_costs(self, task: Task) -> TaskCosts:
        if task.rounds and task.id not in self._task_costs:
            self._task_costs = await spending.load_task_costs(
                self._db, [task.id, *self._tried_tasks]
            )
        return self._task_costs.get(task.id, TaskCosts())

    async def _lock_day(self) -> DaySpending:
        if self._day is None:
            self._day = await spending.lock_day_spending(
                self._db, self._project, self._free_agents, with_prepaid=self._day_counts_prepaid
            )
        return replace(self._day, reserved=self._day.reserved + self._newly_reserved)

    async def _load_highest_task_cost(self) -> int:
        if self._highest_task_cost is None:
            self._highest_task_cost = await spending.load_highest_task_cost(
                self._db, self._project, with_prepaid=self._day_counts_prepaid
            )
        return self._highest_task_cost
