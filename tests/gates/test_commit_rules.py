"""The checks of a commit's message: SecOps, the sign-off and real commit-msg hooks."""

import asyncio

import pytest

from tests.delivery.signing_keys import USER, GitUser
from tests.gates.harness import SHOP, Verdict, made_up_key
from wakeful.domain.model import CoderReport, TaskSpec
from wakeful.sandbox import sandbox_problem
from wakeful_gates.checks import GateFault, run_gates
from wakeful_gates.checks.commit_preflight import check_commit_rules

CONVENTIONAL = '#!/bin/sh\ngrep -q "^fix: " "$1" || { echo "Begin with a type."; exit 1; }\n'


@pytest.fixture(autouse=True)
def ada(harness, tmp_path, monkeypatch):
    harness.settings["test"] = "none"
    harness.repository.commit({"notes.txt": "A note.\n"})
    return GitUser(tmp_path, monkeypatch)


def install(harness, text, path=".git/hooks/commit-msg"):
    file = harness.repository.path / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    file.chmod(0o755)


def judge(harness, message=None, description=""):
    """Judge the repository's last commit, and return the verdict with the message to land."""

    async def run():
        spec = TaskSpec(key="t1", title="Count the prices", description=description)
        span = (harness.base, harness.repository.tip("main"))
        report = CoderReport(commit_message=message)
        return await run_gates(await harness.make_context(), spec, *span, report)

    verdict = Verdict(asyncio.run(run()))
    verdict.message = verdict.results[0].commit_message
    return verdict


def check_rules(harness):
    async def run():
        return await check_commit_rules(await harness.make_context(), harness.base)

    return asyncio.run(run())


def test_the_message_is_the_coders_or_else_the_title_and_description(harness):
    assert judge(harness, None, "Why.").message == "Count the prices\n\nWhy.\n\nWakeful-Task: t1\n"
    harness.settings["sign_off"] = True
    verdict = judge(harness, "Add count\n\nSigned-off-by: Bob <bob@example.com>")
    assert verdict.message == f"Add count\n\nWakeful-Task: t1\nSigned-off-by: {USER}\n"


def test_a_secret_rejects_the_coders_message_and_drops_a_description(harness):
    verdict = judge(harness, f"Add count\n\nTried with {made_up_key()}")
    assert not verdict.passed
    assert "commit_message" in verdict.findings
    assert made_up_key() not in repr(verdict.results)
    verdict = judge(harness, None, f"Use {made_up_key()}")
    assert (verdict.passed, verdict.message) == (True, "Count the prices\n\nWakeful-Task: t1\n")


def test_a_refusal_says_how_to_give_a_message(harness):
    install(harness, CONVENTIONAL)
    verdict = judge(harness)
    assert not verdict.passed
    assert "Begin with a type." in verdict.findings
    assert '{"commit_message"' in verdict.findings
    assert judge(harness, "fix: count").passed


def test_the_title_alone_is_tried_before_a_round_is_spent(harness):
    install(harness, '#!/bin/sh\n! grep -q ".\\{73\\}" "$1"\n')
    assert judge(harness, None, "long " * 20).message == "Count the prices\n\nWakeful-Task: t1\n"


def test_a_hook_may_rewrite_the_message_but_our_trailer_stays(harness, ada):
    script = 'sed -i /Wakeful/d "$1"; echo "Change-Id: I-$(git config user.email)" >> "$1"'
    install(harness, f"#!/bin/sh\n{script}\n", ada.folder / "hooks/commit-msg")
    ada.configure(f"[core]\nhooksPath = {ada.folder}/hooks")
    expected = "Add count\n\nChange-Id: I-ada@example.com\nWakeful-Task: t1\n"
    assert judge(harness, "Add count").message == expected


@pytest.mark.parametrize("how", ["hooksPath", "link", "husky", "not installed"])
def test_a_tracked_hook_comes_from_base_and_not_from_the_change(harness, how):
    repository = harness.repository
    install(harness, CONVENTIONAL, ".husky/commit-msg")
    harness.base = repository.commit({".husky/_/.gitignore": "*\n"})
    if how == "link":
        (repository.path / ".git/hooks/commit-msg").symlink_to("../../.husky/commit-msg")
    elif how == "husky":
        install(harness, '#!/bin/sh\nsh -e "${0%/*}/../commit-msg" "$@"\n', ".husky/_/commit-msg")
    # The user's checkout has the change too, as it does while they look at the target.
    install(harness, "#!/bin/sh\n", ".husky/commit-msg")
    repository.commit({})
    if how in ("hooksPath", "husky"):
        repository.git("config", "core.hooksPath", ".husky/_" if how == "husky" else ".husky")
    assert "Begin with a type." in judge(harness, "Add count").findings


