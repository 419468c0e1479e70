"""Crashes and an expired token lose no work, open no second pull request, and count for nothing."""

import signal
from typing import get_args

import pytest

from wakeful.faults import ForgeStep


@pytest.mark.parametrize("side", ["before", "after"])
@pytest.mark.parametrize("step", get_args(ForgeStep))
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


def test_a_branch_that_the_forge_refuses_blocks_its_task_alone(team):
    team.hosted.protect("wakeful/task/one")
    team.add("one")
    team.add("two")
    assert team.run() == {"one": "blocked", "two": "approved"}
    assert team.task("one")["blocked"]["origin"] == "infra"
    assert "refused the branch wakeful/task/one" in team.task("one")["blocked"]["reason"]
