"""Loads what a person needs in order to judge a task, for its own page and for the review."""

from asyncpg import Record
from msgspec import Struct

from wakeful.db import tasks
from wakeful.db.connection import Connection
from wakeful.domain.gate_results import GateResult
from wakeful.domain.model import Project, Task
from wakeful.domain.waits import Wait
from wakeful.schemas.response_bodies import ApprovalView, TaskDetail
from wakeful.schemas.review_order import Concern, concern_of
from wakeful_api.dashboard.page_numbers import Paging
from wakeful_api.dashboard.patches import PatchedFile, read_patch
from wakeful_api.dashboard.task_output import PAGE_BYTES, open_diff
from wakeful_api.queries.approvals import find_waiting_approvals
from wakeful_api.queries.events import EventSummary, list_notes
from wakeful_api.queries.projects import list_approval_views
from wakeful_api.queries.related_tasks import list_follow_ups
from wakeful_api.queries.tasks import load_task_detail
from wakeful_api.queries.waits import load_waits


class TaskWork(Struct, frozen=True, kw_only=True):
    task: TaskDetail
    approval: ApprovalView | None
    concern: Concern | None
    wait: Wait | None
    evidence: list[GateResult]
    """The gates' results for the saved work. It is empty if they have not judged that commit."""
    uncovered: dict[str, tuple[int, ...]]
    files: list[PatchedFile]
    diff_paging: Paging
    notes: list[EventSummary]
    follow_ups: list[Record]
    landed_dependents: list[str]


async def load_task_work(db: Connection, project: Project, task: Task, diff_page: int) -> TaskWork:
    detail = await load_task_detail(db, project.id, task.key)
    id = (await find_waiting_approvals(db, project.id, [task.key])).get(task.key)
    (approval,) = await list_approval_views(db, project, id=id) if id else [None]
    judged = [verdict for verdict in detail.verdicts if verdict.commit == detail.saved_commit]
    evidence = judged[-1].results if judged else []
    diff = await open_diff(db, project, task)
    paging = Paging(min(diff_page or 1, diff.last_page), diff.last_page, PAGE_BYTES)
    return TaskWork(
        task=detail,
        approval=approval,
        concern=concern_of(detail, approval),
        wait=(await load_waits(db, project, [task.key])).get(task.key),
        evidence=evidence,
        uncovered={path: lines for result in evidence for path, lines in result.uncovered.items()},
        files=read_patch(
            await diff.read_page(paging.number), await diff.read_before(paging.number)
        ),
        diff_paging=paging,
        notes=await list_notes(db, project.id, task.key),
        follow_ups=await list_follow_ups(db, task.id),
        landed_dependents=await tasks.done_dependents(db, task, cascade=True)
        if task.landed
        else [],
    )
