"""Tests how each preset reads its program. Shell scripts print what the real programs would."""

import json
import time
from datetime import UTC, datetime

import pytest

from tests.coders.harness import printing
from wakeful.coders import choose_coder
from wakeful.coders.lineup import Lineup
from wakeful.coders.presets import PRESETS
from wakeful.coders.provider_errors import classify_error, seconds_until_reset
from wakeful.domain.round_results import Asked, Finished, GaveUp, Outage, OutOfBudget, Unavailable
from wakeful.foundation.errors import InvalidError
from wakeful.sandbox import sandbox_problem
from wakeful.settings import Settings


def result_event(**fields):
    return {"type": "result", "subtype": "success", **fields}


def text_event(text):
    return {"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}}


# Each of these programs exits 0.
RESULTS = [
    ("claude", [text_event("Error 429: rate limit is now handled."), result_event()], Finished),
    ("claude", [result_event(subtype="error_max_turns")], GaveUp),
    ("claude", [result_event(subtype="error_max_budget_usd")], OutOfBudget),
    (
        "claude",
        [result_event(is_error=True, result="Not logged in · Please run /login")],
        Unavailable,
    ),
    ("claude", [result_event(is_error=True, result="Credit balance is too low")], Unavailable),
    ("claude", [result_event(is_error=True, result="Prompt is too long")], GaveUp),
    ("codex", [{"type": "turn.completed", "usage": {}}], Finished),
    (
        "codex",
        [{"type": "error", "message": "Reconnecting... 1/5 (WebSocket protocol error)"}] * 5,
        Finished,
    ),
    ("codex", [{"type": "turn.failed", "error": {"message": "Usage limit hit."}}], Outage),
    ("gemini", [{"type": "result", "status": "success"}], Finished),
    (
        "gemini",
        [{"type": "error", "message": "Loop detected"}, {"type": "result", "status": "success"}],
        GaveUp,
    ),
    ("opencode", [{"type": "error", "error": {"name": "MessageOutputLengthError"}}], GaveUp),
    ("aider", ["litellm.AuthenticationError: no"], Unavailable),
    ("aider", ["litellm.RateLimitError: is what to catch.", "Tokens: 1k sent."], Finished),
    ("aider", ["Only 3 reflections allowed, stopping."], GaveUp),
    ("aider", ["QUESTION: Which colour?", "Tokens: 1k sent."], Asked),
]


@pytest.mark.parametrize(("coder", "lines", "kind"), RESULTS)
async def test_the_reported_result_overrides_the_exit_status(harness, coder, lines, kind):
    harness.install(coder, printing(*lines))

    assert isinstance(await harness.run(coder=coder), kind)


def gemini_piece(text):
    return {"type": "message", "role": "assistant", "content": text, "delta": True}


CLOSING_MESSAGES = [
    ("claude", [text_event("Looking."), result_event(result="All\ndone.")]),
    (
        "claude",
        [
            text_event("All\ndone."),
            text_event("A subagent's words.") | {"parent_tool_use_id": "t"},
            result_event(subtype="error_max_turns"),
        ],
    ),
    (
        "codex",
        [
            {"type": "item.completed", "item": {"type": kind, "text": text}}
            for kind, text in [
                ("agent_message", "Looking."),
                ("agent_message", "All\ndone."),
                ("reasoning", "Hm."),
            ]
        ],
    ),
    (
        "gemini",
        [
            gemini_piece("Looking."),
            {"type": "tool_use", "tool_name": "ls"},
            *map(gemini_piece, ["All", "\n", "done."]),
        ],
    ),
    ("opencode", [{"type": "text", "part": {"text": text}} for text in ("Looking.", "All\ndone.")]),
    ("aider", ["Aider v0.86.2", "**SUMMARY:** All", "done.", "Tokens: 1k sent.", "Applied edit"]),
]


@pytest.mark.parametrize(("coder", "lines"), CLOSING_MESSAGES)
async def test_the_last_message_is_the_summary(harness, coder, lines):
    harness.install(coder, printing(*lines))

    await harness.run(coder=coder)

    assert (harness.report.summary, harness.report.complete) == ("All\ndone.", True)


async def test_aider_reports_in_its_reply_since_it_cannot_write_the_result_file(harness):
    said = ("INCOMPLETE: No tests.", "COMMIT MESSAGE: Add x", "FOLLOW-UP: Fix y", "Tokens: 1k")
    harness.install("aider", printing(*said))

    await harness.run(coder="aider")

    report = harness.report
    assert (report.summary, report.complete, report.commit_message) == ("No tests.", False, "Add x")
    assert [follow_up.title for follow_up in report.follow_ups] == ["Fix y"]


async def test_opencode_is_stopped_when_summarising_does_not_make_its_prompt_fit(harness):
    error = 'message="stream error" small=false error.error="exceeds the available context size"'
    harness.install("opencode", f"{printing(*[error] * 3).strip()} >&2")

    assert await harness.run(coder="opencode") == GaveUp(
        "model", "exceeds the available context size"
    )


@pytest.mark.parametrize(
    "message", ["Context size has been exceeded.", "Failed to parse input at pos 12: <tool_call>"]
)
def test_a_local_servers_error_about_the_model_is_no_outage(message):
    assert classify_error(message, "", status=500) == GaveUp("model", message)


async def test_a_subscriptions_limit_pauses_until_its_reset(harness):
    limit = {"rate_limit_info": {"status": "rejected", "resetsAt": int(time.time()) + 7200}}
    harness.install(
        "claude", printing(limit, result_event(is_error=True, result="You've hit your limit"))
    )

    result = await harness.run(coder="claude")

    assert 6900 < result.retry_after_seconds <= 7200


@pytest.mark.parametrize("coder", PRESETS)
async def test_a_missing_program_says_how_to_install_it(harness, coder):
    assert PRESETS[coder].install_command in await harness.problem(coder=coder)
    assert isinstance(await harness.run(coder=coder), Unavailable)


@pytest.mark.parametrize("coder", PRESETS)
async def test_a_program_that_is_logged_out_says_how_to_log_in(harness, coder):
    harness.install(coder, '[ "$1" = --version ]')

    assert PRESETS[coder].login_hint in await harness.problem(coder=coder)


@pytest.mark.parametrize("coder", PRESETS)
async def test_a_crash_fails_and_the_prompt_is_not_on_the_command_line(harness, coder):
    harness.install(coder, 'echo "$@" > arguments; echo "[1, 2"; echo Segfault >&2; exit 139')

    result = await harness.run("Words of the task", coder=coder)

    assert (result.origin, "Segfault" in result.reason) == ("infra", True)
    assert "Words" not in (harness.tree / "arguments").read_text()


async def test_claude_sees_its_login_and_no_other_secret(harness, monkeypatch):
    (harness.home / ".claude").mkdir()
    login = {"claudeAiOauth": {"scopes": ["user:inference"]}}
    (harness.home / ".claude/.credentials.json").write_text(json.dumps(login))
    monkeypatch.setenv("STRIPE_API_KEY", "not-for-coders")
    harness.install("claude", 'cat "$HOME/.claude/.credentials.json" > login; env > variables')

    await harness.run(coder="claude")

    assert json.loads((harness.tree / "login").read_text()) == login
    assert choose_coder(Settings()).prepaid
    if not await sandbox_problem():
        assert "not-for-coders" not in (harness.tree / "variables").read_text()
    monkeypatch.setenv("ANTHROPIC_API_KEY", "a-key")
    assert not choose_coder(Settings()).prepaid


async def test_claude_keeps_to_its_subscription_when_the_key_is_a_fallbacks(harness, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "for-builtin")
    harness.install("claude", "env > variables")

    async def sees_key_and_is_prepaid(*fallback):
        settings = Lineup(Settings(fallback=fallback)).own.settings
        await harness.run(coder="claude", shares_keys=settings.shares_keys)
        seen = (harness.tree / "variables").read_text()
        return "for-builtin" in seen, choose_coder(settings).prepaid

    assert await sees_key_and_is_prepaid("builtin") == (True, False)
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", "a-subscription")
    assert await sees_key_and_is_prepaid("builtin") == (False, True)
    assert await sees_key_and_is_prepaid("codex") == (True, False)


async def test_the_default_coder_is_the_first_installed_that_can_run_the_model(harness):
    with pytest.raises(InvalidError, match="No coder was found"):
        choose_coder(Settings())
    assert choose_coder(Settings(model="claude-sonnet-5-5")).name == "builtin"
    harness.install("claude")
    harness.install("codex")

    assert choose_coder(Settings()).name == "claude"
    assert choose_coder(Settings(model="gpt-6.1-sol")).name == "codex"
    assert choose_coder(Settings(model_url="http://127.0.0.1:11434")).name == "builtin"


@pytest.mark.parametrize("coder", ["opencode", "aider"])
def test_a_program_that_would_ignore_model_url_is_refused(coder):
    with pytest.raises(InvalidError, match="--model"):
        choose_coder(Settings(coder=coder, model_url="http://127.0.0.1:11434"))
    assert choose_coder(Settings(coder=coder, model_url="http://127.0.0.1:11434", model="qwen3"))


@pytest.mark.parametrize(
    ("message", "seconds"),
    [
        ("Please try again in 2h 5m.", 7500),
        ("Please retry in 1.5s", 1.5),
        ("resets 3pm (Europe/Paris)", 2 * 3600 + 59),
        ("resets 9:30am (UTC)", 21.5 * 3600 + 59),
        ("resets Jan 2, 12am (UTC)", 2.5 * 86400 + 59),
        ("Come back some time.", None),
    ],
)
def test_a_reset_time_is_read_as_providers_write_it(message, seconds):
    assert seconds_until_reset(message, datetime(2025, 12, 30, 12, tzinfo=UTC)) == seconds


@pytest.mark.parametrize(
    ("status", "kind"),
    [(400, GaveUp), (401, Unavailable), (402, Unavailable), (429, Outage), (529, Outage)],
)
def test_the_http_status_decides_whether_to_wait(status, kind):
    assert isinstance(classify_error("No.", login_hint="Log in.", status=status), kind)
