"""Which budget holds whom, for each pair of a coder and a reviewer."""

from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

from wakeful.domain.model import Limits
from wakeful.settings.layers import Layers
from wakeful_engine.scheduler.budget_reserver import BudgetReserver

PREPAID, PAID, NO = "claude", "builtin", "unlimited"
DOLLAR = 1_000_000


@pytest.fixture(autouse=True)
def subscription(monkeypatch):
    monkeypatch.setattr("wakeful.coders.presets.claude.Claude.prepaid", True)


async def offer(given, *, costs=(), own=None):
    """The dollars for a prepaid job and for a paid one, as the first claim of two agents' day."""
    settings = Layers().patch(given).resolve()
    db = AsyncMock()
    db.fetchval.return_value = 0
    db.fetch.side_effect = lambda query, *_: (
        [{"spent": 0, "held": 0, "agents": 2}] if "spending" in query else costs
    )
    tx = SimpleNamespace(db=db, project=SimpleNamespace(id=1))
    agent = SimpleNamespace(id=1, limits=Limits.of(settings))
    task = SimpleNamespace(id=1, rounds=len(costs), budget_micros=own)
    reservation = await BudgetReserver(tx, settings, [agent], [task]).offer(agent, task)
    amounts = (reservation.allowance(prepaid=prepaid).micros for prepaid in (True, False))
    return tuple(micros and micros / DOLLAR for micros in amounts)


@pytest.mark.parametrize(
    ("task", "daily", "prepaid", "paid"),
    [
        (None, None, None, 5),
        (None, 500, 250, 5),
        (None, NO, None, 5),
        (20, None, 20, 20),
        (80, None, 80, 50),
        (20, 500, 20, 20),
        (20, NO, 20, 20),
        (NO, None, None, 25),
        (NO, 500, 250, 250),
        (NO, NO, None, None),
    ],
)
async def test_a_default_holds_only_the_paid_and_a_given_budget_all(task, daily, prepaid, paid):
    for coder in (PREPAID, PAID):
        for review in ("off", PREPAID, PAID):
            budgets = {"task_budget": task, "daily_budget": daily}
            for_prepaid, for_paid = await offer({"coder": coder, "review": review, **budgets})
            if PREPAID in (coder, review):
                assert for_prepaid == prepaid, (coder, review)
            if PAID in (coder, review):
                assert for_paid == paid, (coder, review)
            else:
                # One may be set while the attempt is under way.
                assert (for_paid is None) == (paid is None), (coder, review)


async def test_a_tasks_prepaid_costs_count_only_towards_a_given_budget():
    mixed = {"coder": PREPAID, "review": PAID}
    costs = [(1, True, 20 * DOLLAR), (1, False, DOLLAR)]

    assert await offer(mixed, costs=costs) == (None, 4)
    assert await offer(mixed | {"task_budget": 30}, costs=costs) == (9, 9)
    assert await offer(mixed, costs=costs, own=30 * DOLLAR) == (9, 9)
