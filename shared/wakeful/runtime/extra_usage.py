"""Holds a subscription's extra usage, which is billed, to the budgets for paid costs."""

from wakeful.db import attempts
from wakeful.db.output_recorder import OutputRecorder
from wakeful.domain.budget import Allowance, Reservation
from wakeful.runtime.job_context import JobContext


class ExtraUsageMeter:
    """Counts what one prepaid job is billed once its subscription's limit is used up."""

    def __init__(self, job: JobContext, recorder: OutputRecorder, reservation: Reservation) -> None:
        self._job = job
        self._recorder = recorder
        self._allowance = reservation.paid
        self.exceeded: Allowance | None = None
        """The allowance that stopped the job, if one did."""

    def add(self, micros: int) -> None:
        self._recorder.extra_micros += micros

    async def find_exceeded(self) -> Allowance | None:
        """Return the task's allowance or the day's, if the job has gone past it."""
        if self._allowance.is_exceeded_by(self._recorder.extra_micros):
            self.exceeded = self._allowance
        elif await self._is_day_used_up():
            self.exceeded = Allowance(0, partial=True)
        return self.exceeded

    async def _is_day_used_up(self) -> bool:
        """Check the default daily budget, which a prepaid claim does not wait for."""
        project = self._job.project
        budget = project.settings.daily_budget_micros
        if budget is None or "daily_budget_micros" in project.settings.given:
            return False
        others = await self._job.database.unfenced.read(
            lambda db: attempts.sum_paid_today(db, project.id, without=self._recorder.writer)
        )
        return others + self._recorder.extra_micros > budget
