"""Limits on money, time, output and the number of agents are kept."""

import pytest

from tests.support.audit import audit
from wakeful_drain.routing import MAX_RECIPIENTS

COSTS = """work; result '{"cost_micros": %d}'"""


def limits(agent):
    return (
        agent["max_consecutive_blocked"],
        agent["max_gate_corrections"],
        agent["task_budget_micros"],
    )


def test_limits_are_stored_at_activation_and_a_parallel_agent_inherits_them(stack, project):
    project.add("one")
    assert "no agent" in project.refuses("modules/main/parallelize")
    project.set(max_gate_corrections=1)
    project.run(max_consecutive_blocked=7, max_gate_corrections=5, task_budget_micros=123)
    project.set(round_timeout="1h")
    stack.engine.restart()
    second = project.post("modules/main/parallelize")
    assert second["name"] == "dev-main-2"
    assert limits(second) == limits(project.agent()) == (7, 5, 123)


def test_an_agent_removed_by_a_lower_setting_stays_removed(stack, project):
    project.run(agents=3)
    project.run(agents=1)
    project.wait(lambda: len(project.get("agents")) == 1)
    stack.engine.restart()
    project.add_many(2)
    project.settle()
    assert [agent["name"] for agent in project.get("agents")] == ["dev-main"]


def test_eight_agents_do_not_pass_the_daily_budget(stack, project):
    project.scripts.write("default", "pass coders; " + COSTS % 1_000_000)
    project.scripts.hold("coders")
    project.add_many(10)
    project.activate(agents=8, task_budget=1, daily_budget=3.5)
    project.wait(lambda: sum(a["held_back"] == "reserved" for a in project.get("agents")) == 5)
    project.scripts.release()
    assert list(project.settle().values()).count("done") == 3
    assert project.get()["day_cost_micros"] == 3_000_000
    assert project.events("budget.reached")

    stack.sql("UPDATE costs SET at = at - interval '24 hours' WHERE project = $1", project.id)
    assert list(project.run().values()).count("done") == 6
    audit(project)


def test_the_day_is_the_last_24_hours_to_the_second(stack, project):
    project.add("dear", COSTS % 2_000_000)
    project.run(task_budget=1, daily_budget=2)
    project.add("next")
    age = "UPDATE costs SET at = now() - $2::text::interval WHERE project = $1"
    for ago in ("1 minute", "23 hours", "23 hours 58 minutes"):
        stack.sql(age, project.id, ago)
        assert project.run()["next"] == "todo"
    stack.sql(age, project.id, "24 hours 1 second")
    assert project.run()["next"] == "done"


def test_tasks_reach_the_last_agents_of_a_module_too_large_to_wake_each(stack, project):
    project.run(agents=MAX_RECIPIENTS + 40)
    stack.sql(
        """UPDATE agents SET state = 'idle_tripped', looking = NULL, reason = 'x'
           WHERE project = $1 AND ordinal <= $2""",
        *(project.id, MAX_RECIPIENTS + 37),
    )
    project.until_wakes_are_handled()
    project.scripts.write("default", "pass coders; work")
    project.scripts.hold("coders")
    tasks = [{"key": key, "title": key} for key in "abcd"]
    project.post("import", backlog={"source": "TODO.md", "tasks": tasks})
    project.wait(lambda: len(project.scripts.rounds()) == 3)
    project.scripts.release()
    assert set(project.settle().values()) == {"done"}


def test_what_a_task_does_not_spend_is_freed_for_the_next(project):
    project.scripts.write("default", COSTS % 10_000)
    project.add_many(4)
    assert set(project.run(agents=4, task_budget=1, daily_budget=1.5).values()) == {"done"}


