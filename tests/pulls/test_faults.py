"""Crashes, outages and an expired token lose no work, repeat nothing, and trip no breaker."""

import signal
from typing import get_args

import pytest

from tests.support.tiers import extended
from wakeful.foundation.failpoints import ForgeFailpoint

FORGE = "github"
on_fake_forges = pytest.mark.parametrize("server", ["github", *extended("gitlab")], indirect=True)


@pytest.mark.parametrize("side", ["after", *extended("before")])
@pytest.mark.parametrize(
    ("step", "server"),
    [(step, "gitea" if step == "open_pull" else "github") for step in get_args(ForgeFailpoint)],
    indirect=["server"],
)
@pytest.mark.crash
@pytest.mark.sampled
def test_a_crash_around_a_write_to_the_forge_leaves_exactly_one(stack, project, step, side):
    project.add("one")
    stack.gates.restart(WAKEFUL_CRASH_AT=f"{step}.{side}", **project.variables)
    project.activate(max_gate_corrections=0)
    if step == "comment":
        project.settle()
        project.hosted.request_changes(project.number("one"), "No.")
        project.post("sync")
    project.wait(lambda: not stack.gates.running)
    assert stack.gates.process.returncode == -signal.SIGKILL
    stack.gates.start(**project.variables)
    assert project.settle() == {"one": "blocked" if step == "comment" else "approved"}
    (pull,) = project.hosted.pulls()
    assert (project.number("one"), project.task("one")["rounds"]) == (pull.number, 1)
    assert len(project.hosted.comments("pull", pull.number)) == (step == "comment")


@pytest.mark.crash
@pytest.mark.extended
def test_a_pull_request_merged_before_its_opening_was_recorded_is_found(stack, project):
    project.add("one")
    stack.gates.restart(WAKEFUL_CRASH_AT="open_pull.after", **project.variables)
    project.activate()
    project.wait(lambda: not stack.gates.running)
    project.hosted.merge(project.hosted.pulls()[0].number, delete_branch=True)
    stack.gates.start(**project.variables)
    assert project.settle() == {"one": "done"}
    assert len(project.hosted.pulls()) == 1


@pytest.mark.extended
def test_an_expired_token_pauses_the_project_and_a_new_one_goes_on(project):
    project.scripts.hold("one")
    project.add("one", "pass one; work")
    project.add("two")
    project.activate()
    project.until_reached("one")
    project.hosted.revoke()
    project.scripts.release()
    assert project.settle() == {"one": "in_review", "two": "todo"}
    assert "WAKEFUL_FORGE_TOKEN" in project.get()["reason"]
    project.set_forge_token(project.hosted.new_token())
    assert project.run() == {"one": "approved", "two": "approved"}
    assert len(project.scripts.rounds()) == len(project.hosted.pulls()) == 2
    assert not project.events("task.blocked")


@pytest.mark.parametrize("server", ["gitea"], indirect=True)
@pytest.mark.extended
def test_a_branch_that_the_forge_refuses_blocks_its_task_alone(project):
    project.hosted.protect("wakeful/task/one")
    project.add("one")
    project.add("two")
    assert project.run() == {"one": "blocked", "two": "approved"}
    assert project.task("one")["blocked"]["origin"] == "infra"
    assert "refused the branch wakeful/task/one" in project.task("one")["blocked"]["reason"]


@pytest.mark.extended
def test_an_outage_holds_work_where_it_is_and_pauses_the_agent_that_meets_it(stack, project):
    project.set_forge_token(project.hosted.token, poll="0.5")
    project.scripts.hold("one")
    project.add("one", "pass one; work")
    project.activate(agents=2, max_consecutive_blocked=1)
    project.until_reached("one")
    project.hosted.go_down(503)
    project.add("two")
    project.scripts.release()
    project.wait(lambda: project.events("forge.waiting") and project.events("dev.paused"))
    project.wait(lambda: project.events("pr.gate_changed"))
    assert project.get()["busy"]
    project.hosted.recover()
    stack.sql("UPDATE agents SET paused_until = now() WHERE state = 'paused'")
    assert project.settle() == {"one": "approved", "two": "approved"}
    assert len(project.scripts.rounds()) == len(project.hosted.pulls()) == 2
    assert not project.events("task.blocked")


@on_fake_forges
@pytest.mark.extended
def test_a_rate_limit_is_left_alone_until_its_reset(stack, project):
    project.set_forge_token(project.hosted.token, poll="0.5")
    project.hosted.limit_rate(1800)
    project.add("one")
    project.activate()
    project.wait(lambda: project.events("forge.waiting") and project.events("pr.gate_changed"))
    project.until_wakes_are_handled()
    query = "SELECT extract(epoch FROM forge_due - now()) FROM projects WHERE id = $1"
    assert stack.sql(query, project.id)[0][0] > 1500
    assert (project.statuses(), project.get()["busy"]) == ({"one": "in_review"}, True)
    project.hosted.recover()
    stack.sql("UPDATE projects SET forge_due = now() WHERE id = $1", project.id)
    assert project.settle() == {"one": "approved"}
    assert len(project.events("forge.back")) == 1


def test_a_forge_that_stays_down_for_six_hours_ends_the_run(stack, project):
    project.hosted.go_down(503)
    project.activate()
    project.wait(lambda: project.events("forge.waiting"))
    backdate = (
        "UPDATE projects SET forge_away_since = now() - interval '6 hours', forge_due = now()"
    )
    stack.sql(f"{backdate} WHERE id = $1", project.id)
    project.wait(lambda: project.get()["status"] == "paused")
    assert "unavailable for more than 6h" in project.get()["reason"]
    assert project.settle() == {}


@on_fake_forges
@pytest.mark.extended
def test_a_lost_answer_opens_no_second_pull_request_and_red_ci_brings_its_log(project):
    project.set_forge_token(project.hosted.token, poll="0.5")
    project.hosted.lose_answer("POST", "/pulls|/merge_requests")
    project.add("one", 'echo "$R" > one.txt')
    assert project.run() == {"one": "approved"}
    assert project.events("forge.waiting")
    project.hosted.run_ci(project.head("one"), {"test": "failure"}, log="expected 2, got 1")
    project.wait(lambda: len(project.events("pr.pushed")) == 2)
    assert "expected 2, got 1" in project.scripts.prompt("one", 2)
    assert len(project.hosted.pulls()) == 1
