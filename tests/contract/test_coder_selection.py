"""Which coder each claim gets while providers are out. The engine runs in this process."""

import pytest

from tests.contract.test_workers import add_tasks_and_agents, replica  # noqa: F401
from wakeful.db.output_recorder import OutputRecorder
from wakeful.domain.round_results import Finished, Outage, Unavailable
from wakeful.domain.transitions import verdicts
from wakeful.git.mirror import Bundle
from wakeful_engine.rounds.finishing import FinishedRound, RoundFinisher
from wakeful_engine.rounds.worktree import SavedWork

LIMIT = Outage("Limit reached.", 5 * 3600)
DOLLAR = 1_000_000


class Engine:
    def __init__(self, replica):  # noqa: F811
        self.replica, self.project = replica, replica.project
        self.wait_on = self.project.stack.wait_on

    def claim(self, *agents):
        """Wake the agents, and return the rounds that they start."""
        return self.wait_on(self.replica.claim(*agents or ["dev-main"]))

    def end(self, started, result, paid=0):
        record = started.record
        recorder = OutputRecorder(record.id, record.task, record.number, record.attempt)
        recorder.spent(paid)
        saved = SavedWork(Bundle(record.id.hex + "0" * 8, "0" * 40, b""), b"")
        finished = FinishedRound(
            started.lease, record, result, saved, None, started.coder, started.earlier_outage
        )
        self.wait_on(RoundFinisher(self.replica.service).finish(finished, recorder))

    def judge(self, started, verdict):
        self.wait_on(self.replica.apply_verdict(started.task, verdict))


@pytest.fixture
def engine(replica, monkeypatch, tmp_path):  # noqa: F811
    """Here `claude` has a subscription, and `builtin` is paid."""
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", "a-subscription")
    return Engine(replica)


def coders(rounds):
    return [(started.task.key, started.coder.label) for started in rounds]


def states(project):
    return [agent["state"] for agent in project.get("agents")]


def test_one_agents_outage_pauses_the_others_and_one_tries_again_first(project, engine):
    agents = add_tasks_and_agents(project, 3, coder="claude")
    engine.end(*engine.claim(), Outage("Overloaded."))
    assert engine.claim(*agents) == engine.claim(*agents) == []
    assert (states(project), len(project.events("dev.paused"))) == (["paused"] * 3, 3)

    project.let_pass("30 seconds")
    (trial,) = engine.claim(*agents)
    assert engine.claim(*agents) == []
    engine.end(trial, Finished())

    assert len(engine.claim(*agents)) == 2
    news = project.events("coder.out", "coder.back")
    assert [event["type"] for event in news] == ["coder.out", "coder.back"]


def test_a_round_from_before_an_outage_neither_ends_nor_shortens_it(project, engine):
    agents = add_tasks_and_agents(project, 3, coder="claude", fallback=["builtin"])
    limited, finishing, down = engine.claim(*agents)
    engine.end(limited, LIMIT)
    engine.end(finishing, Finished())
    engine.end(down, Outage("Overloaded."))
    project.let_pass("4 hours")
    assert coders(engine.claim(*agents)) == [("t0", "builtin"), ("t2", "builtin")]


def test_a_correction_goes_to_the_coder_that_is_due_in_an_attempt_of_its_own(project, engine):
    add_tasks_and_agents(project, 1, coder="claude", fallback=["codex", "builtin"])
    engine.end(*engine.claim(), LIMIT)
    engine.end(*engine.claim(), Unavailable("Logged out."))

    def reject(started):
        engine.end(started, Finished())
        engine.judge(started, verdicts.Rejected("Red."))

    reject(first := engine.claim()[0])
    reject(second := engine.claim()[0])
    project.let_pass("5 hours")
    assert engine.claim() == []
    (third,) = engine.claim()

    assert [r.coder.label for r in (first, second, third)] == ["builtin", "builtin", "claude"]
    assert first.record.attempt == second.record.attempt != third.record.attempt
    assert (third.task.feedback, third.task.corrections) == ("Red.", 2)


