"""Decides how much money a claim may reserve, from figures that are already loaded.

Two budgets limit an attempt: its task's budget and the project's daily budget. A budget that the
user gave counts every cost. A default budget counts only paid costs, and ignores prepaid ones,
which a subscription covers. Amounts are in millionths of a dollar, and None means unlimited.
"""

from collections.abc import Sequence

from wakeful.domain.budget import Allowance, Reservation, tightest
from wakeful.domain.model import Agent, HeldBack, Task
from wakeful.settings import Settings
from wakeful_engine.queries.spending import DaySpending, TaskCosts


class BudgetRules:
    """The rules for one agent's claim of one task. They do no I/O.

    `decide` gives the answer. The `needs_` members say which figures it will read, so that the
    caller can skip the queries for the others.
    """

    def __init__(
        self, settings: Settings, prepaid: Sequence[bool], agent: Agent, task: Task
    ) -> None:
        """`prepaid` says whether the coder, and the reviewer if there is one, are prepaid."""
        self._all_prepaid = all(prepaid)
        self._daily_budget = settings.daily_budget_micros
        self._daily_given = "daily_budget_micros" in settings.given
        own_budget = task.budget_micros
        self._task_budget = agent.limits.task_budget_micros if own_budget is None else own_budget
        self._task_given = own_budget is not None or "task_budget_micros" in settings.given
        # A default task budget does not limit prepaid costs, but a given daily budget counts them.
        self._is_open_ended = self._task_budget is None or (
            any(prepaid) and self._daily_given and not self._task_given
        )
        """The task's budget does not limit what the attempt can take from the daily budget."""
        self.needs_task_costs = self._task_budget is not None
        self.needs_day = self._daily_budget is not None and (self._daily_given or not all(prepaid))

    def needs_highest_task_cost(self, costs: TaskCosts, day: DaySpending) -> bool:
        left, wanted = (self._daily_budget or 0) - day.spent, self._left_of_task(costs) or 0
        return left > 0 and (self._is_open_ended or (wanted > left and not day.reserved))

    def decide(
        self, costs: TaskCosts, day: DaySpending | None, highest_task_cost: int
    ) -> Reservation | HeldBack:
        """Return what to reserve for the attempt, or why the agent must not claim the task yet."""
        of_task = Allowance(self._left_of_task(costs))
        of_day = self._share_of_day(of_task.micros or 0, day, highest_task_cost)
        if not isinstance(of_day, Allowance):
            return of_day
        if self._task_given == self._daily_given:
            both = tightest(of_task, of_day)
            return Reservation(whole=both) if self._task_given else Reservation(paid=both)
        given, default = (of_task, of_day) if self._task_given else (of_day, of_task)
        return Reservation(whole=given, paid=default)

    def _share_of_day(
        self, wanted: int, day: DaySpending | None, highest_task_cost: int
    ) -> Allowance | HeldBack:
        if self._daily_budget is None:
            return Allowance(None)
        if day is None:
            # Prepaid work never waits for a default daily budget. That budget still limits a paid
            # reviewer that takes over during the attempt.
            return Allowance(self._daily_budget, partial=True)
        left = self._daily_budget - day.spent
        if left <= 0:
            return "budget"
        if self._is_open_ended:
            # Reserve one agent's share of the day at a time, but enough for the costliest task.
            fair_share = self._daily_budget // day.agents
            wanted = max(fair_share, highest_task_cost, 0 if self._all_prepaid else wanted, 1)
        if wanted <= left - day.reserved:
            return Allowance(wanted, partial=self._is_open_ended)
        if day.reserved:
            return "reserved"
        # Not every coder can be stopped at an amount, so none starts on less than a task has cost.
        return Allowance(left, partial=True) if left >= highest_task_cost else "budget"

    def _left_of_task(self, costs: TaskCosts) -> int | None:
        spent = costs.paid + (costs.prepaid if self._task_given else 0)
        return None if self._task_budget is None else max(self._task_budget - spent, 0)
