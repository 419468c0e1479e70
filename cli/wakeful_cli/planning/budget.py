"""Works out what planning may spend, and the most that a plan's tasks can cost.

As for tasks, a budget that the user gave counts every cost, and a default one only paid costs.
"""

from typing import NamedTuple

from wakeful.domain.budget import Allowance, tightest
from wakeful.settings import Settings

_TASK, _DAILY = "task_budget_micros", "daily_budget_micros"


class Spent(NamedTuple):
    total: int = 0
    prepaid: int = 0
    """The part of the total that a subscription covered."""


def planning_allowance(
    settings: Settings, day: Spent, so_far: Spent, *, prepaid: bool
) -> Allowance:
    """Return what is left of one task's budget, or of the daily budget if that is less.

    `day` is what the day had cost when planning began, and `so_far` what planning has cost since.
    """

    def left(name: str, *costs: Spent) -> int | None:
        used = sum(cost.total - (0 if name in settings.given else cost.prepaid) for cost in costs)
        limit = None if prepaid and name not in settings.given else getattr(settings, name)
        return None if limit is None else max(limit - used, 0)

    return tightest(Allowance(left(_TASK, so_far)), Allowance(left(_DAILY, day, so_far), True))


def most_for_tasks(settings: Settings, tasks: int) -> Allowance:
    """Return the most that can be billed for this many tasks within 24 hours."""
    task, daily = settings.task_budget_micros, settings.daily_budget_micros
    return tightest(Allowance(None if task is None else task * tasks), Allowance(daily, True))
