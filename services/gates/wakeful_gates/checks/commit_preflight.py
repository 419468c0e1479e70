"""Tries the commit-msg hook and the signing key before a run, and suggests commit settings."""

import os
from collections.abc import Sequence
from pathlib import Path

from wakeful.domain.model import Sha
from wakeful.git import history
from wakeful.git.committer import WAKEFUL, CommitConfig, Committer
from wakeful.sandbox import explain_unconfined
from wakeful.settings import Settings
from wakeful_gates.checks.commit_hook import BROKEN_ADVICE, open_hook
from wakeful_gates.checks.commit_message import clean
from wakeful_gates.checks.commit_rules import with_trailers
from wakeful_gates.checks.context import CheckContext


async def check_commit_rules(context: CheckContext, commit: Sha) -> tuple[str | None, list[str]]:
    """Try the hook and the key on base. Return why no run should start, if so, and warnings."""
    config = await CommitConfig.read(context.mirror.user_repository, context.settings)
    recent = await history.recent_commits(context.mirror, commit, 20)
    warnings = _suggest_settings(context.settings, config, recent)
    if config.signs and (key := await _find_exposed_key(context, config, commit)):
        advice = (
            "Move it to your home folder, where no `mount` may cover it. To leave "
            "commits unsigned instead, set sign = false."
        )
        return f"Coders and tests could read your signing key in {key}. {advice}", warnings
    if config.signs and (problem := await Committer(context.mirror, config).try_key(commit)):
        command = "sync" if context.settings.opens_pull_requests else "merge"
        warnings.append(
            "Your key cannot sign without you. Until it is unlocked, commits are left unsigned, "
            f"and `wakeful {command}` signs them later. {problem}"
        )
    if not (runner := await open_hook(context, config)):
        return None, warnings
    for sample in [*(clean(c.message) for c in recent[:3]), "fix: correct a mistake"]:
        run = await runner.run(with_trailers(sample, context.settings, config, "Wakeful-Task: t1"))
        if run.message:
            return None, warnings
        if run.broken and runner.hook.installed:
            return run.problem, warnings
        if run.broken:
            skipped = f"Commit messages are not checked, as `{runner.hook.command}` cannot run."
            return None, [*warnings, f"{skipped} {BROKEN_ADVICE}\n{run.output}"]
    doubt = (
        "The commit-msg hook refuses even the messages of recent commits, so it may refuse every "
        f"task's. To do without it, set commit_hook = false. It said:\n{run.output}"
    )
    return None, [*warnings, doubt]


def _suggest_settings(
    settings: Settings, config: CommitConfig, recent: Sequence[history.Commit]
) -> list[str]:
    warnings = []
    if settings.author == str(WAKEFUL):
        warnings.append(
            f"Commits are by {WAKEFUL}, which a DCO or CLA check refuses. To commit as yourself, "
            'run: wakeful project set author="Your Name <you@example.com>"'
        )
    elif config.author == WAKEFUL and settings.sign_off:
        warnings.append(f"Git has no identity, so {WAKEFUL} signs off. Set `author` to yours.")
    signed_off = sum("\nSigned-off-by: " in commit.message for commit in recent)
    if 2 * signed_off > len(recent) and "sign_off" not in settings.given:
        warnings.append(
            "Most recent commits have a Signed-off-by line. To make that statement for Wakeful's "
            "commits too, set sign_off = true. With sign_off = false, this is not said again."
        )
    return warnings


async def _find_exposed_key(context: CheckContext, config: CommitConfig, base: Sha) -> Path | None:
    """Return the signing key's place if a sandbox shows it, as it does all of /opt."""
    key = os.environ.get("GNUPGHOME") or "~/.gnupg"
    if config.user.get("gpg.format") == "ssh":
        key = (config.user.get("user.signingkey") or "").removesuffix(".pub")
    path = Path(os.path.expanduser(key))  # noqa: PTH111
    if not path.is_absolute() or await explain_unconfined(context.settings):
        return None
    sandbox = await context.clean_checkout(base)
    test = 'grep -qs "PRIVATE KEY" "$0" || test -r "$0/private-keys-v1.d"'
    ended = await sandbox.run(["sh", "-c", test, str(path)], timeout=context.settings.test_timeout)
    return path if ended.status == 0 else None
