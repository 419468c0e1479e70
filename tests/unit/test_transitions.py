"""Single transitions of tasks and agents."""

from datetime import UTC, datetime, timedelta
from uuid import UUID

import pytest
from msgspec.structs import replace

from wakeful.domain import round_results
from wakeful.domain.model import (
    Agent,
    Idle,
    Limits,
    Snapshot,
    Submission,
    Task,
)
from wakeful.domain.transitions import agents, user_actions, verdicts
from wakeful.domain.transitions.transition import NO_CHANGE
from wakeful.settings import Settings

LIMIT = 2
NOW = datetime(2030, 1, 1, tzinfo=UTC)
FAILURES = [
    round_results.GaveUp("code", "no"),
    round_results.Asked("which?"),
    round_results.Outage("quota"),
    round_results.Unavailable("missing"),
    round_results.ForgeDown("down"),
    round_results.Crashed("bug"),
    round_results.Stopped("stop"),
    round_results.Interrupted("here", retry=True),
]


def new_agent(name="dev-main"):
    return Agent(id=len(name), name=name, module="main", limits=Limits(LIMIT, 1, None))


def working(agent=None, **fields):
    task = Task(id=1, key="a", module="main", **fields)
    change = agents.claim(agent or new_agent(), task, UUID(int=1))
    return change.agent, change.task


def end(agent, task, ending, now=NOW):
    work = Snapshot("0" * 40, "1" * 40)
    return agents.end_round(agent, task, ending, round=1, work=work, outcome=None, now=now)


def submitted(**fields):
    change = end(
        *working(replace(new_agent(), consecutive_blocked=1), **fields), round_results.Finished()
    )
    return change.agent, change.task


def judge(task, verdict):
    return verdicts.apply(task, Submission.of(task), verdict, Settings())


@pytest.mark.parametrize("ending", FAILURES, ids=lambda ending: type(ending).__name__)
def test_only_giving_up_and_crashing_count_toward_the_breaker(ending):
    change = end(*working(replace(new_agent(), consecutive_blocked=1)), ending)
    counts = isinstance(ending, round_results.GaveUp | round_results.Crashed)
    assert change.agent.consecutive_blocked == 1 + counts
    assert change.task.work is not None


def test_changes_requested_write_no_gate_resolved():
    _, task = submitted()
    wakes = judge(task, verdicts.Rejected("red")).wakes
    assert [(wake.kind, wake.agent) for wake in wakes] == [("task.changes_requested", "dev-main")]


@pytest.mark.parametrize(("before", "status"), [(4, "in_progress"), (5, "blocked")])
def test_a_conflict_blocks_after_five_and_never_counts(before, status):
    _, task = submitted(conflicts=before)
    change = judge(task, verdicts.Conflicted(["a.py"]))
    assert (change.task.status, change.task.corrections) == (status, 0)
    assert not (change.ended and change.ended[1].counts)


def test_a_review_waits_for_its_reviewer_with_growing_delays_and_for_six_hours_at_most():
    (_, task), now, delays = submitted(), NOW, []
    while task.status == "in_review":
        down = verdicts.ReviewerDown(round_results.Outage("Down."), now)
        change = judge(task, down)
        if outage := (task := change.task).review_outage:
            assert judge(task, down) == NO_CHANGE
            delays.append((outage.next_try - now).total_seconds())
            now = outage.next_try
    assert (delays[:5], max(delays)) == ([30, 30, 60, 120, 240], 1800)
    assert "more than 6" in task.block.reason and not change.ended[1].counts


def test_a_cancel_leaves_the_count_as_it_was():
    agent, task = submitted()
    cancelled = user_actions.cancel(task)
    freed = agents.resume_after_gates(agent, cancelled.task, cancelled.ended[1]).agent
    assert (freed.state, freed.consecutive_blocked) == (Idle(), 1)


def test_noop_writes_no_wake():
    assert end(*working(), round_results.SmokeTested()).wakes == ()


def test_pauses_for_the_forge_grow():
    agent, now, delays = new_agent(), NOW, []
    for _ in range(5):
        paused = end(*working(agent), round_results.ForgeDown("down"), now).agent
        assert agents.resume(paused, paused.state.until - timedelta(seconds=1)) == NO_CHANGE
        delays.append((paused.state.until - now).total_seconds())
        now = paused.state.until
        agent = agents.resume(paused, now).agent
    assert delays == [30, 30, 60, 120, 240]


def test_late_files_are_not_adopted_by_a_task_that_went_on_without_them():
    agent, task = working()
    ending = round_results.Interrupted("elsewhere", retry=False)
    blocked = agents.end_round(agent, task, ending, round=1, work=None, outcome=None, now=NOW).task
    late = Snapshot("0" * 40, "2" * 40)
    assert agents.salvage(blocked, 1, late).task.work == late
    fresh = user_actions.unblock(blocked, note=None, fresh=True, budget_micros=None).task
    assert agents.salvage(fresh, 1, late) == NO_CHANGE


@pytest.mark.parametrize(
    ("retry_ends", "status"), [(round_results.Finished(), "todo"), (FAILURES[-1], "blocked")]
)
def test_each_interrupted_round_is_retried_unless_the_last_retry_never_finished(retry_ends, status):
    interrupted = round_results.Interrupted("here", retry=True)
    task = end(*working(), interrupted).task
    for ending in (retry_ends, interrupted):
        task = end(*working(interruptions=task.interruptions), ending).task
    assert task.status == status