def test_a_tasks_budget_covers_all_its_rounds(project):
    project.add("dear", COSTS % 600_000 + '; [ "$R" = 3 ] && rm *.bad || touch a.bad')
    assert project.run(task_budget=1) == {"dear": "blocked"}
    task = project.task("dear")
    assert (task["blocked"]["origin"], task["cost_micros"]) == ("policy", 1_200_000)
    assert len(project.scripts.rounds()) == 2

    project.scripts.write("dear", "rm *.bad")
    assert "--budget DOLLARS" in project.refuses("tasks/dear/unblock")
    assert "--budget DOLLARS" in project.refuses("tasks/dear/unblock", fresh=True, budget_micros=0)
    assert "has cost $1.20" in project.refuses("tasks/dear/unblock", budget_micros=1_200_000)
    project.post("tasks/dear/unblock", budget_micros=2_000_000)
    assert project.settle() == {"dear": "done"}


def test_zero_means_zero(project):
    project.add("free")
    assert project.run(daily_budget=0) == {"free": "todo"}
    assert project.run(daily_budget=10, task_budget=0) == {"free": "blocked"}
    assert project.scripts.rounds() == []


def test_an_unreported_cost_is_unknown_and_not_zero(project):
    project.add("silent")
    project.run()
    assert (project.task("silent")["cost_micros"], project.get()["cost_micros"]) == (None, None)


def test_until_stops_claims(project):
    project.add("late")
    assert project.run(until="2001-01-01T00:00") == {"late": "todo"}
    assert project.agent()["held_back"] == "until"
    assert project.run() == {"late": "done"}


def test_a_round_that_runs_out_of_time_is_killed_with_its_descendants(project):
    project.add("hang", "work; trap '' TERM; setsid sleep 600 & sleep 600")
    assert project.run(round_timeout="3s") == {"hang": "blocked"}
    assert "ran out of time" in project.task("hang")["blocked"]["reason"]
    assert "+hang" in project.diff("hang")
    audit(project)


@pytest.mark.extended
def test_the_middle_of_too_much_output_is_cut(project):
    project.add("loud", "work; echo FIRST; yes 0123456789 | head -c 30000000; echo LAST")
    assert project.run() == {"loud": "done"}
    output = "".join(chunk["text"] for chunk in project.get("tasks/loud/logs"))
    assert output.startswith("FIRST\n") and "LAST\n" in output[-5000:]
    assert "bytes are cut here" in output
    assert 9_900_000 < len(output) < 10_005_000


def test_a_change_past_the_limit_is_refused(project):
    project.add("huge", "truncate -s 51M huge.bin")
    assert project.run() == {"huge": "blocked"}
    assert "huge.bin" in project.task("huge")["blocked"]["reason"]


def test_agents_are_suggested_from_the_width_of_the_graph(project):
    project.run(daily_budget=0)
    project.add("c0")
    for number in range(1, 6):
        project.add(f"c{number}", after=[f"c{number - 1}"])
    assert project.get("report")["suggestions"] == []
    project.add_many(3, after=["c5"])
    assert project.get("report")["suggestions"] == [{"module": "main", "agents": 1, "width": 3}]


def test_pausing_and_activating_keeps_the_limits_and_only_a_new_run_drops_them(project):
    project.set(daily_budget=50)
    first = project.activate(daily_budget=2, until="8h")["settings"]
    project.post("pause")
    assert project.activate()["settings"] == first
    assert project.activate(agents=2)["settings"] == first | {"agents": 2}
    anew = project.post("activate?afresh=true")["settings"]
    assert (anew["daily_budget_micros"], anew["until"]) == (50_000_000, None)


def test_the_day_running_out_between_rounds_returns_the_task_with_its_work(project):
    project.add("dear", COSTS % 1_000_000 + "; touch a.bad")
    assert project.run(task_budget="unlimited", daily_budget=1) == {"dear": "todo"}
    assert (project.agent()["held_back"], project.agent()["consecutive_blocked"]) == ("budget", 0)
    assert len(project.scripts.rounds()) == 1
    assert "+dear" in project.diff("dear")


def test_the_day_running_out_before_the_review_blocks_nothing(project):
    project.add("dear", COSTS % 1_000_000)
    assert project.run(task_budget=5, daily_budget=1, review="coder") == {"dear": "todo"}
    assert (project.agent()["held_back"], project.agent()["consecutive_blocked"]) == ("budget", 0)
