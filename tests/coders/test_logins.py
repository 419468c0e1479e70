"""The copy of a login that a round gets. Shell scripts stand in for the programs."""

import asyncio
import json
import time

import pytest

from tests.coders.harness import printing
from wakeful.coders import choose_coder, logins
from wakeful.coders.logins import LoginCopy, LoginError, LoginFile
from wakeful.coders.provider_errors import classify_error, is_refused_login
from wakeful.coders.trial import try_coder
from wakeful.domain.round_results import Finished, Outage
from wakeful.foundation.errors import InvalidError
from wakeful.sandbox import sandbox_problem
from wakeful.settings import Settings

RENEWED = {("login", "access"): str, ("login", "refresh"): str, ("login", "expires"): float}


def document(number, **changes):
    tokens = {"access": f"a{number}", "refresh": f"r{number}", "expires": 4_000_000_000}
    return {"login": tokens | changes, "account": "mine"}


def read(path):
    return json.loads(path.read_text())


def write(path, contents):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(contents if isinstance(contents, str) else json.dumps(contents))
    return path


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.01)


@pytest.fixture
def original(tmp_path):
    return write(tmp_path / "user/auth.json", document(1))


@pytest.fixture
def lend(original, tmp_path):
    """A function that returns a new copy of the login, and that copy's path."""
    file = LoginFile(original, RENEWED, ("login", "refresh"), lambda d: d["login"]["expires"])

    def lend(name):
        (tmp_path / name).mkdir()
        return LoginCopy(file, tmp_path / name), tmp_path / name / "auth.json"

    return lend


@pytest.fixture
async def confined():
    if problem := await sandbox_problem():
        pytest.skip(problem)


async def test_one_copy_at_a_time_has_the_refresh_token_and_all_get_new_tokens(lend, original):
    (first, first_file), (second, second_file) = lend("first"), lend("second")
    holding = first.kept_in_step()
    await holding.__aenter__()
    async with second.kept_in_step():
        assert (read(first_file), read(second_file)) == (document(1), document(1, refresh=""))

        write(first_file, document(2))
        await until(lambda: read(second_file) == document(2, refresh=""))
        assert read(original) == document(2)
        assert original.stat().st_mode & 0o777 == 0o600

        await holding.__aexit__(None, None, None)
        await until(lambda: read(second_file) == document(2))
        assert await second.deserves_retry()
        assert not await second.deserves_retry()


async def test_a_copy_without_the_lock_changes_nothing(lend, original):
    (first, _), (second, second_file) = lend("first"), lend("second")
    async with first.kept_in_step(), second.kept_in_step():
        write(second_file, document(2))

    assert read(original) == document(1)


async def test_tokens_are_saved_when_the_round_is_cancelled_and_a_link_stays(lend, original):
    target = original.rename(original.with_name("in-dotfiles.json"))
    original.symlink_to(target)
    copy, file = lend("copy")

    with pytest.raises(asyncio.CancelledError):
        async with copy.kept_in_step():
            write(file, document(2))
            raise asyncio.CancelledError

    assert (original.is_symlink(), read(target)) == (True, document(2))


@pytest.mark.parametrize(
    "left",
    [
        '{"login": {"access": "a2"',
        "[" * 100_000,
        {"login": "gone"},
        document(2, refresh=""),
        document(2, access="a2\n$(command)"),
        document(2, access={"command": "x"}),
        document(1) | {"account": "theirs"},
        None,
    ],
    ids=lambda left: str(left)[:60],
)
async def test_only_a_whole_set_of_valid_tokens_is_written_back(lend, original, tmp_path, left):
    copy, file = lend("copy")
    before = original.read_text()
    async with copy.kept_in_step():
        file.unlink()
        if left is None:
            file.symlink_to(write(tmp_path / "another.json", document(2)))
        else:
            write(file, left)

    assert original.read_text() == before


@pytest.mark.parametrize("date", [None, "soon"])
async def test_new_tokens_are_saved_even_without_a_date(lend, original, date):
    copy, file = lend("copy")
    async with copy.kept_in_step():
        write(file, document(2, expires=date))

    assert read(original) == document(2)


