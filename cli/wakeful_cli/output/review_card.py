"""Formats one task for `wakeful review`: why it needs a person, its summary, flags and diff."""

import shutil
from collections.abc import Iterator

from wakeful.foundation.text import counted, one_line
from wakeful.schemas.response_bodies import ApprovalView, TaskDetail
from wakeful.schemas.review_order import Concern
from wakeful_cli.output.diff import diff_lines
from wakeful_cli.output.report_entries import abridge, size_and_cost
from wakeful_cli.output.terminal import Line, Span, Tone, indent

_QUOTE = "  | "
_MIN_DIFF_LINES = 12
_PROMPT_LINES = 6
_STATES: dict[Concern | None, tuple[str, Tone]] = {
    "question": ("It asks a question", "warning"),
    "held": ("It is held for your approval", "warning"),
    "approval": ("It waits for your approval", "warning"),
    "blocked": ("It is blocked", "bad"),
    "flagged": ("It is flagged", "warning"),
    "passed": ("It has passed the gates", "good"),
}


def review_card(
    position: str,
    task: TaskDetail,
    concern: Concern | None,
    approval: ApprovalView | None,
    patch: str,
) -> list[Line]:
    """Return the lines for a task. The diff is cut so that the task's title stays on the screen."""
    settled = "in the queue" if task.status == "todo" else task.status.replace("_", " ")
    is_accepted = task.accepted and not task.revision_notes
    state: Span = _STATES.get(concern, f"It is {'accepted' if is_accepted else settled}")
    lines: list[Line] = [
        [(f"── {position}  {task.key}", "strong"), "  ", one_line(task.title)],
        [state, f". {size_and_cost(task)}."],
        *([task.pull_request.url] if task.pull_request else []),
        *_texts(task, approval),
    ]
    diff = list(diff_lines(patch))
    room = max(shutil.get_terminal_size().lines - len(lines) - _PROMPT_LINES, _MIN_DIFF_LINES)
    if len(diff) > room + 1:
        diff[room:] = [(f"… {counted(len(diff) - room, 'more line')}. Press d for all.", "warning")]
    return ["", *lines, *([""] if diff else []), *diff, ""]


def _texts(task: TaskDetail, approval: ApprovalView | None) -> Iterator[Line]:
    hold = approval.reason if approval else None
    texts = {
        "The task, as a model wrote it" if task.unread else "The task": abridge(task.description),
        "You asked for": "\n".join(task.revision_notes),
        # The reason for a hold quotes the summary.
        "The coder's summary": None if hold else task.summary,
        "Why it is held": hold,
        "Flags": "\n".join(map(str, task.flags)),
        "Changed expectations": "" if task.blocked else "\n".join(task.changed_expectations),
        "Why it is blocked": task.blocked and not task.question and abridge(task.blocked.reason),
        "Question": task.question,
    }
    for title, text in texts.items():
        if text:
            yield from ((title, "strong"), *indent(text, _QUOTE))
