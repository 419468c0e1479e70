"""A reviewer spends from its task's budget. Only a budget that is set limits a subscription."""

import json
import os
import shlex

import pytest

from tests.coders.harness import printing
from tests.coders.test_acp import _ANSWER, OPENING, answer, told

POINT = {"point": "Works", "met": True, "why": "Read it."}
REVIEW = json.dumps({"points": [POINT], "verdict": "approve", "summary": "Read."})
APPROVES = f'echo {shlex.quote(REVIEW)} > "$WAKEFUL_REVIEW_FILE"\n'


def by_role(coder, reviewer):
    return f'if [ -z "$WAKEFUL_REVIEW_FILE" ]; then\n{coder}\nelse\n{reviewer}\nfi\n'


def install(folder, name, script):
    program = folder / "bin" / name
    program.parent.mkdir(exist_ok=True)
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    return str(program)


def subscribe(stack, folder, script):
    """Install a fake `claude` with a subscription, and return the file that logs its arguments."""
    calls = folder / "calls"
    install(folder, "claude", f'cat > /dev/null; echo "$*" >> {calls}\n{script}')
    login = {"HOME": str(folder), "ANTHROPIC_API_KEY": "", "CLAUDE_CODE_OAUTH_TOKEN": "made-up"}
    for service in (stack.engine, stack.gates):
        service.restart(PATH=f"{folder / 'bin'}:{os.environ['PATH']}", **login)
    return calls


@pytest.mark.parametrize("spender", ["coder", "reviewer"])
def test_an_agent_that_reports_a_cost_past_the_budget_is_stopped(project, tmp_path, spender):
    used = {"used": 1, "size": 9, "cost": {"amount": 2, "currency": "USD"}}
    spends = told("session/update", update={"sessionUpdate": "usage_update", **used}) + "sleep 600"
    turn = by_role(spends, APPROVES) if spender == "coder" else by_role("touch new", spends)
    end = answer("reply", result={"stopReason": "end_turn"})
    agent = install(tmp_path, "agent", f"{_ANSWER}{OPENING}read -r line\n{turn}{end}cat >/dev/null")
    project.add("one")

    assert project.run(acp_command=agent, review="coder", task_budget=1) == {"one": "blocked"}
    assert "budget is used up" in project.task("one")["blocked"]["reason"]
    assert project.task("one")["cost_micros"] == 2_000_000


@pytest.mark.extended
def test_the_default_budgets_hold_a_paid_reviewer_beside_a_prepaid_coder(stack, project, tmp_path):
    calls = subscribe(
        stack,
        tmp_path,
        "touch new\n" + printing({"type": "result", "subtype": "success", "total_cost_usd": 20}),
    )
    step = printing({"type": "step_finish", "part": {"id": "1", "tokens": {}, "cost": 6}})
    install(tmp_path, "opencode", f"cat > /dev/null\n{step}sleep 600")
    project.add("one")

    assert project.run(coder="claude", review="opencode") == {"one": "blocked"}
    assert project.task("one")["cost_micros"] == 26_000_000
    assert "--max-budget-usd" not in calls.read_text()


@pytest.mark.extended
def test_prepaid_costs_count_only_towards_a_given_daily_budget(stack, project, tmp_path):
    result = printing({"type": "result", "subtype": "success", "total_cost_usd": 60})
    calls = subscribe(stack, tmp_path, f'touch "$WAKEFUL_TASK_KEY"\n{result}')
    step = printing({"type": "step_finish", "part": {"id": "1", "tokens": {}, "cost": 1}})
    install(tmp_path, "opencode", f"cat > /dev/null\n{APPROVES}{step}")
    project.add("one")
    project.run(coder="claude")

    project.set(review="opencode", task_budget="unlimited")
    project.add("two")
    assert project.settle()["two"] == "done"
    assert "--max-budget-usd" not in calls.read_text()

    project.set(daily_budget=121)
    project.add("three")
    assert (project.settle()["three"], project.agent()["held_back"]) == ("todo", "budget")


@pytest.mark.extended
def test_a_given_daily_budget_holds_a_prepaid_reviewer(stack, project, tmp_path):
    calls = subscribe(stack, tmp_path, by_role("touch new", APPROVES))
    project.add("one")

    assert project.run(coder="claude", review="coder", daily_budget=1) == {"one": "done"}
    assert calls.read_text().count("--max-budget-usd=1.0") == 2


@pytest.mark.extended
def test_a_reviewers_outage_is_waited_out_and_holds_no_review_slot(stack, project):
    stack.gates.restart(WAKEFUL_MAX_REVIEWS="1")
    down = """[ -e "$C/back" ] || { result '{"retry_after_seconds": 3600}'; exit 75; }"""
    project.scripts.write("default", by_role("work", f"{down}\n{APPROVES}"))
    project.add_many(3)
    project.activate(review="coder", agents=3)
    project.wait(lambda: len(project.events("review.waiting")) == 3)
    assert (project.get()["busy"], project.get()["status"]) == (True, "active")

    (project.scripts.folder / "back").touch()
    stack.sql("UPDATE tasks SET review_due = now() WHERE project = $1 AND key = 't0'", project.id)
    assert project.until("t0", "done")["rounds"] == 1
    assert project.task("t1")["status"] == "in_review"
    project.set(review="off")
    assert set(project.settle().values()) == {"done"}


@pytest.mark.extended
def test_a_review_that_is_stopped_leaves_the_next_only_the_rest(stack, project):
    reviewer = f"""echo "$WAKEFUL_BUDGET_MICROS" >> "$C/budgets"
        result '{{"cost_micros": 400000}}'; pass review; {APPROVES}"""
    project.scripts.hold("review")
    project.add("one", by_role("work", reviewer))
    project.activate(review="coder", task_budget=1)
    project.until_reached("review")
    stack.gates.restart()
    project.scripts.release()

    assert project.until("one", "done")["cost_micros"] == 800_000
    assert (project.scripts.folder / "budgets").read_text().split() == ["1000000", "600000"]
