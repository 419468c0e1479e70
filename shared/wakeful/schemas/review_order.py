"""Says which tasks a person has yet to look at in the morning, and in which order."""

from collections.abc import Sequence
from typing import Literal, get_args

from wakeful.schemas.response_bodies import ApprovalView, TaskView

Concern = Literal["question", "held", "approval", "blocked", "flagged", "passed"]
"""Why a task is on the list, most pressing first. The first four need a decision."""


def is_flagged(task: TaskView) -> bool:
    """Return whether the work passed with a warning, or changes what a test expects."""
    return bool(task.flags or task.changed_expectations)


def concern_of(task: TaskView, approval: ApprovalView | None) -> Concern | None:
    """Return why the task needs a person, or None. `approval` is the one that it waits for."""
    if task.blocked:
        return "question" if task.question else "blocked"
    if approval:
        return "held" if approval.reason else "approval"
    is_delivered = task.status in ("done", "approved") and not task.revision_notes
    if not is_delivered or task.accepted or task.merged:
        return None
    return "flagged" if is_flagged(task) else "passed"


def tasks_to_review(tasks: Sequence[TaskView], approvals: Sequence[ApprovalView]) -> list[TaskView]:
    """Return the tasks that need a person. Those with the same concern keep their order."""
    waiting = {approval.task: approval for approval in approvals if approval.status == "waiting"}
    concerns = [(concern_of(task, waiting.get(task.key)), task) for task in tasks]
    return [task for kind in get_args(Concern) for concern, task in concerns if concern == kind]