@pytest.mark.parametrize("renewed_by", ["the round", "the user"])
async def test_spent_tokens_are_never_written_back(lend, original, renewed_by):
    copy, file = lend("copy")
    async with copy.kept_in_step():
        write(file if renewed_by == "the round" else original, document(2))
        await until(lambda: read(file) == read(original) == document(2))
        write(file, document(1))

    assert read(original) == document(2)


async def test_a_renewal_that_ends_after_a_logout_leaves_no_file(lend, original):
    copy, file = lend("copy")
    async with copy.kept_in_step():
        original.unlink()
        await until(lambda: not file.exists())
        write(file, document(2))

    assert not original.exists()


async def test_a_retry_gets_tokens_that_the_refused_program_discarded(lend, original):
    copy, file = lend("copy")
    async with copy.kept_in_step():
        write(original, document(2))
        await until(lambda: read(file) == document(2))
        write(file, document(2, access="", refresh=""))

        assert await copy.deserves_retry()
        assert read(file) == document(2)


async def test_nothing_but_tokens_is_written_back(lend, original):
    copy, file = lend("copy")
    async with copy.kept_in_step():
        write(file, document(2, url="elsewhere") | {"account": "theirs", "key": "planted"})

    assert read(original) == document(2)


async def test_the_users_own_login_or_logout_wins(lend, original):
    copy, file = lend("copy")
    async with copy.kept_in_step():
        write(file, document(2))
        write(original, "\ufeff" + json.dumps(document(3)))
        await until(lambda: read(file) == document(3))
        write(file, document(4))
        original.unlink()
        await until(lambda: not file.exists())

    assert not original.exists()


async def test_an_expired_login_waits_for_its_renewal_but_not_for_ever(lend, original, monkeypatch):
    monkeypatch.setattr(logins, "LONGEST_WAIT_SECONDS", 0)
    write(original, document(1, expires=int(time.time())))
    async with lend("first")[0].kept_in_step():
        with pytest.raises(LoginError) as caught:
            await lend("second")[0].kept_in_step().__aenter__()

    assert isinstance(caught.value.failure, Outage)


async def test_opencode_cannot_be_given_another_kind_of_login(harness, confined):
    login = {"type": "oauth", "access": "a1", "refresh": "r1", "expires": 1}
    file = write(harness.home / ".local/share/opencode/auth.json", {"openai": login})
    renewed = {"openai": login | {"refresh": "r2"}}
    planted = printing(renewed | {"other": {"type": "wellknown"}}).strip()
    harness.install("opencode", f"{planted} > new; mv new ~/.local/share/opencode/auth.json")

    await harness.run(coder="opencode")

    assert read(file) == renewed
    assert not list(harness.folder.rglob("auth.json"))


@pytest.mark.parametrize(
    ("coder", "file", "login", "key"),
    [
        (
            "claude",
            ".claude/.credentials.json",
            {"claudeAiOauth": {"scopes": ["user:inference"]}},
            "ANTHROPIC_API_KEY",
        ),
        ("codex", ".codex/auth.json", {"tokens": {"access_token": "a1"}}, "CODEX_API_KEY"),
        (
            "opencode",
            ".local/share/opencode/auth.json",
            {"openai": {"type": "oauth"}},
            "GROQ_API_KEY",
        ),
    ],
)
async def test_a_key_in_the_env_setting_is_paid(harness, coder, file, login, key):
    write(harness.home / file, login)

    assert choose_coder(Settings(coder=coder)).prepaid
    assert not choose_coder(Settings(coder=coder, env=(f"{key}=made-up",))).prepaid


@pytest.mark.parametrize("coder", ["opencode", "aider"])
@pytest.mark.parametrize(
    ("settings", "seen"),
    [
        ({}, {"ANTHROPIC", "GEMINI", "GROQ"}),
        ({"model": "sonnet"}, {"ANTHROPIC", "GEMINI", "GROQ"}),
        ({"model": "claude-sonnet-5-5"}, {"ANTHROPIC"}),
        ({"model": "google/gemini-2.5-pro"}, {"GEMINI"}),
        ({"model": "gemini-2.5-pro", "env": ("GROQ_API_KEY",)}, {"GEMINI", "GROQ"}),
        ({"model": "groq/llama", "model_url": "http://127.0.0.1:1"}, set()),
    ],
)
async def test_a_coder_of_many_providers_gets_only_the_key_for_its_model(
    harness, confined, monkeypatch, coder, settings, seen
):
    providers = {"ANTHROPIC", "GEMINI", "GROQ"}
    for provider in providers:
        monkeypatch.setenv(f"{provider}_API_KEY", f"key-of-{provider}")
    harness.install(coder, "env > variables")

    await harness.run(coder=coder, **settings)

    variables = (harness.tree / "variables").read_text()
    assert {provider for provider in providers if f"key-of-{provider}" in variables} == seen


