"""An agent claims a task, codes it, passes the gates, lands it and claims the next.

Every step goes through the real outbox, drain and JetStream.
"""

import os
from pathlib import Path

import pytest

from tests.support.audit import audit, worktree_processes
from tests.support.project import Project

CORRECTED = 'work; if [ "$R" = 1 ]; then touch "$K.bad"; else rm -f "$K.bad"; fi'


def test_one_agent_works_through_its_tasks_goes_idle_and_wakes_for_a_new_one(stack, project):
    engine, base = stack.engine.process.pid, project.repository.tip("main")
    project.add_many(2)
    project.run()
    project.add("late")
    project.settle()

    one_task = ["dev.working", "pr.opened", "dev.awaiting_gate", "pr.gate_changed", "task.done"]
    story = [event["type"] for event in project.events("dev.idle", *one_task)]
    assert story == [*one_task, *one_task, "dev.idle", *one_task, "dev.idle"]
    assert project.repository.landed() == ["t0", "t1", "late"]
    assert len(project.events("project.activated")) == 1
    assert stack.engine.process.pid == engine
    assert project.repository.tip("main") == base
    assert project.repository.git("status", "--porcelain") == ""
    audit(project)


def test_tasks_are_claimed_by_priority_then_position(project):
    project.add("low", priority="low")
    project.add_many(2)
    project.add("urgent", priority="high")
    project.run()
    assert project.repository.landed() == ["urgent", "t0", "t1", "low"]


def test_a_task_waits_for_its_dependencies_and_starts_from_their_work(project):
    project.scripts.hold("left")
    project.add("left", "pass left; work")
    project.add("right", module="other")
    project.add(
        "both", "cat left.txt right.txt > both.txt", after=["left", "right"], module="third"
    )
    project.activate()
    project.until("right", "done")
    project.until_wakes_are_handled()
    assert (project.task("both")["status"], project.task("both")["waiting_on"]) == (
        "todo",
        ["left"],
    )

    project.scripts.release()
    project.settle()
    assert project.repository.git("show", "wakeful/integration:both.txt") == "left\nright"
    assert "Do left (left.txt)" in project.scripts.prompt("both", 1)


def test_eight_agents_on_a_new_project_share_no_task_and_make_one_mirror(stack, project, tmp_path):
    spy = tmp_path / "bin" / "git"
    spy.parent.mkdir()
    note = f'case "$*" in *" clone "*) echo >> {tmp_path}/clones; sleep 0.5;; esac'
    spy.write_text(f'#!/bin/sh\n{note}\nPATH="{os.environ["PATH"]}" exec git "$@"\n')
    spy.chmod(0o755)
    path = f"{spy.parent}:{os.environ['PATH']}"
    stack.engine.restart(PATH=path, WAKEFUL_MAX_ROUNDS="4")
    stack.replica("engine", host="one").start(PATH=path, WAKEFUL_MAX_ROUNDS="4")
    project.scripts.write("default", "pass coders; work")
    project.scripts.hold("coders")
    keys = project.add_many(12)

    project.activate(agents=8)
    project.wait(lambda: len(project.scripts.rounds()) == 8)
    assert sorted(agent["task"] for agent in project.get("agents")) == keys[:8]
    assert (tmp_path / "clones").read_text() == "\n"

    project.scripts.release()
    assert set(project.settle().values()) == {"done"}
    assert sorted(key for key, *_ in project.scripts.rounds()) == sorted(keys)
    audit(project)


def test_a_draft_story_is_claimed_once_it_is_promoted(project):
    project.post("stories", title="Later", description="Mind the cache.")
    project.add("drafted", story="later")
    assert project.run() == {"drafted": "todo"}
    project.post("stories/later/promote")
    assert project.settle() == {"drafted": "done"}
    assert "Mind the cache." in project.scripts.prompt("drafted", 1)


def test_a_task_in_a_new_module_gets_that_module_an_agent(project):
    project.run()
    project.add("search", module="Suche.*é")
    assert project.settle() == {"search": "done"}
    assert [agent for _, _, agent, _ in project.scripts.rounds()] == ["dev-Suche.*é"]


def test_awaiting_gate_is_a_lock_whatever_wakes_arrive(project):
    project.scripts.hold("tests")
    project.add("first")
    project.activate()
    project.until_reached("tests")
    project.add("second")
    project.activate()
    project.until_wakes_are_handled()
    assert (project.agent()["state"], project.agent()["task"]) == ("awaiting_gate", "first")
    assert project.task("second")["status"] == "todo"
    assert list(Path(project.task("first")["history"][0]["worktree"]).iterdir())
    project.scripts.release()
    assert set(project.settle().values()) == {"done"}


def test_changes_requested_go_back_to_the_same_agent_and_worktree_with_the_findings(project):
    project.add("fix", CORRECTED)
    assert project.run(agents=2) == {"fix": "done"}
    first, second = project.scripts.rounds()
    assert first[2:] == second[2:]
    assert "fix.bad exists" in project.scripts.prompt("fix", 2)
    assert "fix.bad exists" not in project.scripts.prompt("fix", 1)
    assert (project.task("fix")["rounds"], project.task("fix")["corrections"]) == (2, 1)
    assert project.repository.files() == {"fix.txt"}
    audit(project)


