"""The transitions of a revision: a person asks for a change to work that has passed the gates.

    the work is                     the change is made
    on the target, and not on base  in a rework, whose result replaces the task's commit
    waiting for approval or merge   in further rounds of the same task
    on base                         by a linked task, which `hand_over` leaves it to

A request stays pending until its result is delivered. So a task that is done and still has one
needs a linked task, as when a person merges the work while it is being revised.
"""

from collections.abc import Collection

from msgspec.structs import replace

from wakeful.domain.model import PendingRevision, Task
from wakeful.domain.transitions.task_steps import (
    abandon_rework,
    counted_anew,
    requeue,
    task_event,
    without_pending_revision,
    without_verdict,
)
from wakeful.domain.transitions.transition import Transition
from wakeful.foundation.errors import ConflictError

REASON = "A person has read the work, and asks for a change."

_NO_WORK = "Only work that has passed the gates can be revised."
_UNDER_WAY = "Wait until it has passed the gates, and revise it then."
_REOPEN = "`wakeful task reopen` has it done again."
_CLI_HINTS = {
    "blocked": "Tell the coder what to change with `wakeful task unblock --note`.",
    "cancelled": _REOPEN,
    "reverted": _REOPEN,
}


def request(task: Task, note: str, allow: Collection[str], *, unread: bool) -> Transition:
    """Record a person's note. A task that waits for their approval or merge returns to `todo`.

    A done task stays done, so the caller must first begin its rework, or else hand the note over.
    """
    earlier = task.revisions.pending
    is_sent_back = task.status == "todo" and (earlier or task.rework or task.published)
    if not (task.status in ("done", "approved") or is_sent_back):
        advice = _UNDER_WAY if task.status in ("in_progress", "in_review") else _NO_WORK
        error = ConflictError(f"{task.key} is {task.status}. {advice}")
        raise error.with_cli_hint(_CLI_HINTS.get(task.status, ""))
    pending = PendingRevision(
        notes=(*earlier.notes, note) if earlier else (note,),
        first_read=earlier.first_read if earlier else task.work,
        last_read=task.work,
        commit_message=task.report.commit_message,
        allows_removal="test-removal" in allow or bool(earlier and earlier.allows_removal),
        unread=unread or bool(earlier and earlier.unread),
    )
    task = replace(
        task,
        revisions=replace(task.revisions, pending=pending),
        rework=task.rework and replace(task.rework, for_conflict=False),
        removal_allowed="task" if "test-removal" in allow else task.removal_allowed,
    )
    event = task_event(task, "task.revision_requested", note, allow=list(allow))
    asked = Transition(task=task, events=(event,))
    if task.status != "approved":
        return asked
    anew = replace(counted_anew(without_verdict(task)), feedback=REASON)
    return asked.then(requeue(anew, REASON))


def hand_over(task: Task, reason: str) -> Transition:
    """Leave the pending notes to a linked task, with any permission that came with them."""
    task = without_pending_revision(task)
    return abandon_rework(task, reason) if task.rework else Transition(task=task)
