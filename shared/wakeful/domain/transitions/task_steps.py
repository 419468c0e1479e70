"""The steps that several transitions of a task share, such as blocking or requeueing it."""

from typing import Literal

from msgspec.structs import replace

from wakeful.domain.model import Block, Concerns, Outcome, Sha, Status, Task
from wakeful.domain.transitions.transition import WAKE_GATES, Event, Transition, Wake
from wakeful.foundation.text import counted


def task_event(task: Task, kind: str, message: str, **data: object) -> Event:
    return Event(kind, message, task.claim.agent if task.claim else None, task.key, data)


def claimable_wake(task: Task) -> Wake:
    return Wake("task.became_claimable", module=task.module)


def with_status(task: Task, status: Status) -> Task:
    """Return the task with this status, and note whether its pull request must be told of it."""
    is_news = task.needs_forge_update or status != task.status
    to_report = is_news and task.published and status in ("blocked", "cancelled", "done")
    return replace(task, status=status, needs_forge_update=to_report)


def without_verdict(task: Task) -> Task:
    """Return the task without its flags, hold, approval and waits, which concerned one commit."""
    lasting: Literal["task"] | None = "task" if task.removal_allowed == "task" else None
    task = replace(task, review_outage=None, waits_for=None, refused_on=None)
    return replace(task, concerns=Concerns(raised=task.concerns.raised), removal_allowed=lasting)


def with_revisions_settled(task: Task) -> Task:
    """Return the task with no revision pending, because its work is delivered or is gone."""
    return replace(task, revisions=task.revisions.settled())


def without_pending_revision(task: Task) -> Task:
    """Return the task without its pending notes, and without a permission that came with them."""
    if (pending := task.revisions.pending) and pending.allows_removal:
        task = replace(task, removal_allowed=None)
    return replace(task, revisions=replace(task.revisions, pending=None))


def counted_anew(task: Task) -> Task:
    """Return the task with its limits on retries unused, and so with its usual coder."""
    return replace(task, corrections=0, conflicts=0, interruptions=0, escalated=False)


def next_correction(task: Task, limit: int | None, *, can_escalate: bool) -> Task | None:
    """Return the task with one more correction counted, or None if it must be blocked.

    The `escalate` coder gets the last correction or, if it has had none, one beyond the limit.
    """
    corrected = replace(task, corrections=task.corrections + 1)
    if limit is None or corrected.corrections < limit:
        return corrected
    if can_escalate and not task.escalated:
        return replace(corrected, escalated=True)
    return corrected if corrected.corrections == limit else None


def after_corrections(task: Task) -> str:
    """Return words such as " after 3 corrections", or "" if the task has had none."""
    return f" after {counted(task.corrections, 'correction')}" if task.corrections else ""


def release(task: Task, status: Status, outcome: Outcome, block: Block | None = None) -> Transition:
    """Take the task from its agent, if one holds it, and give that attempt its outcome."""
    return Transition(
        task=replace(
            with_status(task, status), claim=None, stage=None, block=block, question=False
        ),
        ended=(task.claim.attempt, outcome) if task.claim else None,
        # Queued tasks may have been waiting for it to resolve its conflict.
        wakes=(WAKE_GATES,) if task.claim and task.conflicts else (),
    )


def wake_holder(task: Task) -> Transition:
    """Wake the agent that held the task. An attempt that ends outside the engine needs this."""
    return Transition(wakes=(Wake("task.gate_resolved", task.claim.agent),) if task.claim else ())


def block(task: Task, why: Block, *, counts: bool) -> Transition:
    """Block the task. `counts` says whether that counts toward the agent's breaker."""
    event = task_event(task, "task.blocked", why.reason, origin=why.origin, reason=why.reason)
    blocked = release(task, "blocked", Outcome("blocked", why.reason, counts), why)
    return blocked.then(Transition(events=(event,)))


def complete(task: Task, commit: Sha, message: str) -> Transition:
    done = release(replace(task, landed=commit, note=None, rework=None), "done", Outcome("done"))
    event = task_event(task, "task.done", message, commit=commit)
    return done.then(wake_holder(task)).then(Transition(events=(event,)))


def cancel_task(task: Task, reason: str) -> Transition:
    """Cancel the task. The files of a round under way become its work once they are saved."""
    if task.rework:
        return abandon_rework(task, f"{reason} It keeps the commit that had landed.")
    unsaved = task.rounds if task.status == "in_progress" else task.unsaved_round
    ended = release(replace(task, unsaved_round=unsaved), "cancelled", Outcome("cancelled", reason))
    event = task_event(task, "task.cancelled", reason)
    return ended.then(wake_holder(task)).then(Transition(events=(event,)))


def abandon_rework(task: Task, reason: str) -> Transition:
    """Stop working on a landed task again, and leave it as it had landed."""
    assert task.rework
    before = task.rework
    restored = replace(task, work=before.work, report=before.report, concerns=before.concerns)
    restored = replace(restored, rework=None, feedback=None, note=None, unsaved_round=None)
    restored = without_pending_revision(restored)
    done = release(restored, "done", Outcome("cancelled", reason)).then(wake_holder(task))
    event = task_event(task, "task.rework_abandoned", reason, commit=task.landed)
    return done.then(Transition(events=(event,)))


def escalate(task: Task, why: str = "") -> Transition:
    """Return the task to `todo` for the `escalate` coder, which needs an attempt of its own."""
    reason = f"It goes to the `escalate` coder, with its work. {why}".strip()
    return requeue(replace(task, escalated=True), reason)


def requeue(task: Task, reason: str) -> Transition:
    """Return the task to `todo`, with its saved work."""
    announced = Transition(
        events=(task_event(task, "task.requeued", reason),), wakes=(claimable_wake(task),)
    )
    return release(task, "todo", Outcome("released", reason)).then(announced)
