"""`wakeful plan`, `wakeful run --goal` and follow-ups, with a scripted coder."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys

from tests.support.audit import audit
from tests.support.stack import TOKEN
from tests.support.waiting import until

PLAN = """\
## Questions
- Which colour? Assumed: red.

## Paint
- [ ] Paint the door
  It is red.
  id: door
  check: `test -e door.txt`
- [ ] Paint the wall
  It is red.
  id: wall
- [ ] Tidy up
  Nothing is left.
  id: tidy
  after: door, wall
  check: `true`
"""
CYCLE = PLAN.replace("id: door", "id: door\n  after: tidy")
COST = """result '{"cost_micros": 100000}'"""


def write_plan(project, text, then="", *, second=None):
    """Script the planner. With `second`, it writes that once its answer has been sent back."""

    def write(answer):
        return f'printf %s {shlex.quote(answer)} > "$WAKEFUL_PLAN_FILE"'

    retry = f'grep -q "was sent back" "$WAKEFUL_PROMPT_FILE" && {write(second)}' if second else ""
    project.scripts.write("plan", f"{write(text)}\n{retry}\n{then}\ntrue")


def start_planning(project, **variables):
    connection = {"WAKEFUL_API_URL": project.stack.api.url, "WAKEFUL_TOKEN": TOKEN}
    folder = project.scripts.folder
    own = {"WAKEFUL_HOME": str(folder / "home"), "TMPDIR": str(folder)}
    return subprocess.Popen(
        [sys.executable, "-m", "wakeful_cli", "plan", "Paint it"],
        cwd=project.repository.path,
        env=os.environ | connection | own | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def untracked(project):
    return project.repository.git("status", "--porcelain").replace("?? ", "").split()


def test_plan_is_corrected_and_saved_and_changes_nothing_else(cli, project):
    project.set(test=None)
    project.add("queued", title="Sand the door")
    write_plan(project, CYCLE, f"echo edited > README.md; {COST}", second=PLAN)

    output = cli("plan 'Paint it' --task-budget 2")

    prompt = project.scripts.prompt("plan", "")
    for words in ("> Paint it", "cycle", "> - Sand the door", "has no tests"):
        assert words in prompt
    assert "Which colour? Assumed: red." in output
    assert "2 tasks wide and 2 deep" in output
    assert "Planning cost $0.20. The night can cost at most $8.00" in output
    assert re.search(r"wakeful run PLAN.md --task-budget \S+ --test none", output)
    assert (untracked(project), project.statuses()) == (["PLAN.md"], {"queued": "todo"})
    assert (project.repository.path / "PLAN.md").read_text() == PLAN
    view = project.get()
    assert (view["day_cost_micros"], view["planning_cost_micros"]) == (200_000, 200_000)
    assert view["settings"]["task_budget_micros"] == 5_000_000

    assert "daily budget" in cli("plan Again --daily-budget 0.20", status=2)
    assert "overwrites nothing" in cli("plan Again --output PLAN.md", status=2)
    assert len(project.scripts.rounds()) == 2


def test_bad_plan_gives_its_cause_and_cost_and_keeps_its_draft(cli, project):
    write_plan(project, CYCLE, COST)
    output = cli("plan 'Paint it'", status=1)
    assert all(words in output for words in ("3 tries", "cycle", "$0.30", "PLAN.draft.md"))
    assert (project.repository.path / "PLAN.draft.md").read_text() == CYCLE

    assert "Raise --task-budget" in cli("run --goal 'Paint it' --task-budget 0.10", status=1)
    project.scripts.write("plan", """result '{"summary": "It is painted already."}'""")
    assert "missing or empty. The coder said: It is painted" in cli("plan 'Paint it'", status=1)
    project.scripts.write("plan", 'yes More | head -c 300000 > "$WAKEFUL_PLAN_FILE"')
    assert "larger than 256 KiB" in cli("plan 'Paint it'", status=1)
    assert sorted(untracked(project)) == ["PLAN.draft-2.md", "PLAN.draft-3.md", "PLAN.draft.md"]
    assert (project.statuses(), project.get()["status"]) == ({}, "paused")


def test_stopped_planning_keeps_its_draft_and_its_cost(project):
    project.scripts.hold("planner")
    write_plan(project, PLAN, f"{COST}; pass planner")
    planning = start_planning(project)
    until((project.repository.path / "PLAN.draft.md").exists)
    project.until_reached("planner")
    planning.send_signal(signal.SIGINT)
    output = planning.communicate(timeout=200)[0]
    assert (planning.returncode, "Traceback" in output) == (130, False), output
    assert "It cost $0.10. What the coder wrote is in PLAN.draft.md." in output
    assert (untracked(project), project.get()["cost_micros"]) == (["PLAN.draft.md"], 100_000)


def test_goal_is_run_as_a_plan_that_no_person_has_read(cli, project):
    write_plan(project, f"{PLAN}  allow: test-removal\n", COST, second=PLAN)
    project.scripts.write("tidy", "true")

    report = cli("run --goal 'Paint it' --max-gate-corrections 0 --json", status=1)

    assert 'cannot have "allow"' in project.scripts.prompt("plan", "")
    assert [(t["key"], t["status"], t["unread"]) for t in report["tasks"]] == [
        ("door", "done", True),
        ("wall", "done", True),
        ("tidy", "blocked", True),
    ]
    assert "The change is empty" in report["tasks"][2]["blocked"]["reason"]
    assert untracked(project) == ["PLAN.md"]
    assert "Cost: at least $0.20 with $0.20 for planning" in cli("report")


def test_checks_of_other_tasks_do_not_let_a_goal_run_on_failing_tests(cli, project):
    project.set(test="false")
    project.add("queued", check="true")
    write_plan(project, PLAN)
    assert "--allow-red-base" in cli("run --goal 'Paint it'", status=2)
    assert (untracked(project), project.scripts.rounds()) == ([], [])


def test_review_names_questions_and_removals_by_line_also_through_a_fallback(cli, project):
    project.repository.commit({"TODO.md": PLAN})
    question, removal = {"task": "wall", "question": "Which wall?"}, {"task": "tidy", "reason": "X"}
    answer = json.dumps({"questions": [question], "test_removal": [removal]})
    write_plan(project, "It is all clear.", COST, second=answer)

    fallback = shlex.quote(f"command:{project.scripts.settings['coder_command']}")
    output = cli(f"plan --review TODO.md --coder-command 'exit 75' --fallback {fallback}")

    assert "Going on with command (fallback 1)" in output
    assert "key tidy: Tidy up" in project.scripts.prompt("plan", "")
    for words in ("TODO.md:9: wall: Which wall?", "TODO.md:12: tidy: X", "review cost $0.20"):
        assert words in output
    assert (untracked(project), project.statuses()) == ([], {})


def test_follow_ups_are_few_and_wait_until_a_person_promotes_them(cli, project):
    def propose(*titles, **more):
        fields = [{"title": title, "description": "Why", "allow": ["x"]} for title in titles]
        return f"result {shlex.quote(json.dumps({'follow_ups': fields, **more}))}"

    first, second = propose("Do first", "A", question="Go on?"), propose("A", "B", "C", "D")
    project.add("first", f'work; if [ "$R" = 1 ]; then {first}; else {second}; fi')
    assert project.run() == {"first": "blocked", "a": "todo"}
    project.post("stories/follow-ups-to-first/promote")
    project.post("tasks/first/unblock", note="Yes")

    assert project.settle() == {"first": "done", "a": "done", "b": "todo", "c": "todo"}
    task = project.task("b")
    facts = [task[name] for name in ("story", "ready", "unread", "proposed_by", "description")]
    assert facts == ["follow-ups-to-first-2", False, True, "first", "Why"]
    assert "b: B" in cli("report")
    audit(project)
