"""Each command that controls projects, tasks or agents does what its flags promise."""

import asyncio
import json
import os
import re
import shlex
from types import SimpleNamespace

import pytest

from tests.support.stack import TOKEN
from tests.support.user import User, statuses
from wakeful.sandbox import sandbox_problem
from wakeful_cli.client.api import ApiClient
from wakeful_cli.launcher import keep_awake, lid, programs


def test_a_project_is_added_set_activated_paused_and_removed_from_anywhere(
    cli, tmp_path, monkeypatch
):
    user = User(tmp_path / "other", tmp_path / "home")
    user.configure(agents=2, task_budget=1)
    repo = shlex.quote(str(user.repository.path))
    monkeypatch.chdir(tmp_path)
    assert "git init" not in cli("report", status=2)
    assert "git init" in cli("init", status=2)

    added = cli(f"project add {repo} --project steered --task-budget 2.50 --json")["settings"]
    assert (added["agents"], added["task_budget_micros"]) == (2, 2_500_000)
    cli(f"--repo {repo} project set max_consecutive_blocked=7")
    assert cli("project activate steered --daily-budget 0 --json")["status"] == "active"
    shown = cli("project show steered")
    origins = dict(re.findall(r"^(\w+)  +(.*?)  ", shown, re.MULTILINE))
    names = ("agents", "max_consecutive_blocked", "daily_budget", "target")
    assert [origins[name] for name in names] == ["wakeful.toml", "project set", "a flag", "default"]
    assert "agents" not in shown.partition("Warning: ")[2]
    user.configure(agents=3)
    assert "agents" in cli("project show steered").partition("Warning: ")[2]
    cli("task add One --project steered")
    agents = cli(f"agent list --repo {repo} --json")
    assert [agent["max_consecutive_blocked"] for agent in agents] == [7, 7]
    cli("project pause steered --reason Lunch.")
    assert "Lunch." in cli("status --project steered")
    cli("project remove steered --yes")
    assert "steered" not in [view["name"] for view in cli("project list --json")]


def test_a_tripped_agent_is_rearmed_and_its_task_starts_over_with_a_budget(cli, project):
    project.add("stuck", 'echo "$WAKEFUL_BUDGET_MICROS" > "$R.txt"; [ "$R" = 2 ]')
    project.run(max_consecutive_blocked=1)

    cli("agent rearm dev-main")
    project.settle()
    assert [e["type"] for e in project.events()[-2:]] == ["dev.rearmed", "dev.idle"]
    assert "not tripped" in cli("agent rearm dev-main", status=1)
    cli("task unblock stuck --fresh --budget 12.50")

    assert project.settle() == {"stuck": "done"}
    assert project.repository.files() == {"2.txt"}
    assert project.repository.git("show", "wakeful/integration:2.txt") == "12500000"
    assert "unknown" in cli("task show stuck")
    event_types = [event["type"] for event in cli("events --task stuck --json")]
    story = ["task.created", "task.blocked", "dev.blocked", "task.unblocked", "task.done"]
    assert [kind for kind in event_types if kind in story] == story


def test_a_story_is_promoted_a_module_parallelized_and_an_approval_denied(cli, project):
    project.post("stories", title="Export to PDF")
    cli("task add Export --story 'Export to PDF'")
    assert project.run(autonomy="manual") == {"export": "todo"}

    assert cli("agent parallelize main --json")["name"] == "dev-main-2"
    cli("story promote 'Export to PDF'")
    assert project.settle() == {"export": "approved"}
    (waiting,) = cli("approval list --json")
    cli(f"approval deny {waiting['id']} --note 'Too clever.'")

    assert "Too clever." in project.task("export")["blocked"]["reason"]
    assert "wakeful-agents" in cli("bus")


def test_revert_cascades_and_sync_resets_only_when_told_to(cli, project):
    project.add("first")
    project.add("second", after=["first"])
    project.add("apart")
    project.run()

    assert "second" in cli("task revert first", status=1)
    cli("task revert first --cascade")
    cli("sync")
    assert project.repository.landed() == ["apart"]
    assert re.findall("task reopen (.*)", cli("sync --reset")) == ["apart"]
    assert project.repository.landed() == []


