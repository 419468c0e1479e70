"""The titles, bodies and comments that Wakeful writes on a forge.

Whatever a person, a coder or a test wrote goes inside a code fence. There it mentions nobody, and
GitLab does not take it for a command.
"""

import re
import shlex
from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from wakeful.domain.gate_results import GateResult
from wakeful.domain.model import Task, TaskSpec
from wakeful.domain.pulls import StoredPull
from wakeful.foundation.text import cut_middle, one_line, plain
from wakeful.settings.forge_address import forge_token
from wakeful.settings.trackers import tracker_tokens
from wakeful_gates.checks.secrets import without_secrets

_TITLE_LENGTH = 200
_QUOTE_LENGTH = 12_000
_MAX_LISTED = 200
_FLAGGED = "**Flagged.** The gates have doubts that the coder did not remove. Review these first:"
# Keywords that close an issue. GitLab acts on them inside a fence too, and so does any forge in the
# message of a squash.
_CLOSING = re.compile(
    r"\b((?:clos|fix|resolv|implement)\w{0,3}:?)\s+(?=(?:issues? +)?\S{0,300}(?:#|/|GH-)\d)", re.I
)


class TargetCommit(Struct, frozen=True):
    """A commit of the target, and the issue that it resolves."""

    subject: str
    issue: int | None


def title(text: str) -> str:
    return one_line(text)[:_TITLE_LENGTH] or "Untitled"


def task_body(
    spec: TaskSpec, pull: StoredPull, issue: int | None, parent_urls: Sequence[str], base: str
) -> str:
    """Write the body of a task's pull request. `parent_urls` must be merged before it."""
    assert pull.revision
    summary = pull.revision.summary
    warnings = [str(warning) for result in pull.revision.results for warning in result.warnings]
    parts = [_FLAGGED, fenced("\n".join(warnings))] if warnings else []
    if summary:
        parts += ["The coder says:", fenced(without_secrets(summary))]
    parts.append(f"Closes #{issue}" if issue else fenced(spec.description or spec.title))
    if parent_urls:
        listed = "\n".join(f"1. {url}" for url in parent_urls[-_MAX_LISTED:])
        parts.append(f"Merge these into {_code(base)} first, in this order:\n\n{listed}")
    lines = [line for result in pull.revision.results for line in _evidence(result)]
    parts += [
        f"Wakeful's gates, on round {pull.revision.round} of the task {_code(spec.key)}:",
        fenced("\n".join(lines) or "They have yet to judge what a person pushed."),
        "A review that requests changes sends the task back to its coder. Commits that you push "
        "to this branch are kept.",
        f"<!-- wakeful {pull.marker} -->",
    ]
    return "\n\n".join(parts)


def target_body(commits: Sequence[TargetCommit], summary: str, flagged: Sequence[Task]) -> str:
    """Write the body of the pull request from the target to base."""
    doubts = [line for task in flagged for line in _flags_and_summary(task)]
    lead = [_FLAGGED, fenced("\n".join(doubts))] if doubts else []
    subjects = [one_line(commit.subject)[:100] for commit in commits[:_MAX_LISTED]]
    if more := len(commits[_MAX_LISTED:]):
        subjects.append(f"and {more:,} more")
    closes = "\n".join(f"- Closes #{commit.issue}" for commit in commits[:2000] if commit.issue)
    return "\n\n".join(filter(None, [*lead, summary, fenced("\n".join(subjects)), closes]))


def blocked_comment(key: str, reason: str, *, question: bool, takes_replies: bool = False) -> str:
    lead = "The coder has a question:" if question else "Wakeful could not finish this:"
    note = "YOUR ANSWER" if question else "WHAT TO DO"
    unblock = shlex.join(["wakeful", "task", "unblock", key, "--note", note])
    how = "To answer, reply here, or run:" if question and takes_replies else "To go on:"
    return f"{lead}\n\n{fenced(reason)}\n\n{how}\n\n{fenced(unblock)}"


def blocked_marker(blocked_at: datetime) -> str:
    """Return the marker by which the comment on one block of a task is found again."""
    return f"blocked-{blocked_at:%Y%m%d%H%M%S%f}"


def fenced(text: str) -> str:
    """Quote untrusted text so that it can do nothing on the forge."""
    text = plain(text).strip()
    for token in {forge_token(), *tracker_tokens()} - {""}:
        text = text.replace(token, "[hidden]")
    if len(text) > _QUOTE_LENGTH:
        text = f"{text[:_QUOTE_LENGTH]}…"
    # Forges differ on what ends a longer fence, so nothing that could end one is left in the text.
    unfenced = _CLOSING.sub("\\1\N{NO-BREAK SPACE}", text.replace("```", "'''"))
    return f"```text\n{unfenced}\n```"


def _code(name: str) -> str:
    return f"`{one_line(name).replace('`', '')}`"


def _flags_and_summary(task: Task) -> list[str]:
    summary = task.report.summary
    said = [f"The coder says: {without_secrets(summary)}"] if summary else []
    lines = [*map(str, task.concerns.flags), *said]
    return [task.key, *(f"    {cut_middle(one_line(line), 500)}" for line in lines)]


def _evidence(result: GateResult) -> list[str]:
    figures = ", ".join(f"{name.replace('_', ' ')}: {n}" for name, n in result.figures.items())
    holds = (f"Lost, skipped or weakened: {hold}" for hold in result.holds)
    details = [figures, *map(str, result.findings), *holds, *result.notes]
    outcome = "passed" if result.passed else "FAILED"
    return [f"{outcome}  {result.gate}: {result.summary}", *(f"        {d}" for d in details if d)]
