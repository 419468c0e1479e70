"""Reserves an attempt's money at its claim, so that parallel agents cannot pass the day's."""

from collections.abc import Sequence

from asyncpg import Record

from wakeful.allowance import Allowance
from wakeful.coders.subscriptions import all_prepaid
from wakeful.model import Agent, HeldBack, Task
from wakeful.settings import Settings
from wakeful.store.funnel import Transaction

# The day is its whole hours, and the costs of what is left of the hour in which it began.
_DAY = """
    SELECT (SELECT coalesce(sum(micros), 0) FROM spending WHERE project = $1 AND hour >= whole)
           + (SELECT coalesce(sum(micros), 0) FROM costs
              WHERE project = $1 AND at > began AND at < whole) AS spent,
           staff.*
    FROM (SELECT now() - interval '24 hours' AS began,
                 date_trunc('hour', now() - interval '23 hours', 'UTC') AS whole) day,
         (SELECT count(*) AS agents, coalesce(sum((
              SELECT greatest(reserved_micros - (
                  SELECT coalesce(sum(micros), 0) FROM costs
                  WHERE task = t.task AND attempt = t.id), 0)
              FROM attempts t WHERE id = a.attempt
          )) FILTER (WHERE attempt IS NOT NULL AND id <> ALL($2)), 0) AS held
          FROM agents a WHERE project = $1) staff"""
_COSTLIEST = """
    SELECT coalesce(max(micros), 0) FROM (
        SELECT sum(micros) AS micros FROM costs
        WHERE project = $1 AND at > now() - interval '24 hours' GROUP BY task) tasks"""


class Purse:
    """The money that the claims of one transaction draw on."""

    def __init__(
        self, tx: Transaction, settings: Settings, free: Sequence[Agent], tasks: Sequence[Task]
    ) -> None:
        """`free` are the agents that may claim these tasks. What they held is theirs no more."""
        self._tx = tx
        self._settings = settings
        self._free = [agent.id for agent in free]
        self._tried = [task.id for task in tasks if task.rounds]
        self._spent: dict[int, int] | None = None
        self._day: Record | None = None
        self._costliest: int | None = None
        self._reserved = 0

    async def offer(self, agent: Agent, task: Task) -> Allowance | HeldBack:
        settings = self._settings
        if settings.coder == "noop":
            return Allowance(None)
        budget = _limit(settings, "task_budget_micros", agent.limits.task_budget_micros)
        budget = budget if task.budget_micros is None else task.budget_micros
        wanted = None if budget is None else max(budget - await self._spent_on(task), 0)
        daily = _limit(settings, "daily_budget_micros", settings.daily_budget_micros)
        if daily is None:
            return Allowance(wanted)

        day = self._day = self._day or await self._lock_day()
        left, held = daily - int(day["spent"]), int(day["held"]) + self._reserved
        if left <= 0:
            return "budget"
        share = wanted
        if share is None:
            # A task with no budget of its own takes one agent's share of the day at a time.
            share = max(daily // day["agents"], await self._costliest_task(), 1)
        if share <= left - held:
            return Allowance(share, partial=wanted is None)
        if held:
            return "reserved"
        # Not every coder can be stopped at an amount, so none starts on less than a task has cost.
        return Allowance(left, partial=True) if left >= await self._costliest_task() else "budget"

    def reserve(self, allowance: Allowance) -> None:
        """The reservation stands for as long as the agent holds the attempt."""
        self._reserved += allowance.micros or 0

    async def _spent_on(self, task: Task) -> int:
        if self._spent is None:
            query = "SELECT task, sum(micros) FROM costs WHERE task = ANY($1) GROUP BY task"
            rows = await self._tx.db.fetch(query, self._tried) if self._tried else []
            self._spent = {id: int(micros) for id, micros in rows}
        return self._spent.get(task.id, 0)

    async def _lock_day(self) -> Record:
        db, project = self._tx.db, self._tx.project.id
        await db.execute("SELECT pg_advisory_xact_lock(hashtextextended($1, 1))", str(project))
        (day,) = await db.fetch(_DAY, project, self._free)
        return day

    async def _costliest_task(self) -> int:
        if self._costliest is None:
            self._costliest = int(await self._tx.db.fetchval(_COSTLIEST, self._tx.project.id))
        return self._costliest


def _limit(settings: Settings, name: str, micros: int | None) -> int | None:
    return None if name not in settings.given and all_prepaid(settings) else micros
