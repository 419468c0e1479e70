"""Reserves an attempt's money at its claim, so that parallel agents cannot pass the day's."""

from collections.abc import Sequence

from asyncpg import Record

from wakeful.coders.subscriptions import are_prepaid
from wakeful.db.attempts import SPENT
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.budget import Allowance, Reservation, tightest
from wakeful.domain.model import Agent, HeldBack, Task
from wakeful.settings import Settings

# The day is its whole hours, and the costs of what is left of the hour in which it began.
# The last parameter, here and in _COSTLIEST, is whether prepaid costs count.
_DAY = f"""
    SELECT (SELECT coalesce(sum(CASE WHEN $3 THEN micros ELSE paid END), 0) FROM spending
            WHERE project = $1 AND hour >= whole)
           + (SELECT coalesce(sum(micros), 0) FROM costs
              WHERE project = $1 AND at > began AND at < whole AND ($3 OR NOT prepaid)) AS spent,
           staff.*
    FROM (SELECT now() - interval '24 hours' AS began,
                 date_trunc('hour', now() - interval '23 hours', 'UTC') AS whole) day,
         (SELECT count(*) AS agents, coalesce(sum((
              SELECT greatest(0, CASE
                  WHEN $3 THEN coalesce(reserved_micros - spent, paid_micros - paid)
                  ELSE least(reserved_micros - spent, paid_micros - paid) END)
              FROM attempts t, {SPENT} WHERE id = a.attempt
          )) FILTER (WHERE attempt IS NOT NULL AND id <> ALL($2)), 0) AS held
          FROM agents a WHERE project = $1) staff"""
_COSTLIEST = """
    SELECT coalesce(max(micros), 0) FROM (
        SELECT sum(micros) AS micros FROM costs
        WHERE project = $1 AND at > now() - interval '24 hours' AND ($2 OR NOT prepaid)
        GROUP BY task) tasks"""
_TASKS = "SELECT task, prepaid, sum(micros) FROM costs WHERE task = ANY($1) GROUP BY 1, 2"


class BudgetReserver:
    """The money that the claims of one transaction draw on.

    A budget that a person gave counts every cost. A default one counts only what is paid.
    """

    def __init__(
        self, tx: UnitOfWork, settings: Settings, free: Sequence[Agent], tasks: Sequence[Task]
    ) -> None:
        """`free` are the agents that may claim these tasks. What they held is theirs no more."""
        self._tx = tx
        self._settings = settings
        self._free = [agent.id for agent in free]
        self._tried = [task.id for task in tasks if task.rounds]
        self._daily_given = "daily_budget_micros" in settings.given
        self._spent: dict[tuple[int, bool], int] | None = None
        self._day: Record | None = None
        self._costliest: int | None = None
        self._reserved = 0

    async def offer(self, agent: Agent, task: Task) -> Reservation | HeldBack:
        settings = self._settings
        if settings.coder == "noop":
            return Reservation()
        budget, given = task.budget_micros, True
        if budget is None:
            budget, given = agent.limits.task_budget_micros, "task_budget_micros" in settings.given
        wanted = None if budget is None else max(budget - await self._spent_on(task, given), 0)
        of_task, of_day = Allowance(wanted), await self._of_day(wanted, given)
        if not isinstance(of_day, Allowance):
            return of_day
        if given != self._daily_given:
            return Reservation(of_task, of_day) if given else Reservation(of_day, of_task)
        both = tightest(of_task, of_day)
        return Reservation(whole=both) if given else Reservation(paid=both)

    def reserve(self, reservation: Reservation) -> None:
        """The reservation stands for as long as the agent holds the attempt."""
        self._reserved += reservation.allowance(prepaid=self._daily_given).micros or 0

    async def _of_day(self, wanted: int | None, task_given: bool) -> Allowance | HeldBack:
        daily = self._settings.daily_budget_micros
        if daily is None:
            return Allowance(None)
        prepaid = are_prepaid(self._settings)
        if all(prepaid) and not self._daily_given:
            # It waits for no money, yet bounds a paid coder or reviewer that is set meanwhile.
            return Allowance(daily, partial=True)

        day = self._day = self._day or await self._lock_day()
        left, held = daily - int(day["spent"]), int(day["held"]) + self._reserved
        if left <= 0:
            return "budget"
        share = wanted or 0
        unbounded = wanted is None or (any(prepaid) and self._daily_given and not task_given)
        if unbounded:
            # What no task budget bounds takes one agent's share of the day at a time.
            for_paid = 0 if all(prepaid) else share
            share = max(daily // day["agents"], await self._costliest_task(), for_paid, 1)
        if share <= left - held:
            return Allowance(share, partial=unbounded)
        if held:
            return "reserved"
        # Not every coder can be stopped at an amount, so none starts on less than a task has cost.
        return Allowance(left, partial=True) if left >= await self._costliest_task() else "budget"

    async def _spent_on(self, task: Task, with_prepaid: bool) -> int:
        if self._spent is None:
            rows = await self._tx.db.fetch(_TASKS, self._tried) if self._tried else []
            self._spent = {(id, prepaid): int(micros) for id, prepaid, micros in rows}
        paid, prepaid = self._spent.get((task.id, False), 0), self._spent.get((task.id, True), 0)
        return paid + prepaid if with_prepaid else paid

    async def _lock_day(self) -> Record:
        db, project = self._tx.db, self._tx.project.id
        await db.execute("SELECT pg_advisory_xact_lock(hashtextextended($1, 1))", str(project))
        (day,) = await db.fetch(_DAY, project, self._free, self._daily_given)
        return day

    async def _costliest_task(self) -> int:
        if self._costliest is None:
            db, project = self._tx.db, self._tx.project.id
            self._costliest = int(await db.fetchval(_COSTLIEST, project, self._daily_given))
        return self._costliest
