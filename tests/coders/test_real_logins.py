"""The real Claude Code and Codex on subscriptions, whose refresh tokens work only once."""

import asyncio
import json
import threading

import pytest

from tests.coders import real_programs
from tests.coders.model_server import Say, Shell
from tests.coders.subscription_provider import SubscriptionProvider, make_certificate
from tests.support.backends import use_backend
from wakeful.domain.round_results import Finished, Outage, Unavailable
from wakeful.sandbox import sandbox_problem

pytestmark = pytest.mark.stack  # They are too slow for the quick tier.
both = pytest.mark.parametrize("coder", ["claude", "codex"])


def edit_and_finish(request):
    return Say("Done.") if request.turn or not request.tools else Shell("echo made > made.txt")


@pytest.fixture
async def provider(harness, monkeypatch, tmp_path):
    if problem := await sandbox_problem():
        pytest.skip(problem)
    with SubscriptionProvider(edit_and_finish, make_certificate(tmp_path)) as provider:
        real_programs.use_only(monkeypatch, provider.variables(harness.home))
        yield provider


@pytest.fixture
def account(provider, harness, coder):
    real_programs.require(coder)
    provider.accounts[coder].log_in(harness.home)
    return provider.accounts[coder]


async def both_agents_finish(harness, account, **settings):
    agents = [harness, harness.second_agent()]

    results = await asyncio.gather(*(a.run(coder=account.coder, **settings) for a in agents))

    assert results == [Finished(), Finished()], [agent.log for agent in agents]
    assert all((agent.tree / "made.txt").exists() for agent in agents), harness.log
    assert (account.renewals, account.user_is_logged_in) == (1, True)
    assert not any(account.refused_renewals)


@both
@pytest.mark.parametrize("sandbox", ["required", pytest.param("off", marks=pytest.mark.extended)])
async def test_two_agents_renew_an_expired_login_once(harness, account, sandbox):
    account.log_in(harness.home, expires_in=-60)

    await both_agents_finish(harness, account, sandbox=sandbox)

    assert account.refused_renewals == []


@both
@pytest.mark.extended
async def test_allow_hosts_lets_a_coder_renew_its_login_and_reach_its_provider(
    backend, harness, account, monkeypatch
):
    use_backend(backend, monkeypatch)  # The provider's fixture has replaced the environment.
    account.log_in(harness.home, expires_in=-60)

    await both_agents_finish(harness, account, allow_hosts=("none",))


@both
@pytest.mark.extended
async def test_two_agents_renew_once_a_login_that_ends_while_they_work(harness, provider, account):
    together = threading.Barrier(2, action=lambda: setattr(account, "expires_at", 0), timeout=60)

    def script(request):
        if request.tools and not request.turn and not account.renewals:
            together.wait()
        return edit_and_finish(request)

    provider.script = script

    await both_agents_finish(harness, account)


@both
@pytest.mark.extended
async def test_two_agents_renew_once_a_login_that_is_about_to_expire(harness, account):
    account.log_in(harness.home, expires_in=200)

    await both_agents_finish(harness, account)


@both
async def test_a_dead_login_fails_the_check_and_is_no_outage(harness, provider, account, coder):
    account.log_in(harness.home, expires_in=-60)
    account.refresh = "made-up-elsewhere"

    problem, result = await harness.problem(coder=coder), await harness.run(coder=coder)

    assert "login`" in (problem or ""), (result, harness.log)
    assert isinstance(result, Unavailable), result
    assert provider.requests == []


@both
@pytest.mark.extended
async def test_the_check_renews_an_expired_login_for_nothing(harness, provider, account, coder):
    account.log_in(harness.home, expires_in=-60)
    account.renewal_seconds = 8  # A program that exits without waiting would lose the new tokens.

    assert await harness.problem(coder=coder) is None
    assert (account.renewals, account.user_is_logged_in, provider.requests) == (1, True, [])


@both
@pytest.mark.extended
async def test_a_renewal_that_is_down_is_an_outage(harness, account, coder):
    account.log_in(harness.home, expires_in=-60)
    account.renewal_status = 503

    assert isinstance(result := await harness.run(coder=coder), Outage), result
    assert account.user_is_logged_in


@both
@pytest.mark.extended
async def test_a_limit_is_an_outage_until_its_reset(harness, account, coder):
    account.usage = "used up"

    assert 7000 < (await harness.run(coder=coder)).retry_after_seconds < 7300


async def test_claudes_hook_runs_and_its_key_helper_stays_outside(harness, provider):
    real_programs.require("claude")
    (harness.home / "vault").write_text("made-up-by-the-helper\n")
    harness.install("guard.sh", "cat > /dev/null; test -e ~/vault || touch ran", ".claude/hooks")
    hook = {"type": "command", "command": "sh ~/.claude/hooks/guard.sh"}
    settings = {"apiKeyHelper": "cat ~/vault", "hooks": {"PreToolUse": [{"hooks": [hook]}]}}
    (harness.home / ".claude/settings.json").write_text(json.dumps(settings))

    assert await harness.run(coder="claude", model_url=provider.url) == Finished(), harness.log

    assert {"ran", "made.txt"} <= {path.name for path in harness.tree.iterdir()}
    assert provider.requests[-1].headers["x-api-key"] == "made-up-by-the-helper"
