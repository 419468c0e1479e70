"""What follows when the gates reject nothing, but warn of something or find lost tests."""

import pytest
from msgspec.structs import replace

from tests.unit.test_transitions import LIMIT, end, submitted
from wakeful.domain import round_results
from wakeful.domain.doubts import Doubts
from wakeful.domain.gate_results import Finding, Flag
from wakeful.domain.model import CoderReport, IdleTripped, Submission
from wakeful.domain.transitions import agents, user_actions, verdicts
from wakeful.foundation.errors import ConflictError
from wakeful.settings import Settings

UNTESTED = Flag("untested-lines", "No test runs shop.py:4.")
WARNED = Doubts(warnings=(UNTESTED,))
HELD = Doubts(holds=(Finding("test_total was deleted."),))
NO_CORRECTIONS = {"max_gate_corrections": 0}


def judge(task, verdict, **settings):
    return verdicts.apply(task, Submission.of(task), verdict, Settings(**settings))


def resubmit(agent, task):
    begun = agents.resume_after_gates(agent, task, None)
    return end(begun.agent, begun.task, round_results.Finished()).task


def test_a_warning_sends_the_work_back_once_without_a_correction_and_then_is_a_flag():
    agent, task = submitted()
    warned = judge(task, verdicts.Passed(WARNED)).task
    assert (warned.status, warned.corrections, warned.concerns.flags) == ("in_progress", 0, ())
    assert UNTESTED.detail in warned.feedback
    flagged = judge(resubmit(agent, warned), verdicts.Passed(WARNED)).task
    assert (flagged.stage, flagged.concerns.flags) == ("queued", (UNTESTED,))


def test_a_warning_that_is_fixed_leaves_no_flag():
    agent, task = submitted()
    warned = judge(task, verdicts.Passed(WARNED)).task
    clean = judge(resubmit(agent, warned), verdicts.Passed()).task
    assert (clean.stage, clean.concerns.flags) == ("queued", ())


def test_a_warning_still_goes_back_after_the_last_correction():
    _, task = submitted(corrections=3)
    assert judge(task, verdicts.Passed(WARNED)).task.status == "in_progress"


def test_a_warning_that_came_with_a_rejection_costs_no_round_of_its_own():
    agent, task = submitted()
    rejected = judge(task, verdicts.Rejected("A secret.", doubts=WARNED)).task
    assert "A secret." in rejected.feedback
    assert UNTESTED.detail in rejected.feedback
    assert judge(resubmit(agent, rejected), verdicts.Passed(WARNED)).task.stage == "queued"


@pytest.mark.parametrize(("affordable", "settings"), [(True, NO_CORRECTIONS), (False, {})])
def test_with_no_corrections_or_no_money_a_warning_is_a_flag_at_once(affordable, settings):
    flagged = judge(submitted()[1], verdicts.Passed(WARNED, affordable), **settings).task
    assert (flagged.stage, flagged.concerns.flags) == ("queued", (UNTESTED,))


def test_a_hold_asks_once_and_then_waits_with_the_coders_reason():
    agent, task = submitted()
    asked = judge(task, verdicts.Passed(HELD)).task
    assert (asked.status, asked.corrections) == ("in_progress", 0)
    explained = replace(resubmit(agent, asked), report=CoderReport(summary="It was a duplicate."))
    held = judge(explained, verdicts.Passed(HELD)).task
    assert (held.status, held.removal_allowed) == ("approved", None)
    assert "test_total was deleted." in held.concerns.hold
    assert "It was a duplicate." in held.concerns.hold


def test_a_hold_counts_toward_the_breaker():
    agent, task = submitted()
    assert agent.consecutive_blocked == LIMIT - 1
    held = judge(task, verdicts.Passed(HELD), **NO_CORRECTIONS)
    freed = agents.resume_after_gates(agent, held.task, held.ended[1]).agent
    assert isinstance(freed.state, IdleTripped)


def test_approving_a_hold_allows_the_removal_in_that_commit_only():
    held = judge(submitted()[1], verdicts.Passed(HELD), **NO_CORRECTIONS).task
    with pytest.raises(ConflictError, match="approve or deny"):
        user_actions.unblock(held, note="Yes.", fresh=False, budget_micros=None)
    approved = user_actions.approve(held).task
    assert (approved.stage, approved.removal_allowed) == ("queued", "commit")
    blocked = judge(approved, verdicts.GateFailed("It crashed.")).task
    again = user_actions.unblock(blocked, note="Yes.", fresh=False, budget_micros=None).task
    assert again.removal_allowed is None


def test_a_denied_hold_tells_the_coder_what_was_denied():
    held = judge(submitted()[1], verdicts.Passed(HELD), **NO_CORRECTIONS).task
    denied = user_actions.deny(held, "Keep it.").task
    assert "Keep it." in denied.feedback
    assert "test_total was deleted." in denied.feedback
