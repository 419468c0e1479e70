"""Checks a task's commit message against the repository's rules."""

import asyncio
from collections.abc import Sequence

from msgspec.structs import replace

from wakeful.domain.gate_results import Finding, GateResult
from wakeful.domain.model import CoderReport, TaskSpec
from wakeful.git.committer import CommitConfig
from wakeful.settings import Settings
from wakeful_gates.checks.commit_hook import open_hook
from wakeful_gates.checks.commit_message import (
    add_trailers,
    clean,
    described_message,
    title_message,
)
from wakeful_gates.checks.context import CheckContext, GateFault
from wakeful_gates.checks.secrets import Secret, find_secrets_in_text

_HOW_TO_GIVE = (
    'Give another as your commit_message, by writing {"commit_message": "…"} as JSON to the file '
    "that the environment variable WAKEFUL_RESULT_FILE names. No file need change for that."
)


async def draft_messages(spec: TaskSpec, report: CoderReport) -> list[str]:
    """Return the messages that the task's commit may have, best first, without trailers.

    The coder cannot edit a description, so one that holds a secret is left out.
    """
    if own := clean(report.commit_message or ""):
        return [own]
    described, title = described_message(spec), title_message(spec)
    if described == title or await find_message_secrets(described):
        return [title]
    return [described, title]


async def find_message_secrets(message: str) -> list[Secret]:
    """Return the secrets in a commit message, each with advice on how to replace the message."""
    secrets = await asyncio.to_thread(find_secrets_in_text, "The commit message", message)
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
    runner = await open_hook(context, config)
    for draft in drafts:
        message = with_trailers(draft, context.settings, config, *ours)
        run = await runner.run(message) if runner else None
        if not runner or not run or (run.broken and not runner.hook.installed):
            return message, None
        if run.broken:
            raise GateFault(run.problem)
        if run.message:
            return with_trailers(run.message, context.settings, config, *ours), None
    return message, run.output if run else None
