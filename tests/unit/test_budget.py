"""What becomes of a task whose budget, or whose share of the daily budget, runs out."""

import pytest

from wakeful.domain.budget import Allowance
from wakeful.domain.model import Block


@pytest.mark.parametrize("spent", [0, None])
def test_a_share_too_small_to_start_on_blocks_the_task_so_it_is_not_claimed_for_ever(spent):
    short = Allowance(10_000, partial=True).ran_out("one", "the coder", spent)
    assert not short.requeues
    assert short.reason == "The $0.01 left of the daily budget is too little for the coder."


@pytest.mark.parametrize(("earlier", "spent"), [(False, 1), (True, 0), (True, None)])
def test_a_task_that_has_spent_of_its_share_waits_for_the_day_to_have_money(earlier, spent):
    allowance = Allowance(10_000, partial=True, has_spent=earlier)
    assert allowance.ran_out("one", "the coder", spent).requeues


@pytest.mark.parametrize("partial", [False, True])
def test_a_block_is_out_of_budget_only_if_the_tasks_own_budget_ran_out(partial):
    reason = Allowance(10_000, partial=partial).ran_out("one", "the coder", 0).reason
    assert Block("policy", reason).is_out_of_budget is not partial


def test_a_block_that_the_first_release_stored_is_still_out_of_budget():
    advice = "`wakeful task unblock one --budget DOLLARS` gives it a new total."
    assert Block("policy", f"The task's budget is used up. {advice}").is_out_of_budget


def test_a_persons_note_about_budgets_does_not_make_a_block_out_of_budget():
    reason = "A person denied its approval: the manual should mention --budget DOLLARS."
    assert not Block("policy", reason).is_out_of_budget
