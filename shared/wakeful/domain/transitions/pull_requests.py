"""The transitions that a task's pull request on the forge causes."""

from msgspec.structs import replace

from wakeful.domain.model import TERMINAL, Sha, Snapshot, Task
from wakeful.domain.pulls import StoredPull
from wakeful.domain.transitions import user_actions, verdicts
from wakeful.domain.transitions.task_steps import cancel_task, complete, task_event, with_status
from wakeful.domain.transitions.transition import NO_CHANGE, Transition
from wakeful.settings import Settings


def merged(task: Task, commit: Sha, message: str) -> Transition:
    """Finish a task whose work has been merged, whatever the task was doing meanwhile."""
    if task.status == "done":
        return NO_CHANGE
    return complete(replace(task, feedback=None, left_file=False), commit, message)


def closed(task: Task, message: str) -> Transition:
    """Cancel a task whose pull request a person has closed."""
    if task.status in TERMINAL:
        return NO_CHANGE
    return cancel_task(task, message)


def reopened(task: Task, round: int, message: str) -> Transition:
    """Restore a task that was cancelled when its pull request was closed.

    If the task had gone on past the published `round`, it returns to `todo`.
    """
    if task.status != "cancelled":
        return NO_CHANGE
    if task.rounds != round or task.work is None:
        return user_actions.reopen(task)
    waiting = replace(with_status(task, "approved"), left_file=False)
    return Transition(task=waiting, events=(task_event(task, "pr.reopened", message),))


def replace_work(task: Task, work: Snapshot) -> Transition:
    """Replace the task's work with a commit that includes what a person has pushed."""
    return Transition(task=replace(task, work=work))


def send_back(
    task: Task, round: int, work: Snapshot, verdict: verdicts.SendBackVerdict, settings: Settings
) -> Transition:
    """Send the task back to go on from `work`, if it still waits with the published `round`."""
    if task.status != "approved" or task.rounds != round:
        return NO_CHANGE
    return verdicts.send_back_or_block(replace(task, work=work), verdict, settings)


def track_pull(task: Task, pull: StoredPull) -> Transition:
    """Keep `published` in line with the task's pull request."""
    published = pull.state == "open" and pull.revision is not None
    if published == task.published:
        return NO_CHANGE
    return Transition(task=replace(task, published=published))


def forge_updated(task: Task) -> Transition:
    """Record that the forge needs no further news of the task's status."""
    return Transition(task=replace(task, needs_forge_update=False))