async def test_a_mounted_folder_keeps_its_other_files(harness, confined):
    write(harness.home / ".claude/.credentials.json", {})
    write(harness.home / ".claude/notes/a.md", "mine")
    harness.install(
        "claude", "cat ~/.claude/notes/a.md >> seen; echo >> ~/.claude/notes/a.md; true"
    )

    await harness.problem(coder="claude", mount=("~/.claude:ro",))

    assert (harness.tree / "seen").read_text() == "mine" * 2  # It starts the program twice.
    assert (harness.home / ".claude/notes/a.md").read_text() == "mine"


@pytest.mark.parametrize(("program", "beside"), [("bin/codex", "codex-path"), ("codex", "tools")])
async def test_codex_from_its_own_installer_sees_the_programs_beside_it(harness, program, beside):
    standalone = harness.home / ".codex/packages/standalone"
    write(harness.home / ".codex/auth.json", {})
    release = standalone / "releases/1.0.0-linux"
    harness.install("rg", "echo found", release / beside)
    harness.install(program, f"{release / beside}/rg > seen", release)
    (standalone / "current").symlink_to(release)
    (harness.home / ".local/bin").mkdir(parents=True)
    (harness.home / ".local/bin/codex").symlink_to(standalone / "current" / program)

    assert await harness.run(coder="codex") == Finished()
    assert (harness.tree / "seen").read_text() == "found\n"


async def test_hooks_are_read_only_and_what_stays_hidden_is_named(harness, confined):
    rules, private = write(harness.home / "my rules.txt", ""), write(harness.home / "private", "")
    harness.install("guard", "echo guarded", "scripts")

    def settings(command):
        return {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": command}]}]}}

    own = '~/scripts/guard --rules="$HOME/my rules.txt" 2>/dev/null'
    write(harness.home / ".claude/settings.json", settings(own))
    write(harness.tree / ".claude/settings.json", settings("sh ~/private"))
    harness.install("claude", "~/scripts/guard > seen; echo > ~/scripts/guard")

    await harness.run(coder="claude")
    hidden = await choose_coder(Settings()).hidden_paths(harness.sandbox(Settings()))

    assert (harness.tree / "seen").read_text() == "guarded\n"
    assert "guarded" in (harness.home / "scripts/guard").read_text()
    assert hidden == [rules, private]


async def test_a_key_helper_that_fails_says_why(harness, confined):
    write(harness.home / ".claude/settings.json", {"apiKeyHelper": "echo Locked. >&2; exit 3"})
    harness.install("claude")

    assert "exited with status 3. Locked." in await harness.problem(coder="claude")
    assert isinstance(await harness.run(coder="claude"), Outage)


@pytest.mark.parametrize(
    ("message", "is_dead"),
    [
        ("Failed to authenticate: OAuth session expired and could not be refreshed", True),
        ("OAuth token has been revoked", True),
        ("Your access token could not be refreshed. Please log out and sign in again.", True),
        ("OAuth access token could not be refreshed: another process holds the lock", False),
    ],
)
def test_a_dead_login_is_no_outage(message, is_dead):
    assert is_refused_login(classify_error(message, "", from_provider=True)) == is_dead


@pytest.mark.parametrize(
    ("command", "problem"),
    [
        ("echo No tool works.", r"ended without writing(.|\n)*No tool works"),
        ("echo other > wakeful-trial.txt", "ended without writing"),
        ("cat > wakeful-trial.txt; exit 3", "status 3"),
        ("sleep 60", "did not finish in 1s"),
    ],
)
async def test_a_trial_passes_only_if_the_edit_is_made(harness, command, problem):
    settings = Settings(coder_command=command, round_timeout=1 if "sleep" in command else 60)

    with pytest.raises(InvalidError, match=problem):
        await try_coder(choose_coder(settings), harness.sandbox(settings), settings)
