"""What happens to a task because of its pull request on the forge."""

from msgspec.structs import replace

from wakeful.machine import people, verdicts
from wakeful.machine.change import NOTHING, Change, about, let_go, tell_holder
from wakeful.model import Outcome, Sha, Task, Work
from wakeful.settings import Settings


def merged(task: Task, commit: Sha, message: str) -> Change:
    """Merged means done, whatever the task was doing meanwhile."""
    if task.status == "done":
        return NOTHING
    landed = replace(task, landed=commit, note=None, feedback=None, left_file=False)
    done = let_go(landed, "done", Outcome("done")).then(tell_holder(task))
    return done.then(Change(events=(about(task, "task.done", message, commit=commit),)))


def closed(task: Task, message: str) -> Change:
    if task.status in ("done", "cancelled", "reverted"):
        return NOTHING
    unsaved = task.rounds if task.status == "in_progress" else task.unsaved_round
    marked = replace(task, unsaved_round=unsaved)
    ended = let_go(marked, "cancelled", Outcome("cancelled", message)).then(tell_holder(task))
    return ended.then(Change(events=(about(task, "task.cancelled", message),)))


def reopened(task: Task, round: int, message: str) -> Change:
    """It waits again with the round that was published, or has a later one to finish."""
    if task.status != "cancelled":
        return NOTHING
    if task.rounds != round or task.work is None:
        return people.reopen(task)
    waiting = replace(task, status="approved", left_file=False)
    return Change(task=waiting, events=(about(task, "pr.reopened", message),))


def send_back(
    task: Task, round: int, work: Work, verdict: verdicts.Objection, settings: Settings
) -> Change:
    """Only a task that still waits with the round that was published. It goes on from `work`."""
    if task.status != "approved" or task.rounds != round:
        return NOTHING
    return verdicts.object_to(replace(task, work=work), verdict, settings)
