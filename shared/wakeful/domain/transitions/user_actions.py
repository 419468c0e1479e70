"""The user's transitions. An action that the current state does not allow raises ConflictError."""

from collections.abc import Collection

from msgspec.structs import replace

from wakeful.domain.model import (
    TERMINAL,
    Agent,
    Block,
    CoderReport,
    Concerns,
    Idle,
    IdleTripped,
    Limits,
    Paused,
    Revisions,
    Task,
)
from wakeful.domain.transitions.task_steps import (
    block,
    cancel_task,
    claimable_wake,
    counted_anew,
    task_event,
    with_status,
    without_verdict,
)
from wakeful.domain.transitions.transition import NO_CHANGE, WAKE_GATES, Event, Transition, Wake
from wakeful.foundation.errors import ConflictError


def activate(
    agent: Agent, limits: Limits, *, surplus: bool, new_provider: bool = False
) -> Transition:
    """Configure the agent, and let the noop coder run again. A tripped agent stays tripped."""
    return configure(
        replace(agent, noop_due=True), limits, surplus=surplus, new_provider=new_provider
    )


def configure(
    agent: Agent, limits: Limits, *, surplus: bool, new_provider: bool = False
) -> Transition:
    """Give the agent new limits, and wake it. A new provider ends its pause."""
    if new_provider and isinstance(agent.state, Paused):
        agent = replace(agent, state=Idle(), outage_since=None)
    # What held an agent back may have been lifted, so it must check for a task again.
    held_back = isinstance(agent.state, Idle) and agent.state.held_back
    state = Idle() if held_back else agent.state
    return Transition(
        agent=replace(agent, state=state, limits=limits, surplus=surplus),
        wakes=(Wake("agent.woken", agent.name),),
    )


def rearm(agent: Agent) -> Transition:
    """Reset a tripped breaker."""
    if not isinstance(agent.state, IdleTripped):
        raise ConflictError(f"{agent.name} is not tripped, so there is nothing to rearm.")
    return Transition(
        agent=replace(agent, state=Idle(), consecutive_blocked=0),
        events=(Event("dev.rearmed", "Rearmed.", agent.name),),
        wakes=(Wake("agent.woken", agent.name),),
    )


def unblock(
    task: Task,
    *,
    note: str | None,
    fresh: bool,
    budget_micros: int | None,
    allow: Collection[str] = (),
) -> Transition:
    """Return a blocked task to `todo`. With `fresh`, its saved work is dropped."""
    if task.status != "blocked":
        advice = "Use `wakeful task reopen`." if task.status in ("cancelled", "reverted") else ""
        if task.concerns.hold and task.status == "approved":
            advice = "It is held: approve or deny it with `wakeful approval`."
        raise ConflictError(f"{task.key} is {task.status}, not blocked.").with_cli_hint(advice)
    if "test-removal" in allow:
        task = replace(task, removal_allowed="task")
    assert task.block
    if note and task.question:
        note = f"You asked: {task.block.reason}\nThe answer: {note}"
    budget = task.budget_micros if budget_micros is None else budget_micros
    notes = "\n\n".join(filter(None, (task.note, note))) or None
    restarted = _start_over(replace(task, note=notes, budget_micros=budget), fresh=fresh)
    event = task_event(task, "task.unblocked", note or "Unblocked.", fresh=fresh, allow=list(allow))
    return restarted.then(Transition(events=(event,)))


def reopen(task: Task) -> Transition:
    """Return a cancelled or reverted task to `todo`. A reverted one starts from nothing."""
    if task.status not in ("cancelled", "reverted"):
        raise ConflictError(f"{task.key} is {task.status}, not cancelled or reverted.")
    restarted = _start_over(task, fresh=task.status == "reverted")
    return restarted.then(Transition(events=(task_event(task, "task.requeued", "Reopened."),)))


def cancel(task: Task, *, left_file: bool = False) -> Transition:
    if task.status in TERMINAL and not task.rework:
        advice = "`wakeful task revert` takes it off the target." if task.status == "done" else ""
        raise ConflictError(f"{task.key} is already {task.status}.").with_cli_hint(advice)
    if task.stage == "landing":
        raise ConflictError(f"{task.key} is landing, and can no longer be cancelled.")
    reason = "It has left the backlog file." if left_file else "Cancelled."
    return cancel_task(replace(task, left_file=left_file), reason)


def repurpose(task: Task) -> Transition:
    """Drop a task's work, notes, budget and counts, because its key now stands for other work."""
    cleared = replace(_without_work(task), note=None, question=False, removal_allowed=None)
    cleared = replace(counted_anew(cleared), budget_micros=None, revisions=Revisions())
    return NO_CHANGE if cleared == task else Transition(task=cleared)


def approve(task: Task, note: str | None = None) -> Transition:
    """Queue a task that waits for approval for delivery. That also releases a hold."""
    _must_await_approval(task)
    if task.concerns.hold:
        released = replace(task.concerns, hold=None)
        task = replace(task, concerns=released, removal_allowed=task.removal_allowed or "commit")
    return Transition(
        task=replace(task, status="in_review", stage="queued"),
        events=(
            task_event(task, "approval.granted", f"Approved: {note}" if note else "Approved."),
        ),
        wakes=(WAKE_GATES,),
    )


def deny(task: Task, note: str | None) -> Transition:
    """Block a task that waits for approval."""
    _must_await_approval(task)
    reason = f"A person denied its approval: {note}" if note else "A person denied its approval."
    denied = Transition(events=(task_event(task, "approval.denied", reason),))
    feedback = "\n".join(filter(None, [reason, task.concerns.hold]))
    task = replace(task, feedback=feedback, concerns=replace(task.concerns, hold=None))
    return denied.then(block(task, Block("policy", reason), counts=False))


def _must_await_approval(task: Task) -> None:
    """Check for the status `approved`, which means that the gates have passed the task."""
    if task.status != "approved":
        raise ConflictError(f"{task.key} is {task.status}, and waits for no approval.")


def _without_work(task: Task) -> Task:
    """Return the task without its saved work, and all that was said about that."""
    unsaved = replace(task, work=None, unsaved_round=None, feedback=None)
    return replace(unsaved, report=CoderReport(), concerns=Concerns())


def _start_over(task: Task, *, fresh: bool) -> Transition:
    waiting = replace(
        with_status(without_verdict(_without_work(task) if fresh else task), "todo"),
        block=None,
        question=False,
        left_file=False,
    )
    return Transition(task=counted_anew(waiting), wakes=(claimable_wake(task),))
