"""What happens to a task because of its pull request on the forge."""

from msgspec.structs import replace

from wakeful.domain.model import OVER, Sha, Task, Work
from wakeful.domain.transitions import user_actions, verdicts
from wakeful.domain.transitions.transition import NOTHING, Change, about, complete, give_up
from wakeful.settings import Settings


def merged(task: Task, commit: Sha, message: str) -> Change:
    """Merged means done, whatever the task was doing meanwhile."""
    if task.status == "done":
        return NOTHING
    return complete(replace(task, feedback=None, left_file=False), commit, message)


def closed(task: Task, message: str) -> Change:
    if task.status in OVER:
        return NOTHING
    return give_up(task, message)


def reopened(task: Task, round: int, message: str) -> Change:
    """It waits again with the round that was published, or has a later one to finish."""
    if task.status != "cancelled":
        return NOTHING
    if task.rounds != round or task.work is None:
        return user_actions.reopen(task)
    waiting = replace(task, status="approved", left_file=False)
    return Change(task=waiting, events=(about(task, "pr.reopened", message),))


def take_in(task: Task, work: Work) -> Change:
    """Its work, with what a person has pushed to its branch."""
    return Change(task=replace(task, work=work))


def send_back(
    task: Task, round: int, work: Work, verdict: verdicts.Objection, settings: Settings
) -> Change:
    """Only a task that still waits with the round that was published. It goes on from `work`."""
    if task.status != "approved" or task.rounds != round:
        return NOTHING
    return verdicts.object_to(replace(task, work=work), verdict, settings)