def test_the_report_offers_merge_only_once_a_conflict_is_resolved_and_folds_what_is_merged(
    cli, project
):
    project.add("first")
    project.run(base="main")
    project.repository.commit({"first.txt": "mine"})

    cli("sync", status=1)
    steps = cli("report").partition("\nNext\n")[2]
    assert re.findall("wakeful (.*)", steps) == ["sync", "review", "run"]
    project.repository.git("reset", "--hard", "HEAD~")
    cli("sync")
    output = cli("report")
    assert ("wakeful merge" in output, "cannot follow" in output) == (True, False)

    cli("merge")
    assert "Merged into main (1)\n  first. For details: wakeful report --all" in cli("report")
    assert ("1 file" in cli("report"), "1 file" in cli("report --all")) == (False, True)


def test_run_waits_through_a_pause_with_the_machine_awake(cli, project, tmp_path, monkeypatch):
    held, inhibitor = tmp_path / "awake", tmp_path / "bin" / "caffeinate"
    inhibitor.parent.mkdir()
    inhibitor.write_text(f'#!/bin/sh\nshift 2; touch {held}; "$@"; rm {held}\n')
    inhibitor.chmod(0o755)
    monkeypatch.setenv("PATH", f"{inhibitor.parent}:{os.environ['PATH']}")
    monkeypatch.setattr(keep_awake, "sys", SimpleNamespace(platform="darwin"))
    pause = """result '{"retry_after_seconds": 1}'; exit 75"""
    project.add("quota", f'[ "$R" = 2 ] || {{ {pause}; }}; test -e {held} && work')

    assert statuses(cli("run --json")) == {"quota": "done"}

    assert len(project.events("dev.paused")) == 1
    assert not held.exists()


def test_run_takes_a_red_base_another_target_and_an_order_when_told_to(cli, project):
    project.repository.commit({"old.bad": "", "TODO.md": "- [ ] Mend\n- [ ] Next\n"})
    project.scripts.write("mend", "rm old.bad")

    report = cli("run TODO.md --allow-red-base --in-order --target wakeful/night --json")

    assert statuses(report) == {"mend": "done", "next": "done"}
    assert report["tasks"][1]["after"] == ["mend"]
    assert project.repository.files("wakeful/night") == {"TODO.md", "next.txt"}
    assert project.repository.tip() is None
    assert "To import edits: wakeful run TODO.md\n" in cli("run")


@pytest.mark.extended
def test_run_warns_of_the_lid_only_if_the_work_is_on_this_laptop(cli, project, monkeypatch):
    monkeypatch.setattr(lid, "closing_stops_work", lambda: True)
    project.add("first")
    assert lid.WARNING not in cli("run")
    monkeypatch.setattr(ApiClient, "is_local", property(lambda _: True, lambda *_: None), False)
    assert lid.WARNING in cli("run")


@pytest.mark.extended
def test_doctor_names_a_snap_only_if_it_would_run_in_a_sandbox(cli, tmp_path, monkeypatch):
    if problem := asyncio.run(sandbox_problem()):
        pytest.skip(problem)
    (folder := tmp_path / "bin").mkdir()
    (folder / "snap").write_text("#!/bin/sh\n")
    (folder / "snap").chmod(0o755)
    (folder / "go").symlink_to("snap")
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    monkeypatch.setattr(ApiClient, "is_local", property(lambda _: True, lambda *_: None), False)
    doctor = "doctor --test 'true || go test' --sandbox"
    assert f"cannot start in the sandbox: {folder}/go." in cli(f"{doctor} auto")
    assert "from snaps" not in cli(f"{doctor} off")


def test_doctor_installs_what_is_missing_only_when_told_to(cli, monkeypatch):
    installed = []
    monkeypatch.setattr(programs, "missing", lambda: [programs.NATS])
    monkeypatch.setattr(programs, "install", installed.extend)
    assert "running the tests" in cli("doctor")
    assert installed == []
    cli("doctor --install")
    assert installed == [programs.NATS]


def test_events_are_followed_as_they_come(cli, project, tmp_path):
    project.add("early")
    user = User(tmp_path / "other", tmp_path / "home")
    user.variables |= {"WAKEFUL_API_URL": project.stack.api.url, "WAKEFUL_TOKEN": TOKEN}
    follower = user.start("events", "--follow", "--json", "--project", project.name)
    try:
        assert json.loads(follower.stdout.readline())["task"] == "early"
        project.add("late")
        assert json.loads(follower.stdout.readline())["task"] == "late"
    finally:
        user.clean_up()
