"""What becomes of a task whose share of the daily budget runs out."""

import pytest

from wakeful.domain.budget import Allowance


@pytest.mark.parametrize("spent", [0, None])
def test_a_share_too_small_to_start_on_blocks_the_task_so_it_is_not_claimed_for_ever(spent):
    short = Allowance(10_000, partial=True).ran_out("one", "the coder", spent)
    assert not short.requeues
    assert short.reason == "The $0.01 left of the daily budget is too little for the coder."


@pytest.mark.parametrize(("earlier", "spent"), [(False, 1), (True, 0), (True, None)])
def test_a_task_that_has_spent_of_its_share_waits_for_the_day_to_have_money(earlier, spent):
    allowance = Allowance(10_000, partial=True, has_spent=earlier)
    assert allowance.ran_out("one", "the coder", spent).requeues
