"""The engine's transitions: claims, rounds and the breaker."""

from datetime import datetime
from typing import assert_never
from uuid import UUID

from msgspec.structs import replace

from wakeful.domain import outages, round_results
from wakeful.domain.model import (
    Agent,
    AwaitingGate,
    Block,
    Claim,
    CoderReport,
    HeldBack,
    Idle,
    IdleTripped,
    Outcome,
    Paused,
    Snapshot,
    Task,
    Working,
)
from wakeful.domain.transitions.task_steps import (
    after_corrections,
    block,
    escalate,
    next_correction,
    release,
    requeue,
    task_event,
    without_verdict,
)
from wakeful.domain.transitions.transition import NO_CHANGE, WAKE_GATES, Event, Transition, Wake
from wakeful.domain.waits import HELD_BACK_REASONS

NOT_SUBMITTED = "The work was not submitted to the gates."
"""Begins the engine's part of a task's feedback, which follows that of the gates or a person."""

_IDLE_MESSAGES = {
    None: "Nothing to claim.",
    "until": "The time given as `until` has passed.",
    "budget": HELD_BACK_REASONS["budget"],
    "reserved": "Other agents hold what is left of the daily budget.",
}


def claim(agent: Agent, task: Task, attempt: UUID) -> Transition:
    """Give an idle agent a task, and begin the first round of the attempt."""
    if not isinstance(agent.state, Idle) or task.status != "todo":
        return NO_CHANGE
    held = replace(task, status="in_progress", claim=Claim(agent.name, attempt), unsaved_round=None)
    claimed = Transition(events=(task_event(held, "task.claimed", f"Claimed by {agent.name}."),))
    return claimed.then(_begin_round(agent, held, attempt))


def go_to_sleep(agent: Agent, held_back: HeldBack | None = None) -> Transition:
    """Record that an idle agent found nothing that it may claim. That is announced only once."""
    asleep = Idle(looking=False, held_back=held_back)
    if not isinstance(agent.state, Idle) or agent.state == asleep:
        return NO_CHANGE
    events = [
        Event("dev.idle", _IDLE_MESSAGES[held_back], agent.name, data={"held_back": held_back})
    ]
    if held_back == "budget" and agent.state.held_back != "budget":
        events.append(Event("budget.reached", _IDLE_MESSAGES["budget"], agent.name))
    return Transition(agent=replace(agent, state=asleep, outage_since=None), events=tuple(events))


def wait_for_coder(
    agent: Agent, reason: str, until: datetime | None, *, announced: bool = False
) -> Transition:
    """Pause an idle agent whose tasks have no coder that can run. With no `until`, trip it."""
    if not isinstance(agent.state, Idle):
        return NO_CHANGE
    if until is None:
        return _trip(agent, reason)
    paused = _pause(replace(agent, outage_since=None), reason, until)
    return replace(paused, events=()) if announced else paused


def block_without_coder(task: Task, reason: str) -> Transition:
    """Block a waiting task whose own coder needs a person, so that the other tasks go on."""
    if task.status != "todo":
        return NO_CHANGE
    return block(task, Block("infra", f"Its coder cannot run. {reason}"), counts=False)


def release_to_other_coder(agent: Agent, task: Task, reason: str) -> Transition:
    """End an attempt whose task was sent back, because its coder is not the one to go on."""
    if not isinstance(agent.state, AwaitingGate) or task.status != "in_progress":
        return NO_CHANGE
    return _end_attempt(agent, requeue(task, reason))


def resume(agent: Agent, now: datetime) -> Transition:
    """End an agent's pause once its time has come.

    One that waits for a coder looks again at every wake, as a new task may have another coder.
    """
    if not isinstance(agent.state, Paused) or (agent.outage_since and now < agent.state.until):
        return NO_CHANGE
    since = agent.outage_since if outages.is_unbroken(agent.state.until, now) else None
    return Transition(agent=replace(agent, state=Idle(), outage_since=since))


def resume_after_gates(agent: Agent, task: Task, outcome: Outcome | None) -> Transition:
    """Move on an agent that awaits the gates: finish its attempt, or begin a correction round."""
    if not isinstance(agent.state, AwaitingGate):
        return NO_CHANGE
    if outcome:
        return finish_task(agent, task.key, outcome)
    if task.status == "in_progress":
        return _begin_round(agent, task, agent.state.attempt)
    return NO_CHANGE


