"""Formats events as lines, for the event log and for a run's progress."""

import re
from datetime import datetime

from wakeful.foundation.text import one_line
from wakeful.schemas.response_bodies import EventView
from wakeful_cli.output import formatting
from wakeful_cli.output.terminal import Line, Tone

_PROGRESS_LABELS: dict[str, tuple[str, Tone]] = {
    "task.created": ("added", "plain"),
    "dev.working": ("working", "plain"),
    "pr.opened": ("review", "plain"),
    "task.done": ("done", "good"),
    "task.blocked": ("blocked", "bad"),
    "task.unblocked": ("unblocked", "plain"),
    "task.requeued": ("requeued", "warning"),
    "task.revision_requested": ("revise", "plain"),
    "task.cancelled": ("cancelled", "warning"),
    "task.reverted": ("reverted", "warning"),
    "task.salvaged": ("saved", "plain"),
    "approval.requested": ("approval", "warning"),
    "dev.paused": ("paused", "warning"),
    "coder.out": ("outage", "warning"),
    "coder.back": ("back", "plain"),
    "dev.idle_tripped": ("tripped", "bad"),
    "dev.rearmed": ("rearmed", "plain"),
    "project.paused": ("paused", "warning"),
    "landing.waiting": ("waiting", "warning"),
    "review.waiting": ("waiting", "warning"),
    "repository.missing": ("waiting", "warning"),
    "repository.moved": ("moved", "plain"),
    "tests.clashed": ("clash", "warning"),
    "target.rebuilt": ("rebuilt", "plain"),
    "target.behind": ("behind", "warning"),
    "task.rework_abandoned": ("kept", "plain"),
    "pr.pushed": ("pushed", "plain"),
    "pr.published": ("opened", "good"),
    "pr.adopted": ("adopted", "plain"),
    "pr.folded": ("merged", "plain"),
    "pr.reopened": ("reopened", "plain"),
    "pr.replaced": ("replaced", "warning"),
    "pr.problem": ("problem", "bad"),
    "forge.waiting": ("waiting", "warning"),
    "source.imported": ("imported", "plain"),
    "source.warning": ("warning", "warning"),
    "source.back": ("back", "plain"),
    "forge.back": ("back", "plain"),
}
_VERDICT_LABELS: dict[str, tuple[str, Tone]] = {
    "changes_requested": ("rejected", "warning"),
    "conflict": ("conflict", "warning"),
}
_MESSAGE_LENGTH = 240
_ERROR = re.compile(r"(error|exception|panic(ked)?|fatal)\b.*:", re.IGNORECASE)


def log_line(event: EventView) -> Line:
    """Format an event for `wakeful events`."""
    subject = " ".join(filter(None, (event.agent, event.task)))
    return [
        (f"{formatting.local_time(event.at)}  ", "faint"),
        (f"{event.type:<18}  ", _PROGRESS_LABELS.get(event.type, ("", "plain"))[1]),
        (f"{one_line(subject)}: " if subject else "", "strong"),
        one_line(event.data.get("message", "")),
        (f" (by {one_line(by)})" if (by := event.data.get("by")) else "", "faint"),
    ]


def progress_line(event: EventView) -> Line | None:
    """Format an event for `wakeful run`, or return None if it adds nothing to other events."""
    label = _PROGRESS_LABELS.get(event.type)
    message = _summarise(event.data.get("message", ""))
    if event.type == "pr.gate_changed":
        doubt = next((word for word in ("warned", "flagged") if event.data.get(word)), None)
        label = (doubt, "warning") if doubt else _VERDICT_LABELS.get(event.data.get("result", ""))
        message = message.removeprefix("- ")
    elif event.data.get("proposed_by"):
        label = ("proposed", "plain")
    elif event.data.get("held"):
        label = ("held", "warning")
    elif event.type == "dev.idle" and (event.task or event.data.get("held_back")):
        label = ("idle", "plain")
    elif event.type == "dev.working":
        message = f"{message.removesuffix('.')}, by {event.agent}."
    elif event.type in ("dev.paused", "review.waiting"):
        until = formatting.local_time(datetime.fromisoformat(event.data["until"]))
        message = f"Until {until}. {message}"
    if label is None:
        return None
    subject = event.task or event.agent
    return [
        (f"{event.at.astimezone():%H:%M:%S}  ", "faint"),
        (f"{label[0]:<9}  ", label[1]),
        (f"{one_line(subject)}: " if subject else "", "strong"),
        message
        if event.type.startswith("source.")
        else formatting.shorten(message, _MESSAGE_LENGTH),
    ]


def _summarise(message: str) -> str:
    """Join a message into one line. From a long one, keep the first line and the first error."""
    first, *rest = message.strip().splitlines() or [""]
    if len(message) > _MESSAGE_LENGTH:
        rest = [f"… {line}" for line in rest if _ERROR.search(line[:_MESSAGE_LENGTH])][:1] or rest
    return one_line(" ".join([first, *rest]))
