"""Builds the review page's list of tasks, and the merge that it ends with."""

from collections.abc import Mapping

from asyncpg import Record
from msgspec import Struct

from wakeful.db.connection import Connection
from wakeful.db.landed_work import digest_landed_work
from wakeful.domain.model import Project
from wakeful.git.remote import is_local
from wakeful.schemas.response_bodies import RequestView, TaskView
from wakeful.schemas.review_order import Concern, concern_of, tasks_to_review
from wakeful_api.queries.projects import list_approval_views
from wakeful_api.queries.related_tasks import list_unmerged
from wakeful_api.queries.requests import find_recent_merge
from wakeful_api.queries.tasks import list_unreviewed_views

_MAX_LISTED = 200


class ReviewList(Struct, frozen=True, kw_only=True):
    entries: list[tuple[TaskView, Concern | None]]
    """The tasks around the current one, most pressing first."""
    total: int
    position: int | None
    """The current task's place in the whole list, counting from 1, or None if it is not in it."""
    previous: str | None
    following: str | None
    """The key of the task to show next, or None if the merge comes next."""


class MergeOffer(Struct, frozen=True, kw_only=True):
    tasks: list[Record]
    digest: str
    """It identifies the offered work, so that the merge takes nothing that lands later."""
    opens_pull_request: bool
    has_checkout: bool
    last_request: RequestView | None


async def load_review_list(
    db: Connection, project: Project, requests: Mapping[str, Record], current: str
) -> ReviewList:
    """Return the tasks that are left to review. One whose revert or revision waits is not."""
    approvals = await list_approval_views(db, project, status="waiting")
    by_task = {approval.task: approval for approval in approvals}
    decided = {key for key, request in requests.items() if request["status"] == "pending"}
    views = [t for t in await list_unreviewed_views(db, project.id) if t.key not in decided]
    ordered = tasks_to_review(views, approvals)
    keys = [task.key for task in ordered]
    position = keys.index(current) + 1 if current in keys else 0
    first = max(min(position - _MAX_LISTED // 2, len(keys) - _MAX_LISTED), 0)
    return ReviewList(
        entries=[(t, concern_of(t, by_task.get(t.key))) for t in ordered[first:][:_MAX_LISTED]],
        total=len(keys),
        position=position or None,
        previous=keys[position - 2] if position > 1 else None,
        following=keys[position] if position < len(keys) else None,
    )


async def load_merge_offer(db: Connection, project: Project) -> MergeOffer:
    return MergeOffer(
        tasks=await list_unmerged(db, project.id),
        digest=await digest_landed_work(db, project.id),
        opens_pull_request=project.forge is not None,
        has_checkout=is_local(project.remote),
        last_request=await find_recent_merge(db, project.id),
    )
