"""The real Claude Code and Codex on subscriptions, through the whole stack."""

import asyncio
import json
import os
import re
from datetime import datetime

import pytest

from tests.coders import real_programs
from tests.coders.model_server import Say, Shell
from tests.coders.subscription_provider import SubscriptionProvider, make_certificate
from wakeful.sandbox import sandbox_problem
from wakeful_cli.client.api import ApiClient

DOLLAR = 1_000_000


@pytest.fixture(scope="module")
def subscriptions(tmp_path_factory):
    """The provider, with the user's home folder and environment."""
    for coder in ("claude", "codex"):
        real_programs.require(coder)
    if problem := asyncio.run(sandbox_problem()):
        pytest.skip(problem)
    with SubscriptionProvider(None, make_certificate(tmp_path_factory.mktemp("tls"))) as provider:
        home = tmp_path_factory.mktemp("home")
        yield provider, home, provider.variables(home)


@pytest.fixture
def provider(subscriptions):
    provider, home, _ = subscriptions
    provider.reset()
    for account in provider.accounts.values():
        account.log_in(home, expires_in=-60)
    return provider


@pytest.fixture
def stack(system_stack, subscriptions):
    """A stack whose engine has the subscriptions, and none of this machine's keys."""
    real_programs.start_engine(system_stack, subscriptions[2])
    return system_stack


def with_tools(script):
    return lambda request: script(request) if request.tools else Say("A title")


def test_a_limit_hands_the_work_to_a_fallback_and_both_logins_still_work(project, provider):
    claude, codex = provider.accounts.values()

    def script(request):
        if "/messages" in request.path:
            claude.was_last_call = True
            return Shell("echo begun > work.txt")
        return Say("Done.") if request.turn else Shell("echo ended >> work.txt")

    provider.script = with_tools(script)
    project.add("work")

    statuses = project.run(coder="claude", fallback=["codex"], test="true", sandbox="required")

    assert statuses == {"work": "done"}, project.explain()
    assert project.repository.git("show", "wakeful/integration:work.txt") == "begun\nended"
    (out,) = project.events("coder.out")
    assert abs(datetime.fromisoformat(out["data"]["until"]).timestamp() - claude.resets_at) < 120
    for account in (claude, codex):
        assert (account.renewals, account.user_is_logged_in) == (1, True)
    query = "SELECT bool_and(micros > 0), sum(paid) FROM costs WHERE project = $1"
    assert tuple(project.stack.sql(query, project.id)[0]) == (True, 0)


@pytest.mark.parametrize(
    ("coder", "model"),
    [
        ("claude", "claude-sonnet-5-5"),
        pytest.param("codex", "gpt-6.1-sol", marks=pytest.mark.extended),
    ],
)
def test_extra_usage_is_held_to_the_default_budgets(project, provider, coder, model):
    account, each = provider.accounts[coder], 2 * DOLLAR

    def script(request):
        if request.turn == 3:
            account.usage = "extra"
        return Shell(f"sleep 0.3; echo {request.turn}", input_tokens=0, output_tokens=each // 10)

    def spent():
        query = "SELECT sum(micros - paid), sum(paid) FROM costs WHERE project = $1"
        return tuple(project.stack.sql(query, project.id)[0])

    provider.script = with_tools(script)
    project.add("first")

    statuses = project.run(coder=coder, model=model, test="true", sandbox="required")

    assert statuses == {"first": "blocked"}, project.explain()
    assert "budget is used up" in project.task("first")["blocked"]["reason"]
    prepaid, paid = spent()
    assert (prepaid, 5 * DOLLAR < paid <= 5 * DOLLAR + 2 * each) == (3 * each, True)

    query = "INSERT INTO costs (id, project, micros) VALUES (gen_random_uuid(), $1, $2)"
    project.stack.sql(query, project.id, 50 * DOLLAR)
    project.add("second")
    project.wait(lambda: project.agent()["state"] == "paused" or not project.get()["busy"])

    agent = project.agent()
    assert (agent["state"], project.task("second")["status"]) == ("paused", "todo")
    assert abs(datetime.fromisoformat(agent["paused_until"]).timestamp() - account.resets_at) < 120
    assert spent()[1] <= paid + 50 * DOLLAR + 2 * each
    assert account.user_is_logged_in


@pytest.mark.extended
def test_doctor_tries_each_coder_and_names_what_a_hook_cannot_see(
    cli, provider, subscriptions, monkeypatch
):
    _, home, variables = subscriptions
    kept = {name: value for name, value in os.environ.items() if name.startswith("WAKEFUL_")}
    real_programs.use_only(monkeypatch, variables | kept)
    monkeypatch.setattr(ApiClient, "is_local", property(lambda _: True, lambda *_: None), False)
    (home / "rules.txt").touch()
    hook = {"type": "command", "command": "cat ~/rules.txt || exit 2"}
    settings = home / ".claude/settings.json"
    settings.write_text(json.dumps({"hooks": {"PreToolUse": [{"hooks": [hook]}]}}))

    def script(request):
        word = re.search(r"ready-\w+", request.text)[0]
        return Say("Done.") if request.turn else Shell(f"echo {word} > wakeful-trial.txt")

    provider.script = with_tools(script)
    try:
        flags = "--coder claude --fallback codex --sandbox required"
        report = cli(f"doctor --try-coder {flags} --json", status=1)
    finally:
        settings.unlink()

    checks = {check["name"]: check for check in report["checks"]}
    assert (checks["coder"]["result"], checks["fallback"]["result"]) == ("failed", "ok"), checks
    assert "ended without writing" in checks["coder"]["detail"]
    assert f"--mount {home}/rules.txt:ro" in checks["coder"]["detail"]
    assert "made a tiny edit" in checks["fallback"]["detail"]
    assert all(account.user_is_logged_in for account in provider.accounts.values())
