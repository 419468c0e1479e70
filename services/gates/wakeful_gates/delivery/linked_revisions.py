"""Gives a revision a task of its own, where it cannot be folded into the revised task's commit."""

from msgspec.structs import replace

from wakeful.db import tasks
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.model import Snapshot, Task
from wakeful.domain.transitions import revisions
from wakeful.domain.transitions.transition import Event, Transition
from wakeful.foundation.text import cut_middle, one_line
from wakeful_gates.queries import linked_tasks

_MAX_TITLE_LENGTH = 180
_CARRIED_OVER = (
    "This change was first made within the commit of {key}. {why} It is now applied on top of all "
    "the work that has landed. Fit it to that work, and finish it."
)


async def link_revision(tx: UnitOfWork, task: Task, why: str) -> str:
    """Move a locked task's pending revision to a new task, and return the key of that.

    What a rework has changed so far becomes the new task's saved work.
    """
    pending = task.revisions.pending
    assert pending
    key = await linked_tasks.find_free_key(tx.db, tx.project.id, task.key)
    revised = await tasks.load_spec(tx.db, task.id)
    title = f'Revise "{cut_middle(one_line(revised.title), _MAX_TITLE_LENGTH)}"'
    notes = "\n\n".join(pending.notes)
    id = await linked_tasks.insert(tx.db, task.id, key, title, notes, unread=pending.unread)
    linked = await tasks.lock(tx.db, tx.project.id, id)
    if pending.allows_removal:
        linked = replace(linked, removal_allowed="task")
    if task.rework and task.work and pending.first_read and task.work != pending.first_read:
        work = Snapshot(pending.first_read.commit, task.work.commit)
        linked = replace(linked, work=work, feedback=_CARRIED_OVER.format(key=task.key, why=why))
    created = Event("task.created", title, task=key, data={"revises": task.key})
    await tx.apply(
        revisions.hand_over(task, f"{why} So its revision goes on as {key}."),
        Transition(task=linked, events=(created,)),
    )
    await tx.refresh_readiness([id])
    return key
