"""Crashes, outages and an expired token lose no work, double nothing, and count for nothing."""

import signal
from typing import get_args

import pytest

from wakeful.foundation.failpoints import ForgeStep

FORGE = "github"
imitated = pytest.mark.parametrize("server", ["github", "gitlab"], indirect=True)


@pytest.mark.parametrize("side", ["before", "after"])
@pytest.mark.parametrize(
    ("step", "server"),
    [(step, "gitea" if step == "open_pull" else "github") for step in get_args(ForgeStep)],
    indirect=["server"],
)
@pytest.mark.crash
def test_a_crash_around_a_write_to_the_forge_leaves_exactly_one(stack, team, step, side):
    team.add("one")
    stack.gates.restart(WAKEFUL_CRASH_AT=f"{step}.{side}", **team.variables)
    team.activate(max_gate_corrections=0)
    if step == "comment":
        team.settle()
        team.hosted.request_changes(team.number("one"), "No.")
        team.post("sync")
    team.wait(lambda: not stack.gates.running)
    assert stack.gates.process.returncode == -signal.SIGKILL
    stack.gates.start(**team.variables)
    assert team.settle() == {"one": "blocked" if step == "comment" else "approved"}
    (pull,) = team.hosted.pulls()
    assert (team.number("one"), team.task("one")["rounds"]) == (pull.number, 1)
    assert len(team.hosted.comments("pull", pull.number)) == (step == "comment")


@pytest.mark.crash
def test_a_pull_request_merged_before_its_opening_was_heard_of_is_found(stack, team):
    team.add("one")
    stack.gates.restart(WAKEFUL_CRASH_AT="open_pull.after", **team.variables)
    team.activate()
    team.wait(lambda: not stack.gates.running)
    team.hosted.merge(team.hosted.pulls()[0].number, delete_branch=True)
    stack.gates.start(**team.variables)
    assert team.settle() == {"one": "done"}
    assert len(team.hosted.pulls()) == 1


def test_an_expired_token_pauses_the_project_and_a_new_one_goes_on(team):
    team.scripts.hold("one")
    team.add("one", "pass one; work")
    team.add("two")
    team.activate()
    team.until_reached("one")
    team.hosted.revoke()
    team.scripts.release()
    assert team.settle() == {"one": "in_review", "two": "todo"}
    assert "WAKEFUL_FORGE_TOKEN" in team.get()["reason"]
    team.hand_over(team.hosted.new_token())
    assert team.run() == {"one": "approved", "two": "approved"}
    assert len(team.scripts.rounds()) == len(team.hosted.pulls()) == 2
    assert not team.events("task.blocked")


@pytest.mark.parametrize("server", ["gitea"], indirect=True)
def test_a_branch_that_the_forge_refuses_blocks_its_task_alone(team):
    team.hosted.protect("wakeful/task/one")
    team.add("one")
    team.add("two")
    assert team.run() == {"one": "blocked", "two": "approved"}
    assert team.task("one")["blocked"]["origin"] == "infra"
    assert "refused the branch wakeful/task/one" in team.task("one")["blocked"]["reason"]


def test_an_outage_holds_work_where_it_is_and_pauses_the_agent_that_meets_it(stack, team):
    team.hand_over(team.hosted.token, poll="0.5")
    team.scripts.hold("one")
    team.add("one", "pass one; work")
    team.activate(agents=2, max_consecutive_blocked=1)
    team.until_reached("one")
    team.hosted.go_down(503)
    team.add("two")
    team.scripts.release()
    team.wait(lambda: team.events("forge.waiting") and team.events("dev.paused"))
    team.wait(lambda: team.events("pr.gate_changed"))
    assert team.get()["busy"]
    team.hosted.mend()
    stack.sql("UPDATE agents SET paused_until = now() WHERE state = 'paused'")
    assert team.settle() == {"one": "approved", "two": "approved"}
    assert len(team.scripts.rounds()) == len(team.hosted.pulls()) == 2
    assert not team.events("task.blocked")


@imitated
def test_a_rate_limit_is_left_alone_until_its_reset(stack, team):
    team.hand_over(team.hosted.token, poll="0.5")
    team.hosted.limit_rate(1800)
    team.add("one")
    team.activate()
    team.wait(lambda: team.events("forge.waiting") and team.events("pr.gate_changed"))
    team.until_wakes_are_handled()
    query = "SELECT extract(epoch FROM forge_due - now()) FROM projects WHERE id = $1"
    assert stack.sql(query, team.id)[0][0] > 1500
    assert (team.statuses(), team.get()["busy"]) == ({"one": "in_review"}, True)
    team.hosted.mend()
    stack.sql("UPDATE projects SET forge_due = now() WHERE id = $1", team.id)
    assert team.settle() == {"one": "approved"}
    assert len(team.events("forge.back")) == 1


def test_a_forge_that_stays_away_for_six_hours_ends_the_run(stack, team):
    team.hosted.go_down(503)
    team.activate()
    team.wait(lambda: team.events("forge.waiting"))
    backdate = (
        "UPDATE projects SET forge_away_since = now() - interval '6 hours', forge_due = now()"
    )
    stack.sql(f"{backdate} WHERE id = $1", team.id)
    team.wait(lambda: team.get()["status"] == "paused")
    assert "away for more than 6h" in team.get()["reason"]
    assert team.settle() == {}


@imitated
def test_a_lost_answer_opens_no_second_pull_request_and_red_ci_brings_its_log(team):
    team.hand_over(team.hosted.token, poll="0.5")
    team.hosted.lose_answer("POST", "/pulls|/merge_requests")
    team.add("one", 'echo "$R" > one.txt')
    assert team.run() == {"one": "approved"}
    assert team.events("forge.waiting")
    team.hosted.run_ci(team.head("one"), {"test": "failure"}, log="expected 2, got 1")
    team.wait(lambda: len(team.events("pr.pushed")) == 2)
    assert "expected 2, got 1" in team.scripts.prompt("one", 2)
    assert len(team.hosted.pulls()) == 1
