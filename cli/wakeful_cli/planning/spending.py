"""Adds up what planning costs, and reports it to the api."""

from dataclasses import dataclass, field
from uuid import UUID, uuid4

from wakeful.domain.budget import Allowance
from wakeful.foundation.errors import WakefulError
from wakeful.foundation.text import dollars
from wakeful.schemas.request_bodies import PlanningCost
from wakeful.settings import Settings
from wakeful_cli.client.api import RESTART_SECONDS
from wakeful_cli.client.project import ProjectClient
from wakeful_cli.output import terminal
from wakeful_cli.planning.budget import Spent, planning_allowance


@dataclass
class RunCost:
    """What one run of a coder has cost. It is also the job's meter of extra usage."""

    prepaid: bool
    allowance: Allowance
    paid_allowance: Allowance
    micros: int | None = None
    extra_micros: int = 0
    """The part of a subscription's cost that is billed, because its limit is used up."""
    id: UUID = field(default_factory=uuid4)

    def set_total(self, micros: int) -> None:
        self.micros = micros

    def add(self, micros: int) -> None:
        self.extra_micros += micros

    @property
    def exceeded_by_extra_usage(self) -> Allowance | None:
        limit = self.paid_allowance
        return limit if limit.is_exceeded_by(self.extra_micros) else None

    async def find_exceeded(self) -> Allowance | None:
        return self.exceeded_by_extra_usage


class Spending:
    """The costs of all the runs for one plan or review."""

    def __init__(self, project: ProjectClient, settings: Settings) -> None:
        self._project, self._settings = project, settings
        self._day = Spent(project.view.day_cost_micros or 0, project.view.day_prepaid_micros)
        self._runs: list[RunCost] = []
        self._reported: dict[UUID, PlanningCost] = {}
        project.api.retry_seconds = max(project.api.retry_seconds, RESTART_SECONDS)

    @property
    def micros(self) -> int | None:
        """The total, or None if no run has reported a cost."""
        return self._spent().total if self._costs() else None

    def left(self, *, prepaid: bool) -> Allowance:
        return planning_allowance(self._settings, self._day, self._spent(), prepaid=prepaid)

    def begin_run(self, *, prepaid: bool) -> RunCost:
        self._runs.append(RunCost(prepaid, self.left(prepaid=prepaid), self.left(prepaid=False)))
        return self._runs[-1]

    def report(self) -> None:
        """Send new costs to the api. If it is down, only warn, so that the plan is not lost."""
        for id, cost in self._costs().items():
            if self._reported.get(id) != cost:
                self._reported[id] = cost
                route = self._project.path("planning-costs", str(id))
                try:
                    self._project.api.request("PUT", route, body=cost)
                except WakefulError as error:
                    terminal.warn(f"The daily budget may miss {dollars(cost.cost_micros)}. {error}")

    def _costs(self) -> dict[UUID, PlanningCost]:
        return {
            r.id: PlanningCost(cost_micros=r.micros, prepaid=r.prepaid, extra_micros=r.extra_micros)
            for r in self._runs
            if r.micros is not None
        }

    def _spent(self) -> Spent:
        costs = self._costs().values()
        prepaid = sum(max(c.cost_micros - c.extra_micros, 0) for c in costs if c.prepaid)
        return Spent(sum(cost.cost_micros for cost in costs), prepaid)


def describe_cost(subject: str, micros: int | None) -> str:
    """Return a sentence such as "Planning cost $0.12."."""
    return "The coder reported no cost." if micros is None else f"{subject} cost {dollars(micros)}."
