"""Why a task is not moving, and what waits for a person."""

import pytest

from wakeful.domain.waits import (
    AgentSummary,
    Conditions,
    TaskSummary,
    explain_waits,
    find_obstacles,
)

IDLE, TRIPPED = AgentSummary("a", "idle", None), AgentSummary("b", "idle_tripped", None)


def conditions(*agents, **more):
    calm = {"paused": None, "landing_waits": None, "cannot_follow": None, "until_has_passed": False}
    calm["budget_is_spent"] = False
    return Conditions(**calm | more, agents={"main": agents or [IDLE]})


def task(status="todo", after=(), draft=None, stage=None):
    return TaskSummary(status, stage, "main", draft, after)


@pytest.mark.parametrize(
    ("first", "given", "cause"),
    [
        (task("cancelled"), conditions(), "task"),
        (task("reverted"), conditions(), "task"),
        (task("blocked"), conditions(), "task"),
        (task(draft="later"), conditions(), "draft"),
        (task(), conditions(paused="A gate fails."), "paused"),
        (task(), conditions(until_has_passed=True), "until"),
        (task(), conditions(budget_is_spent=True), "budget"),
        (task(), conditions(TRIPPED), "tripped"),
        (task(), conditions(TRIPPED, AgentSummary("a", "idle", "budget")), "budget"),
        (task("in_review", stage="queued"), conditions(landing_waits="Checked out."), "landing"),
    ],
)
def test_a_cause_that_needs_a_person_reaches_every_task_behind_it(first, given, cause):
    tasks = {"first": first, "second": task(after=["first"]), "third": task(after=["second"])}
    wait = explain_waits(tasks, given)["third"]
    assert (wait.cause, wait.needs_person) == (cause, True)
    assert wait.message.startswith("It waits on second. ")

    obstacles = find_obstacles(
        given,
        has_todo=True,
        claimable_modules=["main"] if first == task() else [],
        dropped={"first": first.status} if cause == "task" else {},
        drafts=[first.draft] if first.draft else [],
    )
    assert obstacles[0].cause == cause


def test_work_that_moves_by_itself_needs_nobody():
    tasks = {"next": task(), "busy": task("in_progress"), "later": task(after=["next", "busy"])}
    for agents in ([IDLE, TRIPPED], [AgentSummary("a", "idle", "reserved")]):
        waits = explain_waits(tasks, conditions(*agents))
        assert list(waits) == ["later"] and not waits["later"].needs_person
    waits = explain_waits(tasks, conditions(AgentSummary("a", "paused", None)))
    assert {(wait.cause, wait.needs_person) for wait in waits.values()} == {("provider", False)}


def test_a_long_list_of_dependencies_begins_with_the_one_in_the_way():
    tasks = dict.fromkeys("abcd", task("in_progress")) | {"e": task("blocked")}
    wait = explain_waits(tasks | {"f": task(after="abcde")}, conditions())["f"]
    assert wait.message == "It waits on e, a, b and 2 more. e is blocked."