def finish_task(agent: Agent, key: str, outcome: Outcome) -> Transition:
    """Free the agent, or trip its breaker. Every outcome of an attempt comes through here."""
    # A held task ends as `approved` too, but it counts.
    passed = outcome.kind in ("done", "approved") and not outcome.counts
    streak = 0 if passed else agent.consecutive_blocked + outcome.counts
    free = replace(agent, state=Idle(), consecutive_blocked=streak)
    facts = {"reason": outcome.reason, "counts": outcome.counts, "consecutive_blocked": streak}
    blocked = Event("dev.blocked", outcome.reason, agent.name, key, facts)
    freed = Transition(agent=free, events=(blocked,) if outcome.kind == "blocked" else ())
    limit = agent.limits.max_consecutive_blocked
    if outcome.counts and limit is not None and streak >= limit:
        subject = "A task was" if streak == 1 else f"{streak} tasks in a row were"
        reason = f"{subject} blocked or held. The last was {key}: {outcome.reason}"
        return freed.then(_trip(free, reason))
    return freed


def end_round(
    agent: Agent,
    task: Task,
    ending: round_results.RoundResult,
    *,
    round: int,
    work: Snapshot | None,
    outcome: Outcome | None,
    now: datetime,
    report: CoderReport | None = None,
    can_escalate: bool = False,
) -> Transition:
    """End a working agent's round.

    `work` is what could be saved of the round. `outcome` is set if the attempt has already ended,
    as it does when the user cancels the task. `report` is None if the coder was not heard.
    """
    if not isinstance(agent.state, Working):
        return NO_CHANGE
    if outcome:
        late = salvage(task, round, work) if work else NO_CHANGE
        return late.then(_wake_agent(finish_task(agent, task.key, outcome)))
    attempt = agent.state.attempt
    before = task
    report = report or (_without_summary(task.report) if work else task.report)
    task = replace(
        task, work=work or task.work, unsaved_round=None if work else round, report=report
    )
    if not isinstance(ending, round_results.ForgeDown):
        agent = replace(agent, outage_since=None)
    if isinstance(ending, round_results.Finished | round_results.SentBack):
        # The retry has worked, so it is not this task that kills its engine.
        task = replace(task, interruptions=0)

    match ending:
        case round_results.Finished():
            return _submit(agent, task, attempt)
        case round_results.SentBack(reason):
            return _send_back(agent, task, attempt, reason, can_escalate=can_escalate)
        case round_results.GaveUp("code" | "model", reason, True) if (
            can_escalate and not task.escalated
        ):
            told = _with_objection(task, f"Another coder tried the task, and failed. {reason}")
            return _end_attempt(agent, escalate(told, reason))
        case round_results.GaveUp(origin, reason, counts):
            return _end_attempt(agent, block(task, Block(origin, reason), counts=counts))
        case round_results.Asked(question):
            asked = block(task, Block("model", question), counts=False)
            assert asked.task
            event = task_event(task, "task.question", question, question=question)
            marked = Transition(task=replace(asked.task, question=True), events=(event,))
            return _end_attempt(agent, asked.then(marked))
        case round_results.Crashed(error):
            why = Block("infra", f"Wakeful met an unexpected error: {error}")
            failed = Transition(events=(task_event(task, "dev.error", error),))
            return _end_attempt(agent, failed.then(block(task, why, counts=True)))
        case round_results.Stopped() | round_results.Outage() | round_results.Unavailable():
            # After a provider's failure, the next claim finds another coder, or waits for one.
            return _end_attempt(agent, requeue(task, ending.reason))
        case round_results.Interrupted():
            return _end_attempt(agent, _interrupt(task, ending))
        case round_results.ForgeDown(reason):
            released = _end_attempt(agent, requeue(task, reason))
            return released.then(_wait_for_forge(agent, reason, now))
        case round_results.SmokeTested(problem):
            untouched = replace(before, rounds=task.rounds - 1)
            released = release(untouched, "todo", Outcome("released"))
            message = problem or "The noop coder's claim, worktree and commit all worked."
            event = task_event(task, "dev.error" if problem else "dev.idle", message)
            asleep = replace(agent, state=Idle(looking=False), noop_due=False)
            return released.then(Transition(agent=asleep, events=(event,)))
        case _:
            assert_never(ending)


def salvage(task: Task, round: int, work: Snapshot) -> Transition:
    """Adopt a round's files that were saved late, unless the task has gone on without them."""
    if task.unsaved_round != round:
        return NO_CHANGE
    event = task_event(
        task, "task.salvaged", f"The files of round {round} are saved.", commit=work.commit
    )
    saved = replace(task, work=work, unsaved_round=None, report=_without_summary(task.report))
    return Transition(task=saved, events=(event,))


