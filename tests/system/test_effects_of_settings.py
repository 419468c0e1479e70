"""Each setting and variable has the effect on a task that the manual promises."""

import json
import os
import shlex
import sys

import asyncpg
import pytest

from tests.support.tiers import extended
from wakeful.foundation.locks import try_lock


@pytest.mark.extended
def test_an_engine_is_ready_before_its_rounds_end_and_runs_no_more_than_it_may(stack, project):
    stack.engine.stop()
    project.scripts.write("default", "pass coders; work")
    project.scripts.hold("coders")
    project.add_many(2)
    project.activate(agents=2)

    stack.engine.start(WAKEFUL_MAX_ROUNDS="1", WAKEFUL_LEASE_SECONDS="1000")

    project.until_reached("coders")
    assert sorted(project.statuses().values()) == ["in_progress", "todo"]
    long = "SELECT FROM leases WHERE project = $1 AND expires_at > now() + interval '100 seconds'"
    assert len(stack.sql(long, project.id)) == 1
    project.scripts.release()
    assert set(project.settle().values()) == {"done"}
    one, two = sorted(
        (project.task(key)["history"][0] for key in ("t0", "t1")), key=lambda r: r["started_at"]
    )
    assert one["ended_at"] <= two["started_at"]


def test_every_end_of_a_round_frees_the_money_that_it_reserved(project):
    """The day covers one task at a time, so a reservation left standing would stop the rest."""
    project.scripts.hold("cancelled")
    project.add("cancelled", "pass cancelled")
    project.add("gives-up", "exit 1")
    project.add("asks", """result '{"question": "Why?"}'""")
    project.add("rejected", "touch a.bad")
    project.add("last", "echo $WAKEFUL_BUDGET_MICROS > had")
    project.activate(agents=2, task_budget=1, daily_budget=1, max_gate_corrections=0)
    project.until_reached("cancelled")
    project.post("tasks/cancelled/cancel")

    assert project.settle()["last"] == "done"
    assert project.repository.git("show", "wakeful/integration:had") == "1000000"


def test_the_reviewer_sees_only_a_commit_that_has_passed_qa_and_secops(project):
    def write_review(met):
        point = {"point": "Works", "met": met, "why": "Read it."}
        review = {"points": [point], "verdict": "approve" if met else "reject", "summary": "Read."}
        return f"echo {shlex.quote(json.dumps(review))} > $WAKEFUL_REVIEW_FILE"

    reviews = f"if grep -q 3 one.txt; then {write_review(True)}; else {write_review(False)}; fi"
    codes = "echo $WAKEFUL_ROUND > one.txt; [ $WAKEFUL_ROUND = 1 ] && touch a.bad || rm -f a.bad"
    project.add("one")
    command = f'if [ -n "$WAKEFUL_REVIEW_FILE" ]; then {reviews}; else {codes}; fi'
    assert project.run(review="coder", coder_command=command) == {"one": "done"}

    task = project.task("one")
    assert [[(r["gate"], r["passed"]) for r in v["results"]] for v in task["verdicts"]] == [
        [("qa", False), ("secops", True)],
        [("qa", True), ("secops", True), ("review", False)],
        [("qa", True), ("secops", True), ("review", True)],
    ]
    assert [v["commit"] for v in task["verdicts"]] == [r["commit"] for r in task["history"]]


def test_a_gates_fault_that_passes_is_retried_and_blocks_nothing(project, tmp_path):
    once = shlex.quote(str(tmp_path / "crashed"))
    sarif = shlex.quote(json.dumps({"version": "2.1.0", "runs": [{"results": []}]}))
    project.add("one")

    scanner = f"test -e {once} || {{ touch {once}; exit 2; }}; echo {sarif}"
    assert project.run(scanner=scanner) == {"one": "done"}

    assert (tmp_path / "crashed").exists()
    assert (project.task("one")["rounds"], project.task("one")["corrections"]) == (1, 0)


def test_with_tests_turned_off_work_lands_and_the_report_says_so(project):
    project.add("untested", "touch a.bad")
    assert "Tests are turned off" not in str(project.get("report")["warnings"])
    assert project.run(test="none") == {"untested": "done"}
    assert "Tests are turned off" in str(project.get("report")["warnings"])