def test_a_hook_that_git_would_not_run_is_not_run(harness):
    install(harness, CONVENTIONAL)
    (harness.repository.path / ".git/hooks/commit-msg").chmod(0o644)
    assert judge(harness).passed


def test_a_hook_gets_what_setup_installs(harness):
    harness.settings["setup"] = "echo true > installed"
    install(harness, "#!/bin/sh\nsh installed\n")
    assert judge(harness).passed


def test_a_hook_runs_confined_and_cannot_read_the_key(harness, ada):
    if problem := asyncio.run(sandbox_problem()):
        pytest.skip(problem)
    ada.sign_with_ssh()
    harness.settings["sandbox"] = "required"
    install(
        harness, f"#!/bin/sh\n! test -e {ada.key} && ! test -e {harness.repository.path}/.git\n"
    )
    assert judge(harness).passed
    harness.settings["mount"] = (str(ada.folder),)
    refusal, _ = check_rules(harness)
    assert "could read your signing key" in refusal
    assert "sign = false" in refusal
    harness.settings["sign"] = False
    assert check_rules(harness)[0] is None


def test_the_default_gnupg_folder_counts_as_the_key(harness, tmp_path, monkeypatch):
    if problem := asyncio.run(sandbox_problem()):
        pytest.skip(problem)
    monkeypatch.delenv("GNUPGHOME", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    (tmp_path / "home/.gnupg/private-keys-v1.d").mkdir(parents=True)
    harness.repository.git("config", "gpg.program", "false")
    harness.settings |= {"sandbox": "required", "sign": True, "mount": ("~/.gnupg",)}
    assert "could read your signing key" in (check_rules(harness)[0] or "")


def test_husky_counts_as_only_declared_until_it_is_installed(harness):
    harness.set_base(SHOP | {".husky/commit-msg": CONVENTIONAL})
    harness.repository.git("config", "core.hooksPath", ".husky/_")
    assert check_rules(harness) == (None, [])


@pytest.mark.parametrize("checker", ["absent-checker", "git absent-checker"])
def test_a_hook_that_cannot_run_refuses_the_run_and_blames_no_coder(harness, checker):
    install(harness, f'#!/bin/sh\n{checker} "$1" || exit 1\n')
    refusal, _ = check_rules(harness)
    assert "cannot run" in refusal
    assert "absent-checker" in refusal
    with pytest.raises(GateFault, match="cannot run"):
        judge(harness)

    assert "commit_hook = false" in refusal
    harness.settings["commit_hook"] = False
    assert check_rules(harness) == (None, [])
    assert judge(harness).passed


def test_a_hook_that_is_only_declared_and_cannot_run_gives_a_warning(harness):
    harness.set_base(SHOP | {".husky/commit-msg": "absent-checker $1\n"})
    refusal, (warning,) = check_rules(harness)
    assert (refusal, warning.split(",")[0]) == (None, "Commit messages are not checked")
    harness.repository.commit({"more.txt": "More.\n"})
    assert judge(harness).passed


def test_a_strict_hook_is_not_taken_for_a_broken_one(harness):
    install(harness, CONVENTIONAL)
    assert check_rules(harness) == (None, [])
    install(harness, "#!/bin/sh\necho Ticket not found.\nexit 1\n")
    refusal, (warning,) = check_rules(harness)
    assert refusal is None
    assert "Ticket not found." in warning


def test_author_and_sign_off_are_suggested_and_a_locked_key_is_named(harness, ada):
    for name in "abcd":
        harness.base = harness.repository.commit({name: "1"}, f"Add\n\nSigned-off-by: {USER}")
    harness.settings["author"] = "Wakeful <wakeful@localhost>"
    ada.sign_with_ssh()
    ada.lock_key()
    _, (author, sign_off, key) = check_rules(harness)
    assert "project set author=" in author
    assert "sign_off = true" in sign_off
    assert "`wakeful merge` signs" in key
