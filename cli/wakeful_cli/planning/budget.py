"""Works out what planning may spend, and the most that a plan's tasks can cost."""

from wakeful.domain.budget import Allowance, tightest
from wakeful.schemas.api import ProjectView
from wakeful.settings import Settings


class PlanningExtraUsage:
    """Holds the extra usage of a coder on a subscription to the budgets for a paid one."""

    def __init__(self, settings: Settings, project: ProjectView) -> None:
        self.allowance = planning_allowance(settings, project, prepaid=False)
        self.micros = 0

    def add(self, micros: int) -> None:
        self.micros += micros

    async def find_exceeded(self) -> Allowance | None:
        return self.allowance if self.allowance.is_exceeded_by(self.micros) else None


def planning_allowance(settings: Settings, project: ProjectView, *, prepaid: bool) -> Allowance:
    """Return one task's budget, or what is left of the daily budget if that is less."""
    task, daily = _limits(settings, prepaid=prepaid)
    spent = project.day_cost_micros or 0
    if "daily_budget_micros" not in settings.given:
        spent -= project.day_prepaid_micros
    left = None if daily is None else max(daily - spent, 0)
    return tightest(Allowance(task), Allowance(left, partial=True))


def most_for_tasks(settings: Settings, tasks: int, *, prepaid: bool) -> Allowance:
    """Return the most that this many tasks can cost within 24 hours."""
    task, daily = _limits(settings, prepaid=prepaid)
    return tightest(Allowance(None if task is None else task * tasks), Allowance(daily, True))


def _limits(settings: Settings, *, prepaid: bool) -> tuple[int | None, int | None]:
    """Return the task budget and the daily budget. A default one does not limit prepaid work."""
    task, daily = (
        None if prepaid and name not in settings.given else getattr(settings, name)
        for name in ("task_budget_micros", "daily_budget_micros")
    )
    return task, daily
