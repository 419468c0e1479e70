"""Decides when a project's delivery worker runs, and what it does next.

One worker at a time runs for each project, under the "landing" lease. It lands tasks or pushes
their branches, polls the forge and the issues, and carries out the user's commands that need git.
"""

from datetime import datetime
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from wakeful.domain.model import POLL_AT_ONCE, ForgePolling, Project

DeliveryStep = Literal[
    "poll_sources",
    "complete_push",
    "answer_request",
    "poll_forge",
    "deliver_task",
    "follow_base",
    "wait",
    "finished",
]
"""The worker stops at `finished` if nothing is left to do, and at `wait` if it may not go on."""


class PendingWork(Struct, frozen=True, kw_only=True):
    """Which kinds of work a project has for the gates."""

    review: bool = False
    """A submitted commit has yet to be judged."""
    review_due: datetime | None = None
    """When the next review that waits out its reviewer's outage is tried again."""
    queued_task: bool = False
    """A task has passed, and waits to be delivered."""
    target_push: bool = False
    """A push of the target is stored, and may or may not have been made."""
    request: bool = False
    """A user's command, such as `sync`, waits for its answer."""
    forge_update: bool = False
    """Some task has `needs_forge_update` set."""
    pull_request: bool = False
    """A task's branch is being pushed, or its pull request waits for an update or for CI."""
    rebuild: bool = False
    """The target must be brought up to date, as when a run begins or a rework has passed."""
    base_poll: bool = False
    """The target could not follow base, and it is time to see whether either has moved."""
    source_poll: bool = False
    """A source of issues is due to be polled, or has yet to be told of a task's status."""
    source_update: bool = False
    """A run should not end before such a poll."""


def next_step(
    project: Project, pending: PendingWork, now: datetime, *, only_requests: bool
) -> DeliveryStep:
    """Choose the worker's next step. A stored push comes before the user's requests.

    Issues are polled even while nothing can land, because that moves no branch.
    """
    if pending.source_poll and not (pending.request or only_requests):
        return "poll_sources"
    if _is_backing_off(project, now) and not pending.request:
        return "wait"
    if pending.target_push:
        return "complete_push"
    if pending.request:
        return "answer_request"
    if only_requests:
        return "wait"
    if _is_poll_due(project, pending, now):
        return "poll_forge"
    if pending.queued_task:
        return "deliver_task"
    return "follow_base" if pending.rebuild or _is_base_poll_due(project, pending) else "finished"


def should_start(
    project: Project, pending: PendingWork, now: datetime, *, only_requests: bool
) -> bool:
    """Return whether a wake should start the worker.

    A landing that has failed is left to `should_retry`. The worker wakes the gates whenever it
    stops, so it would otherwise try again without a pause.
    """
    if pending.request or only_requests:
        return pending.request
    can_land = project.landing_waits is None and _has_work_to_land(project, pending, now)
    return can_land or pending.source_poll or _is_poll_due(project, pending, now)


def should_retry(project: Project, pending: PendingWork, now: datetime) -> bool:
    """Return whether the gates' timer should start the worker, for a poll or a failed landing."""
    can_retry = project.landing_waits is not None and _has_work_to_land(project, pending, now)
    can_poll_base = _is_base_poll_due(project, pending) and not _is_backing_off(project, now)
    can_poll = pending.source_poll or _is_poll_due(project, pending, now)
    return can_retry or can_poll_base or can_poll


def keeps_run_going(project: Project, pending: PendingWork) -> bool:
    """Return whether the gates have work that they can finish with no help from a person."""
    if pending.request or pending.review or pending.source_update:
        return True
    if pending.review_due and pending.review_due <= (project.settings.until or pending.review_due):
        return True
    polling = project.polling
    must_poll = polling is not None and (
        polling.next_poll == POLL_AT_ONCE
        or polling.unavailable_since is not None
        or pending.forge_update
    )
    must_deliver = pending.queued_task or pending.target_push or pending.pull_request
    has_work = must_poll or must_deliver or pending.rebuild
    return (project.landing_waits is None or project.run_waits) and has_work


def with_polling(project: Project, now: datetime) -> Project:
    """Return the project with a polling schedule if its settings name a forge, or else none."""
    polling = (project.polling or ForgePolling(now)) if project.forge else None
    return replace(project, polling=polling)


def _has_work_to_land(project: Project, pending: PendingWork, now: datetime) -> bool:
    has_work = pending.queued_task or pending.target_push or pending.rebuild
    return has_work and not _is_backing_off(project, now)


def _is_base_poll_due(project: Project, pending: PendingWork) -> bool:
    return pending.base_poll and project.paused is None


def _is_backing_off(project: Project, now: datetime) -> bool:
    polling = project.polling
    return polling is not None and polling.unavailable_since is not None and now < polling.next_poll


def _is_poll_due(project: Project, pending: PendingWork, now: datetime) -> bool:
    """Return whether to poll the forge. A task's news goes early, unless delivery is failing."""
    if project.polling is None:
        return False
    is_healthy = project.polling.unavailable_since is None and project.landing_waits is None
    return project.polling.next_poll <= now or (pending.forge_update and is_healthy)
