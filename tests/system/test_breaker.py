"""Blocked tasks trip an agent's breaker, and a provider's outage pauses the agent."""

import re

import pytest

from tests.support.audit import audit

GIVES_UP = "echo I cannot; exit 1"


def trip(project, **settings):
    project.add("coder", GIVES_UP)
    project.add("gate", "touch a.bad")
    project.add("waiting")
    statuses = project.run(max_consecutive_blocked=2, max_gate_corrections=0, **settings)
    assert statuses == {"coder": "blocked", "gate": "blocked", "waiting": "todo"}
    assert (project.agent()["state"], project.agent()["consecutive_blocked"]) == ("idle_tripped", 2)


def test_only_a_rearm_ends_a_trip(stack, project):
    trip(project)
    assert "I cannot" in project.task("coder")["blocked"]["reason"]
    project.add("new")
    project.activate()
    project.set(max_consecutive_blocked=10)
    stack.engine.restart(WAKEFUL_SWEEP_SECONDS="0.1")
    project.until_wakes_are_handled()
    assert project.agent()["state"] == "idle_tripped"
    assert len(project.scripts.rounds()) == 2

    project.post("agents/dev-main/rearm")
    assert project.settle()["new"] == "done"
    types = [event["type"] for event in project.events("dev.rearmed", "dev.working", "dev.idle")]
    assert types[types.index("dev.rearmed") + 1] == "dev.working"
    assert [event["actor"] for event in project.events("dev.rearmed")] == ["user"]
    assert "not tripped" in project.refuses("agents/dev-main/rearm")
    audit(project)


def test_passing_the_gates_resets_the_count(project):
    for key, script in (("a", GIVES_UP), ("b", "work"), ("c", GIVES_UP), ("d", "work")):
        project.add(key, script)
    assert project.run(max_consecutive_blocked=2)["d"] == "done"
    audit(project)


def test_a_changed_limit_holds_from_the_next_outcome(project):
    project.scripts.write("default", GIVES_UP)
    project.add("first")
    project.run()
    project.set(max_consecutive_blocked=1)
    project.settle()
    assert project.agent()["state"] == "idle"
    project.add("second")
    project.settle()
    assert project.agent()["state"] == "idle_tripped"


def test_a_question_blocks_without_counting_and_its_answer_reaches_the_coder(project):
    project.add("ask", """[ "$R" = 2 ] || { work; result '{"question": "Which port?"}'; }""")
    project.run(max_consecutive_blocked=1)
    assert project.task("ask")["question"] == "Which port?"
    timeline = project.stack.http.get(f"{project.stack.api.url}/projects/{project.name}/timeline")
    assert re.findall(r'id="attempt-.*?" class="is-(\w+)"', timeline.text) == ["question"]
    assert (project.agent()["state"], project.agent()["consecutive_blocked"]) == ("idle", 0)
    project.post("tasks/ask/unblock", note="8080")
    assert project.settle() == {"ask": "done"}
    assert "Which port?\nThe answer: 8080" in project.scripts.prompt("ask", 2)


def test_an_outage_pauses_the_agent_until_its_reset_and_keeps_the_work(project):
    project.add(
        "quota", """[ "$R" = 2 ] || { work; result '{"retry_after_seconds": 3600}'; exit 75; }"""
    )
    project.activate(max_consecutive_blocked=1)
    project.wait(lambda: project.agent()["state"] == "paused")
    project.activate()
    project.until_wakes_are_handled()
    assert (project.agent()["state"], project.task("quota")["status"]) == ("paused", "todo")
    assert project.get()["busy"]

    project.let_pass("1 hour")
    assert project.settle() == {"quota": "done"}
    assert project.repository.files() == {"quota.txt"}


def test_six_hours_of_outage_trip_the_agent(stack, project):
    project.add("quota", "echo Over quota; exit 75")
    project.activate()
    project.wait(lambda: project.agent()["state"] == "paused")
    stack.sql("UPDATE outages SET since = since - interval '6h' WHERE project = $1", project.id)
    project.let_pass("30 seconds")
    assert project.settle() == {"quota": "todo"}
    assert project.agent()["state"] == "idle_tripped"
    assert "Over quota" in project.agent()["reason"]


def test_time_in_which_nothing_ran_does_not_count_as_outage(project):
    project.add("quota", '[ "$R" = 1 ] || result \'{"retry_after_seconds": 3600}\'; exit 75')
    project.activate()
    project.wait(lambda: project.agent()["state"] == "paused")
    project.let_pass("20 hours")
    project.wait(lambda: len(project.events("dev.paused", "dev.idle_tripped")) == 2)
    assert project.agent()["state"] == "paused"


def test_choosing_another_coder_ends_a_pause(project):
    project.add("quota", """result '{"retry_after_seconds": 18000}'; exit 75""")
    project.activate()
    project.wait(lambda: project.agent()["state"] == "paused")
    assert project.run(coder_command="touch other") == {"quota": "done"}


def test_a_missing_coder_trips_the_agent_at_once(project):
    project.add_many(2)
    assert project.run(coder_command="no-such-coder --go") == {"t0": "todo", "t1": "todo"}
    assert "no-such-coder" in project.agent()["reason"]
    assert project.agent()["consecutive_blocked"] == 0


@pytest.mark.extended
def test_a_gates_own_fault_uses_no_correction_and_three_pause_the_project(project):
    project.add_many(3)
    project.activate(agents=3, scanner="no-such-scanner", max_consecutive_blocked=1)
    assert set(project.settle().values()) == {"blocked"}
    for task in project.get("tasks"):
        assert (task["blocked"]["origin"], task["corrections"]) == ("infra", 0)
    assert {agent["state"] for agent in project.get("agents")} == {"idle"}
    assert "gate's fault" in project.get()["reason"]
    assert project.repository.tip() is None


def test_an_unexpected_error_in_a_round_blocks_and_counts(project):
    project.add("vanish", 'rm -rf "$PWD"')
    assert project.run(max_consecutive_blocked=1) == {"vanish": "blocked"}
    assert len(project.events("dev.error")) == 1
    assert project.agent()["state"] == "idle_tripped"