def test_the_rejection_after_the_last_correction_blocks(project):
    project.add("hopeless", "touch a.bad")
    project.add("next")
    assert project.run(max_gate_corrections=2) == {"hopeless": "blocked", "next": "done"}
    task = project.task("hopeless")
    assert (task["rounds"], task["corrections"], task["blocked"]["origin"]) == (3, 2, "code")
    assert "a.bad exists" in task["blocked"]["reason"]
    audit(project)


def test_an_empty_change_never_passes(project):
    project.add("talk", "echo 'Done! All tests pass.'")
    assert project.run(max_gate_corrections=0) == {"talk": "blocked"}
    assert project.repository.tip() is None


def test_activating_an_active_project_is_harmless(project):
    project.add("one")
    project.run()
    project.run()
    assert len(project.get("agents")) == len(project.events("dev.started")) == 1
    assert len(project.scripts.rounds()) == 1


def test_noop_runs_once_per_activation_and_leaves_the_backlog_as_it_was(project):
    project.add_many(2)
    before = project.get("tasks")
    for activations in (1, 2):
        project.run(coder="noop")
        project.until_wakes_are_handled()
        assert len(project.events("dev.working")) == activations
    assert project.get("tasks") == before
    assert project.events("pr.opened") == []
    assert project.repository.tip() is None


def test_unblocking_goes_on_from_the_saved_work_with_the_note(project):
    project.add("stuck", '[ "$R" -le 2 ] && touch "$R.bad" "$R.kept" || rm *.bad')
    project.run(max_gate_corrections=1)
    assert project.post("tasks/stuck/unblock", note="Remove the bad ones.")["corrections"] == 0
    assert project.settle() == {"stuck": "done"}
    assert "Remove the bad ones." in project.scripts.prompt("stuck", 3)
    assert project.repository.files() == {"1.kept", "2.kept"}


def test_unblocking_fresh_drops_the_saved_work(project):
    project.add("stuck", 'touch "$R.txt"; [ "$R" = 2 ]')
    project.run()
    project.post("tasks/stuck/unblock", fresh=True)
    project.settle()
    assert project.repository.files() == {"2.txt"}


@pytest.mark.extended
def test_unblocking_before_the_holder_has_seen_the_block_still_counts_it(stack, project):
    project.scripts.hold("tests")
    project.add("stuck", CORRECTED)
    project.activate(max_gate_corrections=0, max_consecutive_blocked=1)
    project.until_reached("tests")
    stack.engine.stop()
    project.scripts.release()
    project.until("stuck", "blocked")
    project.post("tasks/stuck/unblock")
    project.post("modules/main/parallelize")
    stack.engine.start()
    assert project.settle() == {"stuck": "done"}
    assert project.agent()["state"] == "idle_tripped"
    audit(project)


def test_cancelling_a_working_task_kills_its_coder_and_saves_the_work(project):
    project.scripts.hold("slow")
    project.add("slow", "work; setsid sleep 600 & pass slow")
    project.add("dependent", after=["slow"])
    project.add("other")
    project.activate()
    project.until_reached("slow")
    assert worktree_processes(project)
    project.post("tasks/slow/cancel")
    assert project.settle() == {"slow": "cancelled", "dependent": "todo", "other": "done"}
    assert "+slow" in project.diff("slow")
    assert project.task("dependent")["waiting_on"] == ["slow"]
    assert "already done" in project.refuses("tasks/other/cancel")
    audit(project)

    project.scripts.write("slow", "test -e slow.txt")
    project.post("tasks/slow/reopen")
    assert set(project.settle().values()) == {"done"}


def test_cancelling_a_task_in_review_stops_its_tests_and_lands_nothing(project):
    project.scripts.hold("tests")
    project.add("doomed")
    project.activate()
    project.until_reached("tests")
    project.post("tasks/doomed/cancel")
    assert project.settle() == {"doomed": "cancelled"}
    audit(project)


def test_a_paused_project_finishes_its_task_and_claims_no_other(project):
    project.scripts.hold("tests")
    project.add_many(2)
    project.activate()
    project.until_reached("tests")
    project.post("pause")
    project.scripts.release()
    assert project.settle() == {"t0": "done", "t1": "todo"}


def test_task_text_and_odd_output_stay_text(stack, tmp_path):
    project = Project(stack, tmp_path, branch="trunk")
    title = "-n $(touch pwned) `touch pwned`; '\" \\ ü"
    script = r'''printf %s "$WAKEFUL_TASK_TITLE" > title; printf 'a\0b\377\n'
        touch "$(printf 'x\377')"'''
    project.add("odd", script, title=title)
    assert project.run(base="trunk") == {"odd": "done"}
    assert project.repository.git("show", "wakeful/integration:title") == title
    assert project.repository.git("log", "-1", "--format=%s", "wakeful/integration") == title
    assert "pwned" not in project.repository.files()
    assert project.get("tasks/odd/logs")[0]["text"].startswith("a\ufffdb\ufffd\n")
