"""How coders are written in settings and backlogs, and when a task is escalated."""

from datetime import timedelta
from uuid import uuid4

import pytest
from msgspec.structs import replace

from tests.unit import test_backlog_issues
from tests.unit.test_backlog import BacklogFile
from tests.unit.test_transitions import NOW, new_agent, submitted
from wakeful.coders.lineup import Lineup
from wakeful.domain import outages, round_results
from wakeful.domain.model import AwaitingGate, Limits, Snapshot, Submission, Task
from wakeful.domain.transitions import agents, user_actions, verdicts
from wakeful.foundation.errors import InvalidError
from wakeful.settings import Settings, parse

WORK = Snapshot("0" * 40, "1" * 40)


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        ("Codex", ["codex"]),
        ("codex, claude: opus[1m],codex", ["codex", "claude:opus[1m]"]),
        (
            ["builtin:qwen3:8b", "aider:openrouter/Qwen"],
            ["builtin:qwen3:8b", "aider:openrouter/Qwen"],
        ),
        (["Command: cut -d, -f1 A:b"], ["command:cut -d, -f1 A:b"]),
        ([], []),
    ],
)
def test_fallback_is_read_as_people_write_it(written, stored):
    assert parse({"fallback": written}) == parse({"fallback": stored}) == {"fallback": stored}


@pytest.mark.parametrize("setting", ["fallback", "escalate"])
@pytest.mark.parametrize("value", ["opus", "noop", "claude:", "command: ", "claude:a b", "", 1])
def test_a_setting_that_names_no_coder_is_refused_with_the_forms(setting, value):
    with pytest.raises(InvalidError, match=f"{setting} must be .*NAME:MODEL or command:SHELL"):
        parse({setting: value})


def test_only_the_projects_own_coder_gets_its_model_and_its_server():
    url = "http://127.0.0.1:11434"
    others = ("builtin", "builtin:large", "claude", "command:true")
    lineup = Lineup(Settings(model="small", model_url=url, coder="builtin", fallback=others))
    assert [(coder.label, coder.settings.model_url) for coder in lineup.fallbacks] == [
        ("builtin:small", url),
        ("builtin:large", url),
        ("claude", None),
        ("command (fallback 4)", None),
    ]
    assert [c.provider == lineup.own.provider for c in lineup.fallbacks] == [True] + [False] * 3


@pytest.mark.parametrize(
    "text",
    [
        "- [ ] Plan\n  coder: claude:opus",
        "- [ ] Plan\n  - **Coder:** `Claude:opus`",
        "- [ ] Plan\n  priority: high, coder: claude:opus, module: web",
        "- [ ] Plan\n  coder: “claude: opus”.",
        "- [ ] Plan (coder: claude:opus)",
        "Title,Status,Coder\nPlan,To do,claude:opus",
    ],
)
def test_a_backlog_names_a_tasks_coder(tmp_path, text):
    file = BacklogFile(tmp_path / ("TODO.md" if text[0] == "-" else "tasks.csv"), f"{text}\n")
    (task,) = file.backlog.tasks
    assert (task.title, task.coder, task.description) == ("Plan", "claude:opus", "")


@pytest.mark.parametrize("value", ["Ada", "command:rm x", "noop", "claude:--help", "codex is slow"])
def test_a_value_that_is_no_coder_stays_in_the_text_with_a_warning(tmp_path, value):
    text = f"- [ ] One\n  coder: {value}\n- [ ] Two (coder: {value})\n"
    file = BacklogFile(tmp_path / "TODO.md", text)
    one, two = file.backlog.tasks
    assert (one.coder, one.description) == (None, f"coder: {value}")
    assert (two.coder, two.title) == (None, f"Two (coder: {value})")
    assert file.warned_lines == [2, 3]


@pytest.mark.parametrize("body", ["Coder: codex", "module: web, coder: codex", "### Coder\ncodex"])
@pytest.mark.parametrize(("author", "coder"), [("writer", "codex"), ("stranger", None)])
async def test_an_issue_names_a_coder_only_if_its_author_may_write(body, author, coder):
    tasks, _ = await test_backlog_issues.read(body, author=author)
    assert tasks["issue-1"].coder == coder


def fail_until_blocked(limit, ending):
    """Return whether each round was the stronger coder's, and the blocked task and its agent."""
    settings = Settings(max_gate_corrections=limit, escalate="claude:opus")
    agent = replace(new_agent(), limits=Limits(None, limit, None))
    task, outcome, rounds = Task(id=1, key="a", module="main"), None, []

    def apply(change):
        nonlocal agent, task, outcome
        agent, task = change.agent or agent, change.task or task
        outcome = change.ended and change.ended[1]

    while task.status != "blocked":
        if task.status == "todo":
            apply(agents.claim(agent, task, uuid4()))
        rounds.append(task.escalated)
        facts = {"round": task.rounds, "work": WORK, "outcome": None, "now": NOW}
        apply(agents.end_round(agent, task, ending, **facts, can_escalate=True))
        if task.stage:
            apply(verdicts.apply(task, Submission.of(task), verdicts.Rejected("Red."), settings))
        if isinstance(agent.state, AwaitingGate):
            apply(agents.resume_after_gates(agent, task, outcome))
    return rounds, task, agent


@pytest.mark.parametrize("ending", [round_results.Finished(), round_results.SentBack("Half.")])
@pytest.mark.parametrize(("limit", "usual_rounds"), [(3, 3), (1, 1), (0, 1)])
def test_the_stronger_coder_gets_the_last_correction_or_one_more(limit, usual_rounds, ending):
    rounds, task, agent = fail_until_blocked(limit, ending)
    assert rounds == [False] * usual_rounds + [True]
    assert (task.block.origin, agent.consecutive_blocked) == ("code", 1)
    assert not user_actions.unblock(task, note=None, fresh=False, budget_micros=None).task.escalated


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        (round_results.GaveUp("code", "Exit 1."), [False, True]),
        (round_results.GaveUp("model", "No steps left."), [False, True]),
        (round_results.GaveUp("code", "No start point.", counts=False), [False]),
        (round_results.GaveUp("policy", "No money."), [False]),
        (round_results.GaveUp("infra", "No disk."), [False]),
        (round_results.Asked("Which?"), [False]),
    ],
)
def test_only_a_coders_own_failure_is_escalated(ending, expected):
    assert fail_until_blocked(3, ending)[0] == expected


@pytest.mark.parametrize(("escalated", "status"), [(False, "todo"), (True, "blocked")])
def test_too_many_conflicts_are_escalated_once(escalated, status):
    _, task = submitted(conflicts=5, escalated=escalated)
    conflict, settings = verdicts.Conflicted(["a.py"]), Settings(escalate="codex")
    after = verdicts.apply(task, Submission.of(task), conflict, settings).task
    assert (after.status, after.escalated) == (status, True)


@pytest.mark.parametrize(("stated", "first"), [(None, [30, 30, 60, 120]), (0, [1, 1, 1, 1])])
def test_a_providers_delays_grow_and_it_is_waited_for_for_six_hours(stated, first):
    outage, now, delays = None, NOW, []
    while True:
        outage = outages.after_failure(outage, round_results.Outage("Down.", stated), now)
        if isinstance(until := outage.wait_until(now), str):
            break
        delays.append((until - now).total_seconds())
        outage, now = outage.on_trial(until) if outage.needs_trial else outage, until
    assert (delays[:4], max(delays), "more than 6" in until) == (first, 1800, True)
    next_day = outage.on_trial(now + timedelta(days=1))
    assert next_day.since == now + timedelta(days=1)