def test_a_paid_fallback_stops_at_the_default_daily_budget_until_the_reset(project, engine):
    add_tasks_and_agents(project, 1, coder="claude", fallback=["builtin"], task_budget="unlimited")
    engine.end(*engine.claim(), LIMIT)
    (paid,) = engine.claim()
    assert paid.reservation.allowance(prepaid=False).micros == 50 * DOLLAR
    engine.end(paid, Outage("Overloaded.", 0), paid=50 * DOLLAR)
    project.let_pass("1 minute")

    assert engine.claim() == []
    assert states(project) == ["paused"]
    assert "builtin: The daily budget" in project.agent()["reason"]

    project.set(fallback=["builtin", "claude:haiku"])
    prepaid = engine.claim()
    assert coders(prepaid) == [("t0", "claude:haiku")]
    engine.end(*prepaid, Unavailable("No such model."))
    project.let_pass("5 hours")
    assert coders(engine.claim()) == [("t0", "claude")]


def test_tasks_whose_coder_is_out_or_too_dear_hold_up_no_other(project, engine):
    for key, coder in (("a", "codex"), ("b", "codex"), ("c", "builtin"), ("d", None)):
        project.add(key, coder=coder)
    project.activate(coder="claude")
    engine.end(*engine.claim(), LIMIT, paid=50 * DOLLAR)
    plain = engine.claim()
    assert coders(plain) == [("d", "claude")]
    engine.end(*plain, LIMIT)
    assert (engine.claim(), states(project)) == ([], ["paused"])

    project.add("e", coder="claude:haiku")
    assert coders(engine.claim()) == [("e", "claude:haiku")]


def test_a_tasks_own_coder_that_is_logged_out_blocks_only_its_tasks(project, engine):
    for key, coder in (("a", "codex"), ("b", "codex"), ("c", None)):
        project.add(key, coder=coder)
    project.activate(coder="claude", agents=2, max_consecutive_blocked=1)
    engine.end(*engine.claim(), Unavailable("Logged out."))

    assert coders(engine.claim()) == [("c", "claude")]
    reason = "Its coder cannot run. codex: Logged out."
    assert project.task("b")["blocked"] == {"origin": "infra", "reason": reason}
    project.post("tasks/b/unblock")
    assert coders(engine.claim("dev-main-2")) == [("b", "codex")]


@pytest.mark.parametrize("failure", [Unavailable("Logged out."), Outage("Weekly limit.", 10**6)])
def test_agents_trip_only_once_no_coder_is_worth_waiting_for(project, engine, failure):
    agents = add_tasks_and_agents(project, 2, coder="claude", fallback=["builtin"])
    engine.end(*engine.claim(), failure)
    engine.end(*engine.claim(), Unavailable("No credit."))
    assert (engine.claim(*agents), states(project)) == ([], ["idle_tripped"] * 2)
    assert failure.reason in project.agent()["reason"] and "No credit" in project.agent()["reason"]

    project.post("agents/dev-main/rearm")
    assert coders(engine.claim(*agents)) == [("t0", "claude")]


def test_the_api_takes_no_command_as_a_tasks_coder_and_none_from_an_unread_task(project):
    for fields in (
        {"coder": "command:true"},
        {"coder": "noop"},
        {"coder": "claude", "unread": True},
    ):
        response = project.request("POST", "tasks", json={"title": "One"} | fields)
        assert (response.status_code, "coder" in response.text) == (400, True)


def test_importing_again_changes_a_tasks_coder_and_keeps_the_digests_of_0_1_0(stack, project):
    def send(**fields):
        task = {"key": "a", "title": "One", **fields}
        return project.post("import", backlog={"source": "TODO.md", "tasks": [task]})["updated"]

    send()
    (stored,) = stack.sql("SELECT digest FROM tasks WHERE project = $1", project.id)
    assert stored["digest"] == "b1cbc19fff3c53f3e0c8203fed10aea2"
    assert (send(coder="codex"), project.task("a")["coder"]) == (["a"], "codex")
    assert (send(), project.task("a")["coder"]) == (["a"], None)
