"""Queries for what a project has spent and reserved. Amounts are in millionths of a dollar."""

from uuid import UUID

from msgspec import Struct

from wakeful.db.attempts import SPENT
from wakeful.db.connection import Connection

# The last 24 hours are the whole hours, which `spending` has summed already, plus the single costs
# of the partial hour before them. $3 says whether prepaid costs count.
_DAY = f"""
    SELECT (SELECT coalesce(sum(CASE WHEN $3 THEN micros ELSE paid END), 0) FROM spending
            WHERE project = $1 AND hour >= whole)
           + (SELECT coalesce(sum(CASE WHEN $3 THEN micros ELSE paid END), 0) FROM costs
              WHERE project = $1 AND at > began AND at < whole) AS spent,
           pool.*
    FROM (SELECT now() - interval '24 hours' AS began,
                 date_trunc('hour', now() - interval '23 hours', 'UTC') AS whole) day,
         (SELECT count(*) AS agents, coalesce(sum((
              SELECT greatest(0, CASE
                  WHEN $3 THEN coalesce(reserved_micros - spent, paid_micros - paid)
                  ELSE least(reserved_micros - spent, paid_micros - paid) END)
              FROM attempts t, {SPENT} WHERE id = a.attempt
          )) FILTER (WHERE attempt IS NOT NULL AND id <> ALL($2)), 0) AS held
          FROM agents a WHERE project = $1) pool"""
_HIGHEST_TASK_COST = """
    SELECT coalesce(max(micros), 0) FROM (
        SELECT sum(CASE WHEN $2 THEN micros ELSE paid END) AS micros FROM costs
        WHERE project = $1 AND at > now() - interval '24 hours'
          AND task IS NOT NULL GROUP BY task) tasks"""


class TaskCosts(Struct, frozen=True):
    """What a task has cost over all of its attempts. A subscription covered the prepaid part."""

    paid: int = 0
    prepaid: int = 0


class DaySpending(Struct, frozen=True):
    """What a project has spent in the last 24 hours, and how many agents share its budget."""

    spent: int
    reserved: int
    """What attempts under way have reserved and not yet spent."""
    agents: int


async def load_task_costs(db: Connection, tasks: list[int]) -> dict[int, TaskCosts]:
    query = "SELECT task, sum(paid), sum(micros - paid) FROM costs WHERE task = ANY($1) GROUP BY 1"
    sums = {task: TaskCosts(*map(int, parts)) for task, *parts in await db.fetch(query, tasks)}
    return {id: sums.get(id, TaskCosts()) for id in tasks}


async def lock_day_spending(
    db: Connection, project: UUID, free_agents: list[int], *, with_prepaid: bool
) -> DaySpending:
    """Lock the project's budget until the transaction ends, and return the day's figures.

    The reservations of `free_agents` are left out. Their attempts end in this transaction, but
    their rows do not show that until it commits.
    """
    await db.execute("SELECT pg_advisory_xact_lock(hashtextextended($1, 1))", str(project))
    (row,) = await db.fetch(_DAY, project, free_agents, with_prepaid)
    return DaySpending(int(row["spent"]), int(row["held"]), row["agents"])


async def load_highest_task_cost(db: Connection, project: UUID, *, with_prepaid: bool) -> int:
    """Return the most that any one task has cost in the last 24 hours."""
    return int(await db.fetchval(_HIGHEST_TASK_COST, project, with_prepaid))
