"""A fallback and a stronger coder go on from another coder's work, through the whole stack."""

import json
import shlex
import sys
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.audit import audit
from wakeful_cli.client.api import ApiClient

LIMITED = """echo '{"retry_after_seconds": 18000, "cost_micros": 100000}' > $WAKEFUL_RESULT_FILE
    exit 75"""


def test_a_fallback_goes_on_from_the_saved_work_until_the_first_coder_returns(cli, project):
    project.add("one", f"echo half > one.txt; {LIMITED}")
    project.add("two")
    stand_in = """echo rest >> $WAKEFUL_TASK_KEY.txt
        echo '{"cost_micros": 2000000}' > $WAKEFUL_RESULT_FILE"""
    assert set(project.run(fallback=[f"command:{stand_in}"]).values()) == {"done"}
    assert project.repository.git("show", "wakeful/integration:one.txt").split() == ["half", "rest"]

    project.let_pass("5 hours")
    project.add("three")
    project.settle()

    assert [key for key, *_ in project.scripts.rounds()] == ["one", "three"]
    history = [(round["coder"], round["ending"]) for round in project.task("one")["history"]]
    assert history == [("command", "outage"), ("command (fallback 1)", "finished")]
    assert "command (fallback 1)" in cli("task show one")
    report = cli("report")
    assert "command: 2 rounds on 2 tasks, 1 passed, 1 outage, at least $0.10." in report
    assert "command (fallback 1): 2 rounds on 2 tasks, 2 passed, $4.00." in report
    assert [coder["cost_micros"] for coder in cli("report --json")["coders"]] == [10**5, 4 * 10**6]
    audit(project)


@pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap needs Linux")
def test_the_stronger_coder_gets_the_findings_and_nothing_of_the_others_login(project, tmp_path):
    weak, strong = tmp_path / "weak" / "coder", tmp_path / "strong" / "coder"
    scripts = {
        weak: f'test ! -e {strong} && touch a.bad "$HOME/token" "$WAKEFUL_RESULT_FILE.token"',
        strong: f"""set -e; grep -q 'a.bad exists'; test ! -e {weak}; test ! -e "$HOME/token"
            test -z "$(find "${{WAKEFUL_RESULT_FILE%/*/*}}" -name '*.token')"; mv a.bad mended""",
    }
    for path, script in scripts.items():
        path.parent.mkdir()
        path.write_text(script)
    project.add("hard")

    statuses = project.run(
        coder_command=f"sh {weak}",
        escalate=f"command:sh {strong}",
        test="test ! -e a.bad || { echo a.bad 'exists'; exit 1; }",
        max_gate_corrections=1,
        sandbox="required",
    )

    assert (statuses, project.repository.files()) == ({"hard": "done"}, {"mended"})
    results = [(coder["coder"], coder["passed"]) for coder in project.get("report")["coders"]]
    assert results == [("command", 0), ("command (escalate)", 1)]


@pytest.mark.extended
def test_fallbacks_stand_in_for_a_reviewer_that_is_the_coder(project):
    point = {"point": "Works", "met": True, "why": "Read it."}
    review = json.dumps({"points": [point], "verdict": "approve", "summary": "The stand-in."})
    project.add("one")

    statuses = project.run(
        review="coder",
        coder_command=f'if [ -z "$WAKEFUL_REVIEW_FILE" ]; then touch new; else {LIMITED}; fi',
        fallback=["command:exit 127", f"command:echo {shlex.quote(review)} > $WAKEFUL_REVIEW_FILE"],
    )

    assert (statuses, project.task("one")["rounds"]) == ({"one": "done"}, 1)
    out = [event["data"]["coder"] for event in project.events("coder.out")]
    assert out == ["command", "command (fallback 1)"]


def test_a_review_waits_for_its_first_coder_if_the_fallback_cannot_run(project):
    project.add("one")
    project.activate(
        review="coder",
        coder_command=f'if [ -z "$WAKEFUL_REVIEW_FILE" ]; then touch new; else {LIMITED}; fi',
        fallback=["command:exit 127"],
    )

    project.wait(
        lambda: project.events("task.blocked") or len(project.events("review.waiting")) > 2
    )

    assert project.task("one")["status"] == "in_review", project.explain()
    until = datetime.fromisoformat(project.events("review.waiting")[-1]["data"]["until"])
    assert until - datetime.now(UTC) > timedelta(hours=4)


@pytest.mark.extended
def test_doctor_checks_every_coder_and_a_run_needs_only_one(cli, project, monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(ApiClient, "is_local", property(lambda _: True, lambda *_: None), False)
    project.add("own", coder="builtin")
    flags = "--fallback 'command:touch new' --escalate command:no-such-coder"

    checks = cli(f"doctor {flags} --json", status=1)["checks"]

    roles = ("coder", "fallback", "escalate", "task coder")
    results = [(check["name"], check["result"]) for check in checks if check["name"] in roles]
    assert results == list(zip(roles, ("ok", "ok", "failed", "failed"), strict=True))

    project.post("tasks/own/cancel")
    project.add("plain")
    assert "missing" in cli("run --coder-command gone --fallback command:gone-too", status=2)
    assert "command cannot run" in cli(f"run --coder-command gone {flags}")
    assert project.task("plain")["status"] == "done"