def _without_summary(report: CoderReport) -> CoderReport:
    """Return what still holds of a report once there is newer work, which it does not describe."""
    return CoderReport(commit_message=report.commit_message, undone_work=report.undone_work)


def _begin_round(agent: Agent, task: Task, attempt: UUID) -> Transition:
    number = task.rounds + 1
    return Transition(
        agent=replace(agent, state=Working(task.id, attempt)),
        task=replace(without_verdict(task), rounds=number),
        events=(task_event(task, "dev.working", f"Round {number} began.", round=number),),
    )


def _submit(agent: Agent, task: Task, attempt: UUID) -> Transition:
    """Hand the work to the gates. `pr.opened` means only that, and no pull request exists yet."""
    assert task.work
    facts = {"commit": task.work.commit, "round": task.rounds}
    return Transition(
        agent=replace(agent, state=AwaitingGate(task.id, attempt)),
        task=replace(task, status="in_review", stage="review"),
        events=(
            task_event(task, "pr.opened", f"Round {task.rounds} is submitted.", **facts),
            task_event(task, "dev.awaiting_gate", "Waiting for the gates.", **facts),
        ),
        wakes=(WAKE_GATES,),
    )


def _send_back(
    agent: Agent, task: Task, attempt: UUID, reason: str, *, can_escalate: bool
) -> Transition:
    """Reject the round's work without the gates, or block the task if it has no corrections left.

    The agent waits as it does for a verdict, so its next round begins in the usual way.
    """
    task, limit = _with_objection(task, reason), agent.limits.max_gate_corrections
    if not (corrected := next_correction(task, limit, can_escalate=can_escalate)):
        why = Block(
            "code", f"The work was not fit for the gates{after_corrections(task)}. {reason}"
        )
        return _end_attempt(agent, block(task, why, counts=True))
    assert task.work
    facts = {"result": "changes_requested", "commit": task.work.commit, "round": task.rounds}
    rejected = Transition(events=(task_event(task, "pr.gate_changed", reason, **facts),))
    if corrected.escalated != task.escalated:
        return _end_attempt(agent, rejected.then(escalate(corrected)))
    waiting = replace(agent, state=AwaitingGate(task.id, attempt))
    wake = Wake("task.changes_requested", agent.name)
    return rejected.then(Transition(agent=waiting, task=corrected, wakes=(wake,)))


def _with_objection(task: Task, reason: str) -> Task:
    # Nothing has checked that the earlier findings are fixed, so the coder must still see them.
    earlier = (task.feedback or "").partition(NOT_SUBMITTED)[0].strip()
    return replace(task, feedback=f"{earlier}\n\n{NOT_SUBMITTED} {reason}".strip())


def _end_attempt(agent: Agent, transition: Transition) -> Transition:
    assert transition.task and transition.ended
    return transition.then(
        _wake_agent(finish_task(agent, transition.task.key, transition.ended[1]))
    )


def _wake_agent(transition: Transition) -> Transition:
    assert transition.agent
    return transition.then(Transition(wakes=(Wake("agent.woken", transition.agent.name),)))


def _interrupt(task: Task, ending: round_results.Interrupted) -> Transition:
    """Block a task whose engine died, or with `retry`, requeue it unless this was the retry."""
    cause = f"Round {task.rounds} was interrupted: its engine died or lost touch."
    message = f"{cause} {ending.where_work_is}"
    noted = replace(task, interruptions=task.interruptions + 1)
    if ending.retry and not task.interruptions:
        return requeue(noted, f"{message} It is retried once.")
    return block(noted, Block("infra", message), counts=False)


def _wait_for_forge(agent: Agent, reason: str, now: datetime) -> Transition:
    """Pause the agent for an outage of the forge. Trip it if that is too long to wait for."""
    since = agent.outage_since or now
    until = outages.next_try(round_results.Outage(reason), since, now)
    if isinstance(until, str):
        return _trip(agent, until)
    return _pause(replace(agent, outage_since=since), reason, until)


def _pause(agent: Agent, reason: str, until: datetime) -> Transition:
    event = Event("dev.paused", reason, agent.name, data={"until": until.isoformat()})
    return Transition(agent=replace(agent, state=Paused(until, reason)), events=(event,))


def _trip(agent: Agent, reason: str) -> Transition:
    facts = {"reason": reason, "consecutive_blocked": agent.consecutive_blocked}
    return Transition(
        agent=replace(agent, state=IdleTripped(reason), outage_since=None),
        events=(Event("dev.idle_tripped", reason, agent.name, data=facts),),
    )
