"""Checks a task's commit message against the repository's rules, and those rules before a run."""

import asyncio
import os
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from wakeful.domain.gate_results import Finding, GateResult
from wakeful.domain.model import CoderReport, Sha, TaskSpec
from wakeful.git import history
from wakeful.git.committer import WAKEFUL, CommitConfig, Committer
from wakeful.sandbox import sandbox_problem
from wakeful.settings import Settings
from wakeful_gates.checks.commit_hook import HookRunner, find_hook
from wakeful_gates.checks.commit_message import (
    add_trailers,
    clean,
    described_message,
    title_message,
)
from wakeful_gates.checks.context import CheckContext, GateFault
from wakeful_gates.checks.diff import ChangedFile, Diff, find_extra_lines
from wakeful_gates.checks.secrets import Secret, find_secrets

_HOW_TO_GIVE = (
    'Give another as your commit_message, by writing {"commit_message": "…"} as JSON to the file '
    "that the environment variable WAKEFUL_RESULT_FILE names. No file need change for that."
)
_BROKEN = "The repository's commit-msg hook cannot run."
_BROKEN_ADVICE = (
    "It runs in the sandbox, in a checkout of base. Have `setup` install what it needs, or pass "
    "that with --mount and --env."
)


async def draft_messages(spec: TaskSpec, report: CoderReport, diff: Diff) -> list[str]:
    """Return the messages that the task's commit may have, best first, without trailers.

    The coder cannot edit a description, so one that holds a secret is left out.
    """
    if own := clean(report.commit_message or ""):
        return [own]
    described, title = described_message(spec), title_message(spec)
    if described == title or await find_message_secrets(diff, described):
        return [title]
    return [described, title]


async def find_message_secrets(diff: Diff, message: str) -> list[Secret]:
    """Return the secrets in a message, found as in a new file."""
    file = ChangedFile("The commit message", None, message, find_extra_lines(message, ""))
    secrets = await asyncio.to_thread(find_secrets, Diff(diff.base, diff.commit, [file]))
    where = "in the message, so give another as commit_message in the result file"
    return [replace(secret, kind=f"{secret.kind}, {where}") for secret in secrets]


def with_trailers(message: str, settings: Settings, config: CommitConfig, *ours: str) -> str:
    """Add our own trailers, and the author's sign-off if the settings ask for it."""
    sign_off = [f"Signed-off-by: {config.author}"] if settings.sign_off else []
    return add_trailers(message, *ours, *sign_off)


async def check_message(
    context: CheckContext, spec: TaskSpec, drafts: Sequence[str], qa: GateResult
) -> GateResult:
    """Return QA's result with the message that is to land, or with the hook's refusal."""
    message, refusal = await finish_message(context, drafts, f"Wakeful-Task: {spec.key}")
    if refusal is None:
        return replace(qa, commit_message=message)
    finding = Finding(
        f"The commit-msg hook said:\n{refusal}\n"
        f"The message was:\n{drafts[-1][:1000]}\n{_HOW_TO_GIVE}"
    )
    summary = "The commit-msg hook refuses the message" if qa.passed else qa.summary
    return replace(qa, passed=False, summary=summary, findings=(finding, *qa.findings))


async def finish_message(
    context: CheckContext, drafts: Sequence[str], *ours: str
) -> tuple[str, str | None]:
    """Add trailers to the first draft that the hook accepts, and return it as the hook left it.

    If it accepts none, also return what it said about the last. Raise GateFault if it cannot run.
    """
    config = await CommitConfig.read(context.mirror.user_repository, context.settings)
    runner = await _hook_runner(context, config)
    for draft in drafts:
        message = with_trailers(draft, context.settings, config, *ours)
        run = await runner.run(message) if runner else None
        if not runner or not run or (run.broken and not runner.hook.installed):
            return message, None
        if run.broken:
            raise GateFault(f"{_BROKEN} {_BROKEN_ADVICE}\n{run.output}")
        if run.message:
            return with_trailers(run.message, context.settings, config, *ours), None
    return message, run.output if run else None


async def check_commit_rules(context: CheckContext, commit: Sha) -> tuple[str | None, list[str]]:
    """Try the hook and the key on base. Return why no run should start, if so, and warnings."""
    config = await CommitConfig.read(context.mirror.user_repository, context.settings)
    recent = await history.recent_commits(context.mirror, commit, 20)
    warnings = _suggest_settings(context.settings, config, recent)
    if config.signs and (key := await _find_exposed_key(context, config, commit)):
        advice = "Move it to your home folder, where no `mount` may cover it."
        return f"Coders and tests could read your signing key in {key}. {advice}", warnings
    if config.signs and (problem := await Committer(context.mirror, config).try_key(commit)):
        command = "sync" if context.settings.opens_pull_requests else "merge"
        warnings.append(
            "Your key cannot sign without you. Until it is unlocked, commits are left unsigned, "
            f"and `wakeful {command}` signs them later. {problem}"
        )
    if not (runner := await _hook_runner(context, config)):
        return None, warnings
    for sample in [*(clean(c.message) for c in recent[:3]), "fix: correct a mistake"]:
        run = await runner.run(with_trailers(sample, context.settings, config, "Wakeful-Task: t1"))
        if run.message:
            return None, warnings
        if run.broken and runner.hook.installed:
            return f"{_BROKEN} {_BROKEN_ADVICE}\n{run.output}", warnings
        if run.broken:
            skipped = f"Commit messages are not checked, as `{runner.hook.command}` cannot run."
            return None, [*warnings, f"{skipped} {_BROKEN_ADVICE}\n{run.output}"]
    doubt = (
        "The commit-msg hook refuses even the messages of recent commits, so it may refuse every "
        f"task's. It said:\n{run.output}"
    )
    return None, [*warnings, doubt]


async def _hook_runner(context: CheckContext, config: CommitConfig) -> HookRunner | None:
    base = context.toolchain.commit
    assert base
    hook = await find_hook(context, config, base)
    return HookRunner(context, config, hook, base) if hook else None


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
    if config.values.get("gpg.format") == "ssh":
        key = config.values.get("user.signingkey", "").removesuffix(".pub")
    path = Path(os.path.expanduser(key))  # noqa: PTH111
    if not path.is_absolute() or context.settings.sandbox == "off" or await sandbox_problem():
        return None
    sandbox = await context.clean_checkout(base)
    test = 'grep -qs "PRIVATE KEY" "$0" || test -r "$0/private-keys-v1.d"'
    ended = await sandbox.run(["sh", "-c", test, str(path)], timeout=context.settings.test_timeout)
    return path if ended.status == 0 else None