def test_where_there_is_no_sandbox_auto_warns_and_reports_and_required_refuses(
    stack, project, tmp_path
):
    broken = tmp_path / "bin" / "bwrap"
    broken.parent.mkdir()
    broken.write_text("#!/bin/sh\necho No namespaces here. >&2; exit 1\n")
    broken.chmod(0o755)
    stack.gates.restart(PATH=f"{broken.parent}:{os.environ['PATH']}")

    assert project.ask_gates("check", sandbox="required")["status"] == "failed"
    checked = project.ask_gates("check", sandbox="auto")
    assert "There is no sandbox" in str(checked["warnings"])
    project.ask_gates("prepare", check=checked["id"])
    assert "There is no sandbox" in str(project.get("report")["warnings"])


@pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap needs Linux")
@pytest.mark.parametrize(("network", "status"), [(True, "done"), (False, "blocked")])
def test_sandboxed_tests_reach_this_stacks_api_only_with_test_network(
    stack, project, network, status
):
    connects = f"bash -c ': < /dev/tcp/127.0.0.1/{stack.api.url.rpartition(':')[2]}'"
    project.set(sandbox="required", coder_command="touch new", test=f"test ! -e new || {connects}")
    project.add("one")
    assert project.run(test_network=network, max_gate_corrections=0) == {"one": status}


@pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap needs Linux")
def test_refused_hosts_are_in_the_evidence_of_a_task_that_lands(project):
    fetch = "curl --silent https://{}.test"
    project.set(sandbox="required", coder_command=f"touch new; {fetch.format('docs')}; true")
    project.add("one")
    done = project.run(allow_hosts=["none"], test=f"{fetch.format('fonts')}; true")
    assert done == {"one": "done"}
    evidence = str(project.task("one"))
    assert "The coder asked for hosts that allow_hosts does not list: docs.test." in evidence
    assert "The checks asked for hosts that allow_hosts does not list: fonts.test." in evidence


@pytest.mark.parametrize("who", ["coder", *extended("test")])
def test_a_task_that_passes_a_limit_is_blocked_with_that_reason(project, who):
    runaway = "for n in $(seq 30); do sleep 60 & done; wait"
    coder = runaway if who == "coder" else "touch new"
    project.set(coder_command=coder, test=f"test ! -e new || {{ {runaway}; }}")
    project.add("one")
    assert project.run(process_limit=20, max_gate_corrections=0) == {"one": "blocked"}
    reason = project.task("one")["blocked"]["reason"]
    assert "ran more than 20 processes and threads (process_limit)" in reason


def test_a_mirror_that_is_ready_is_used_without_its_lock(stack, project):
    project.add("first")
    project.run()
    with try_lock(stack.engine.workspace / str(project.id) / "mirror.lock") as held:
        assert held is not None
        project.add("second")
        project.wait(lambda: len(project.scripts.rounds()) == 2)


@pytest.mark.parametrize(
    "half",
    ["block_reason = 'Why.'", "block_origin = 'code'", "block_origin = 'x', block_reason = ''"],
)
def test_no_block_is_stored_without_an_origin_and_a_reason(stack, project, half):
    project.add("one")
    with pytest.raises(asyncpg.CheckViolationError):
        stack.sql(f"UPDATE tasks SET status = 'blocked', {half} WHERE project = $1", project.id)


def test_the_default_budgets_leave_a_subscription_alone_and_given_ones_hold(
    stack, project, tmp_path
):
    coder = tmp_path / "bin" / "claude"
    coder.parent.mkdir()
    coder.write_text("#!/bin/sh\nexit 1\n")
    coder.chmod(0o755)
    login = {"HOME": str(tmp_path), "ANTHROPIC_API_KEY": "", "CLAUDE_CODE_OAUTH_TOKEN": "made-up"}
    stack.engine.restart(PATH=f"{coder.parent}:{os.environ['PATH']}", **login)

    project.add("prepaid")
    project.run(coder="claude")
    project.set(task_budget=1)
    project.add("limited")
    project.settle()

    query = (
        "SELECT key, reserved_micros FROM attempts JOIN tasks t ON t.id = task WHERE project = $1"
    )
    assert dict(stack.sql(query, project.id)) == {"prepaid": None, "limited": 1_000_000}
