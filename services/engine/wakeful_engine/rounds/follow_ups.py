"""Turns what a coder noticed and left alone into tasks that wait in a draft story."""

from collections.abc import Sequence

from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.model import MAX_FOLLOW_UPS, FollowUp, Task
from wakeful.domain.transitions.transition import Event
from wakeful_engine.queries import follow_ups as queries


async def add_follow_ups(tx: UnitOfWork, origin: Task, proposed: Sequence[FollowUp]) -> None:
    """Add the proposals that are new, up to the limit for all of the task's rounds together.

    The project must be locked, so that no import takes a key and nobody promotes the story
    meanwhile. A task that the user has cancelled is not proposed again.
    """
    db, project = tx.db, tx.project.id
    room = MAX_FOLLOW_UPS - await queries.count_follow_ups(db, origin.id)
    for follow_up in proposed:
        if room > 0 and not await queries.has_task_like(db, project, follow_up.title):
            story = await queries.find_or_add_draft_story(db, project, origin)
            key = await queries.insert_follow_up(db, project, origin, story, follow_up)
            data = {"proposed_by": origin.key}
            tx.record(Event("task.created", follow_up.title, task=key, data=data))
            room -= 1
