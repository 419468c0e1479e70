"""The queries that load the budget's figures, and the reserver that uses them, against Postgres."""

from datetime import timedelta
from uuid import uuid4

import pytest

from wakeful.db import agents, tasks
from wakeful.db.connection import Database
from wakeful.db.unit_of_work import transaction
from wakeful.domain.budget import Allowance, Reservation
from wakeful_engine.queries import spending
from wakeful_engine.queries.spending import TaskCosts
from wakeful_engine.scheduler.budget_reserver import BudgetReserver

DOLLAR = 1_000_000


class Ledger:
    """Stores costs and reservations for a project of three tasks and two agents, and reads them."""

    def __init__(self, stack, project, database):
        self._stack, self._project, self._database = stack, project, database
        self.tasks, self.agents = (
            [id for (id,) in stack.sql(query, project.id)]
            for query in (
                "SELECT id FROM tasks WHERE project = $1 ORDER BY id",
                "SELECT id FROM agents WHERE project = $1 ORDER BY id",
            )
        )

    def spend(self, task, micros, *, prepaid=False, attempt=None, **age):
        self._stack.sql(
            """INSERT INTO costs (id, project, task, attempt, micros, prepaid, at)
               VALUES (gen_random_uuid(), $1, $2, $3, $4, $5, now() - $6::interval)""",
            *(self._project.id, task, attempt, micros, prepaid, timedelta(**age)),
        )

    def reserve(self, agent, task, *, whole=None, paid=None):
        """Give the agent an attempt with these reservations, and return the attempt's id."""
        attempt = uuid4()
        self._stack.sql(
            """INSERT INTO attempts (id, task, agent, reserved_micros, partial, paid_micros)
               VALUES ($1, $2, 'dev', $3, false, $4)""",
            *(attempt, task, whole, paid),
        )
        self._stack.sql(
            """UPDATE agents SET state = 'working', looking = NULL, task = $2, attempt = $3
               WHERE id = $1""",
            *(agent, task, attempt),
        )
        return attempt

    def run(self, action):
        async def in_transaction():
            project = self._project.id
            async with transaction(self._database, project, "test", lock_project=False) as tx:
                return await action(tx)

        return self._stack.wait_on(in_transaction())

    def day(self, *, with_prepaid, free_agents=()):
        return self.run(
            lambda tx: spending.lock_day_spending(
                tx.db, tx.project.id, list(free_agents), with_prepaid=with_prepaid
            )
        )

    def highest_task_cost(self, *, with_prepaid):
        return self.run(
            lambda tx: spending.load_highest_task_cost(
                tx.db, tx.project.id, with_prepaid=with_prepaid
            )
        )


@pytest.fixture
def ledger(stack, project):
    async def connect():
        return Database(stack.postgres.url, service="test", idle_timeout=60, by_key=True)

    project.add_many(3)
    project.activate(agents=2, task_budget=10, daily_budget=20)
    database = stack.wait_on(connect())
    yield Ledger(stack, project, database)
    stack.wait_on(database.close())
    # Otherwise the services of a later test would pick up these made-up attempts.
    stack.sql("DELETE FROM projects WHERE id = $1", project.id)


def test_a_tasks_costs_are_summed_over_all_time_with_the_prepaid_part_apart(ledger):
    tried, untried, other = ledger.tasks
    ledger.spend(tried, 1)
    ledger.spend(tried, 20, days=3)
    ledger.spend(tried, 300, prepaid=True)
    ledger.spend(other, 4000)
    costs = ledger.run(lambda tx: spending.load_task_costs(tx.db, [tried, untried]))
    assert costs == {tried: TaskCosts(paid=21, prepaid=300), untried: TaskCosts()}


def test_the_day_is_the_last_24_hours_and_counts_each_cost_once(ledger):
    task = ledger.tasks[0]
    for prepaid in (False, True):
        ledger.spend(task, 1, prepaid=prepaid)
        ledger.spend(task, 20, prepaid=prepaid, hours=23)
        ledger.spend(task, 300, prepaid=prepaid, hours=23, minutes=58)
        ledger.spend(task, 4000, prepaid=prepaid, hours=24, seconds=1)
    day = ledger.day(with_prepaid=False)
    assert (day.spent, day.reserved, day.agents) == (321, 0, 2)
    assert ledger.day(with_prepaid=True).spent == 642


def test_what_an_attempt_has_spent_is_no_longer_reserved(ledger):
    task = ledger.tasks[0]
    attempt = ledger.reserve(ledger.agents[0], task, whole=100, paid=50)
    ledger.spend(task, 7)  # An earlier attempt spent this.
    ledger.spend(task, 10, attempt=attempt)
    ledger.spend(task, 20, attempt=attempt, prepaid=True)
    assert ledger.day(with_prepaid=True).reserved == 70
    assert ledger.day(with_prepaid=False).reserved == 40


def test_an_attempt_that_overspent_does_not_reduce_what_others_have_reserved(ledger):
    attempt = ledger.reserve(ledger.agents[0], ledger.tasks[0], whole=100)
    ledger.spend(ledger.tasks[0], 150, attempt=attempt)
    ledger.reserve(ledger.agents[1], ledger.tasks[1], paid=30)
    assert ledger.day(with_prepaid=True).reserved == 30


def test_the_reservation_of_an_agent_that_is_being_freed_does_not_count(ledger):
    freed, working = ledger.agents
    ledger.reserve(freed, ledger.tasks[0], whole=100)
    ledger.reserve(working, ledger.tasks[1], whole=30)
    assert ledger.day(with_prepaid=True).reserved == 130
    assert ledger.day(with_prepaid=True, free_agents=[freed]).reserved == 30


def test_the_highest_task_cost_is_one_tasks_sum_over_the_last_24_hours(ledger):
    assert ledger.highest_task_cost(with_prepaid=True) == 0
    paid, prepaid, old = ledger.tasks
    ledger.spend(paid, 30)
    ledger.spend(paid, 40, hours=23)
    ledger.spend(prepaid, 100, prepaid=True)
    ledger.spend(old, 1000, hours=25)
    assert ledger.highest_task_cost(with_prepaid=False) == 70
    assert ledger.highest_task_cost(with_prepaid=True) == 100


def test_a_claim_counts_the_days_spending_and_the_earlier_claims_of_its_transaction(ledger):
    ledger.spend(ledger.tasks[2], DOLLAR)

    async def offer_twice(tx):
        first, second = (await agents.lock_all(tx.db, ledger.agents)).values()
        one, other = (await tasks.lock_all(tx.db, ledger.tasks[:2])).values()
        reserver = BudgetReserver(tx, tx.project.settings, [first, second], [one, other])
        both = (tx.project.settings,) * 2
        accepted = await reserver.offer(first, one, *both)
        reserver.reserve(accepted)
        return accepted, await reserver.offer(second, other, *both)

    assert ledger.run(offer_twice) == (Reservation(whole=Allowance(10 * DOLLAR)), "reserved")
