"""The transitions of a rework: a landed task is worked on again, to replace its commit.

    transition                    task      its commit on the target
    begin                         todo      the old one
    (claim, rounds and gates)     queued    the old one
    verdicts.apply(Reworked)      done      the old one, and `work` waits to replace it
    commit_replaced               done      the new one

`abandon` ends a rework at any point before the last, and leaves the task as it had landed.
"""

from msgspec.structs import replace

from wakeful.domain.model import Outcome, Rework, Sha, Snapshot, Task
from wakeful.domain.transitions.task_steps import (
    abandon_rework,
    counted_anew,
    release,
    requeue,
    wake_holder,
    with_revisions_settled,
)
from wakeful.domain.transitions.transition import NO_CHANGE, Transition


def begin(task: Task, work: Snapshot, onto: Sha, reason: str, *, for_conflict: bool) -> Transition:
    """Return a done task to `todo`, to go on from `work` on top of `onto`.

    The coder is given the reason as feedback.
    """
    if task.status != "done":
        return NO_CHANGE
    first = task.rework or Rework(onto, for_conflict, task.work, task.report, task.concerns)
    rework = replace(first, onto=onto, for_conflict=first.for_conflict and for_conflict)
    return requeue(replace(counted_anew(task), rework=rework, work=work, feedback=reason), reason)


def commit_replaced(task: Task, work: Snapshot) -> Transition:
    """End a rework, because the target now has `work` in place of the task's old commit."""
    if task.status != "done" and not task.rework:
        return NO_CHANGE
    # A person may have cancelled the rework while its push was under way, which was too late.
    replaced = replace(with_revisions_settled(task), rework=None, work=work)
    return release(replaced, "done", Outcome("done")).then(wake_holder(task))


def abandon(task: Task, reason: str) -> Transition:
    """End a rework that is no longer needed. The task keeps the commit that it has."""
    return abandon_rework(task, reason) if task.rework else NO_CHANGE
