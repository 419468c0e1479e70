"""How much a claim reserves, for each combination of budgets, coder, reviewer and spending."""

import pytest

from wakeful.domain.budget import Allowance, Reservation
from wakeful.domain.model import Agent, Limits, Task
from wakeful.settings.layers import Layers
from wakeful_engine.queries.spending import DaySpending, TaskCosts
from wakeful_engine.scheduler.budget_rules import BudgetRules

PREPAID, PAID, UNLIMITED = "claude", "builtin", "unlimited"
DOLLAR = 1_000_000
NO_COSTS = TaskCosts()


def rules_for(given, own_budget=None):
    settings = Layers().patch({"coder": PAID, "review": "off"} | given).resolve()
    prepaid = [name == PREPAID for name in (settings.coder, settings.review) if name != "off"]
    agent = Agent(id=1, name="dev-main", module="main", limits=Limits.of(settings))
    task = Task(id=1, key="one", module="main", budget_micros=own_budget)
    return BudgetRules(settings, prepaid, agent, task)


def day_of_two_agents(spent=0, reserved=0):
    return DaySpending(spent * DOLLAR, reserved * DOLLAR, agents=2)


def decide(given, *, costs=NO_COSTS, own_budget=None, spent=0, reserved=0, highest=0):
    """Return the decision, and check that it depends on no figure that the rules did not need."""
    rules = rules_for(given, own_budget)
    day = day_of_two_agents(spent, reserved) if rules.needs_day else None
    decision = rules.decide(costs, day, highest * DOLLAR)
    if not rules.needs_task_costs:
        assert rules.decide(NO_COSTS, day, highest * DOLLAR) == decision
    if day is None or not rules.needs_highest_task_cost(costs, day):
        assert rules.decide(costs, day, 1000 * DOLLAR) == decision
    return decision


def dollars_offered(given, **figures):
    """Return the dollars that a prepaid job and a paid job may spend. None is unlimited."""
    reservation = decide(given, **figures)
    amounts = (reservation.allowance(prepaid=prepaid).micros for prepaid in (True, False))
    return tuple(micros and micros / DOLLAR for micros in amounts)


def reserves(dollars, *, partial=False):
    return Reservation(whole=Allowance(dollars * DOLLAR, partial))


@pytest.mark.parametrize(
    ("task", "daily", "prepaid", "paid"),
    [
        (None, None, None, 5),
        (None, 500, 250, 5),
        (None, UNLIMITED, None, 5),
        (20, None, 20, 20),
        (80, None, 80, 50),
        (20, 500, 20, 20),
        (20, UNLIMITED, 20, 20),
        (UNLIMITED, None, None, 25),
        (UNLIMITED, 500, 250, 250),
        (UNLIMITED, UNLIMITED, None, None),
    ],
)
def test_a_default_budget_limits_only_paid_jobs_and_a_given_one_all(task, daily, prepaid, paid):
    for coder in (PREPAID, PAID):
        for review in ("off", PREPAID, PAID):
            budgets = {"task_budget": task, "daily_budget": daily}
            for_prepaid, for_paid = dollars_offered({"coder": coder, "review": review, **budgets})
            if PREPAID in (coder, review):
                assert for_prepaid == prepaid, (coder, review)
            if PAID in (coder, review):
                assert for_paid == paid, (coder, review)
            else:
                # The user may switch to a paid coder or reviewer during the attempt.
                assert (for_paid is None) == (paid is None), (coder, review)


def test_a_tasks_prepaid_costs_count_only_towards_a_given_budget():
    mixed = {"coder": PREPAID, "review": PAID}
    costs = TaskCosts(paid=DOLLAR, prepaid=20 * DOLLAR)

    assert dollars_offered(mixed, costs=costs) == (None, 4)
    assert dollars_offered(mixed | {"task_budget": 30}, costs=costs) == (9, 9)
    assert dollars_offered(mixed, costs=costs, own_budget=30 * DOLLAR) == (9, 9)


def test_a_task_that_has_overspent_is_offered_nothing():
    assert dollars_offered({"task_budget": 10}, costs=TaskCosts(paid=12 * DOLLAR)) == (0, 0)


@pytest.mark.parametrize(
    ("spent", "reserved", "highest", "decision"),
    [
        pytest.param(60, 30, 0, reserves(10), id="just fits"),
        pytest.param(60, 31, 0, "reserved", id="others hold the rest"),
        pytest.param(94, 1, 0, "reserved", id="too little is left and some is held"),
        pytest.param(94, 0, 6, reserves(6, partial=True), id="the rest covers the costliest task"),
        pytest.param(94, 0, 7, "budget", id="the rest does not cover the costliest task"),
        pytest.param(100, 0, 0, "budget", id="all is spent"),
        pytest.param(120, 10, 0, "budget", id="overspent while some is held"),
    ],
)
def test_a_task_budget_is_reserved_from_what_is_left_of_the_day(spent, reserved, highest, decision):
    budgets = {"task_budget": 10, "daily_budget": 100}
    assert decide(budgets, spent=spent, reserved=reserved, highest=highest) == decision


@pytest.mark.parametrize(
    ("spent", "reserved", "highest", "decision"),
    [
        pytest.param(0, 50, 0, reserves(50, partial=True), id="one agent's share"),
        pytest.param(0, 0, 70, reserves(70, partial=True), id="the costliest task if more"),
        pytest.param(10, 50, 10, "reserved", id="the other agent holds its share"),
        pytest.param(70, 0, 30, reserves(30, partial=True), id="the rest of the day"),
        pytest.param(70, 0, 31, "budget", id="the rest does not cover the costliest task"),
    ],
)
def test_a_task_without_a_budget_reserves_a_share_of_the_day(spent, reserved, highest, decision):
    budgets = {"task_budget": UNLIMITED, "daily_budget": 100}
    assert decide(budgets, spent=spent, reserved=reserved, highest=highest) == decision


def test_prepaid_work_waits_only_for_a_given_daily_budget():
    assert dollars_offered({"coder": PREPAID}, spent=500) == (None, 5)
    assert decide({"coder": PREPAID, "daily_budget": 500}, spent=500) == "budget"
    assert decide({"coder": PREPAID, "review": PAID}, spent=500) == "budget"


def test_a_claim_needs_no_figure_that_cannot_change_its_reservation():
    unlimited = rules_for({"task_budget": UNLIMITED, "daily_budget": UNLIMITED})
    assert not unlimited.needs_task_costs and not unlimited.needs_day
    assert not rules_for({"coder": PREPAID}).needs_day
    limited = rules_for({"task_budget": 10, "daily_budget": 100})
    for spent, reserved in [(0, 0), (90, 0), (95, 1), (100, 0)]:
        assert not limited.needs_highest_task_cost(NO_COSTS, day_of_two_agents(spent, reserved))
