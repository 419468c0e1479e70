"""The gates' transitions. They change the task and wake its agent, but never change the agent."""

from collections.abc import Sequence
from datetime import datetime
from typing import assert_never

from msgspec import Struct
from msgspec.structs import replace

from wakeful.domain import outages
from wakeful.domain.doubts import Doubts
from wakeful.domain.model import Block, Outcome, ReviewOutage, Sha, Submission, Task
from wakeful.domain.round_results import Outage
from wakeful.domain.transitions.task_steps import (
    after_corrections,
    block,
    complete,
    escalate,
    next_correction,
    release,
    requeue,
    task_event,
    wake_holder,
    with_revisions_settled,
    without_verdict,
)
from wakeful.domain.transitions.transition import NO_CHANGE, WAKE_GATES, Transition, Wake
from wakeful.foundation.text import counted, listed, one_line
from wakeful.settings import Settings

MAX_CONFLICTS = 5


class Passed(Struct, frozen=True):
    """No check rejected the commit, though some may have doubts about it."""

    doubts: Doubts = Doubts()
    can_afford_round: bool = True
    """Whether the budget covers another round. A doubt must not leave the task out of money."""


class Rejected(Struct, frozen=True):
    """A check, a reviewer or CI found something for the coder to fix."""

    findings: str
    by: str = "The gates"
    doubts: Doubts = Doubts()
    """The coder is told of these in the same round."""


class Conflicted(Struct, frozen=True):
    """The change does not merge with `other`."""

    files: Sequence[str]
    other: str = "work that landed meanwhile"


class GateFailed(Struct, frozen=True):
    """A gate itself failed, which says nothing about the change."""

    reason: str


class ReviewerDown(Struct, frozen=True):
    """The reviewer's provider is out of quota or down, so the review is tried again later."""

    outage: Outage
    now: datetime


class Yielded(Struct, frozen=True):
    """The task stays queued, while another that changes the same files resolves a conflict."""

    to: int
    key: str
    files: Sequence[str]

    def __str__(self) -> str:
        files = one_line(listed(self.files))
        return f"It waits for {self.key}, which is resolving a conflict and also changes {files}."


class OutOfReviewBudget(Struct, frozen=True):
    """The task has no money left for its review."""

    reason: str


class Requeued(Struct, frozen=True):
    """The task cannot go on just now, through no fault of its own."""

    reason: str


class Amended(Struct, frozen=True):
    """A person has pushed to the task's branch, so the combined work must be checked again."""


class PushStored(Struct, frozen=True):
    """A push that contains the task is stored. From now on the task cannot be cancelled."""


class PushAbandoned(Struct, frozen=True):
    """The branch moved before the stored push was made, so the task is queued again."""


class PushRefused(Struct, frozen=True):
    """The remote refused the push of this task alone, while the target was at `tip`."""

    reason: str
    tip: Sha


class Undeliverable(Struct, frozen=True):
    """A person has given up on a push that the remote refuses. No gate is at fault."""

    reason: str


class Landed(Struct, frozen=True):
    """The task's commit is on the target."""

    commit: Sha


class Reworked(Struct, frozen=True):
    """A landed task's new work has passed. It replaces the task's commit at the next rebuild."""


class BranchPushed(Struct, frozen=True):
    """The task's branch is on the forge, where a person will merge it."""


SendBackVerdict = Rejected | Conflicted
Verdict = (
    Passed
    | Rejected
    | Conflicted
    | GateFailed
    | ReviewerDown
    | Yielded
    | OutOfReviewBudget
    | Requeued
    | Amended
    | PushStored
    | PushAbandoned
    | PushRefused
    | Undeliverable
    | Landed
    | Reworked
    | BranchPushed
)


def apply(task: Task, submission: Submission, verdict: Verdict, settings: Settings) -> Transition:
    """Apply a verdict. One that is repeated, or is for an older submission, changes nothing."""
    if Submission.of(task) != submission:
        return NO_CHANGE

    waited, task = task.review_outage, replace(task, review_outage=None)
    match verdict:
        case Passed(doubts, can_afford_round):
            is_news = not doubts.kinds <= task.concerns.raised
            if is_news and can_afford_round and settings.max_gate_corrections != 0:
                told = _raise_doubts(task, doubts, "The gates reject nothing, but have doubts.")
                event = _gate_event(task, "changes_requested", doubts.describe(), warned=True)
                return event.then(_send_back(told))
            return _pass(task, submission, doubts, settings)
        case Rejected() | Conflicted():
            return send_back_or_block(task, verdict, settings)
        case GateFailed(reason) | Undeliverable(reason):
            return _block(task, Block("infra", reason), counts=False)
        case ReviewerDown(outage, now):
            return _postpone_review(task, waited, outage, now)
        case Yielded(to):
            return Transition(task=replace(task, waits_for=to))
        case OutOfReviewBudget(reason):
            return _block(task, Block("policy", reason), counts=True)
        case Requeued(reason):
            return requeue(task, reason).then(wake_holder(task))
        case Amended():
            message = "A person pushed to its branch, so it goes through the gates again."
            if task.claim is None:
                # A review spends an attempt's money, and only a claim begins an attempt.
                return requeue(task, message)
            unjudged = replace(without_verdict(task), stage="review")
            again = Transition(task=unjudged, wakes=(WAKE_GATES,))
            return again.then(Transition(events=(task_event(task, "pr.adopted", message),)))
        case PushStored():
            return Transition(task=replace(task, stage="landing"))
        case PushAbandoned():
            return Transition(task=replace(task, stage="queued"), wakes=(WAKE_GATES,))
        case PushRefused(reason, tip):
            if task.refused_on in (None, tip):
                return Transition(task=replace(task, stage="queued", refused_on=tip))
            # The remote has taken another push since it first refused, so the fault is the task's.
            findings = f"The remote takes other work, but refuses this commit. {reason}"
            return send_back_or_block(task, Rejected(findings, by="The remote"), settings)
        case Landed(commit):
            return complete(with_revisions_settled(task), commit, f"Landed as {commit[:10]}.")
        case Reworked():
            return _finish_rework(task)
        case BranchPushed():
            pushed = with_revisions_settled(task)
            return release(pushed, "approved", Outcome("approved")).then(wake_holder(task))
        case _:
            assert_never(verdict)


def send_back_or_block(task: Task, verdict: SendBackVerdict, settings: Settings) -> Transition:
    """Send the task back to a coder, or block it if it has reached its limit."""
    if isinstance(verdict, Conflicted):
        findings = (
            f"It conflicts with {verdict.other}, in: {', '.join(map(one_line, verdict.files))}"
        )
        updated = replace(task, feedback=findings, conflicts=task.conflicts + 1)
        event = _gate_event(task, "conflict", findings)
        if task.conflicts < MAX_CONFLICTS:
            return event.then(_send_back(updated))
        if settings.escalate and not task.escalated:
            return event.then(_escalate(updated))
        why = Block("code", f"{findings}. It has had {task.conflicts} rounds to merge.")
        return _block(updated, why, counts=False)
    updated = _raise_doubts(task, verdict.doubts, verdict.findings)
    limit, can_escalate = settings.max_gate_corrections, bool(settings.escalate)
    if not (corrected := next_correction(updated, limit, can_escalate=can_escalate)):
        reason = f"{verdict.by} rejected it{after_corrections(task)}. {verdict.findings}"
        return _block(updated, Block("code", reason), counts=True)
    go_on = _send_back if corrected.escalated == task.escalated else _escalate
    return _gate_event(task, "changes_requested", verdict.findings).then(go_on(corrected))


def free_agent(task: Task) -> Transition:
    """End the attempt of a task that has passed and cannot land yet. The task keeps its place."""
    if task.claim is None or task.stage not in ("queued", "landing"):
        return NO_CHANGE
    reason = "It has passed and waits to land, so its agent goes on to other work."
    freed = Transition(
        task=replace(task, claim=None),
        ended=(task.claim.attempt, Outcome("approved", reason)),
        events=(task_event(task, "dev.freed", reason),),
    )
    return freed.then(wake_holder(task))


def resume_review(task: Task) -> Transition:
    """Stop waiting out a reviewer's outage, because another reviewer is set."""
    return Transition(task=replace(task, review_outage=None), wakes=(WAKE_GATES,))


def move(task: Task, commit: Sha) -> Transition:
    """Record a landed task's new commit, after the target was rebuilt."""
    if not _has_landed(task) or task.landed == commit:
        return NO_CHANGE
    return Transition(task=replace(task, landed=commit))


def revert(task: Task, reason: str) -> Transition:
    """Record that a landed task's work is no longer on the target. That ends any rework."""
    if not _has_landed(task):
        return NO_CHANGE
    gone = replace(with_revisions_settled(task), landed=None, rework=None)
    ended = release(gone, "reverted", Outcome("cancelled", reason)).then(wake_holder(task))
    event = task_event(task, "task.reverted", reason, commit=task.landed)
    return ended.then(Transition(events=(event,)))


def _has_landed(task: Task) -> bool:
    return task.status == "done" or task.rework is not None


def _finish_rework(task: Task) -> Transition:
    if not task.rework:
        return NO_CHANGE
    done = release(replace(task, note=None), "done", Outcome("done")).then(wake_holder(task))
    message = "Its new work replaces its commit when the target is rebuilt."
    return done.then(
        Transition(events=(task_event(task, "task.done", message, commit=task.landed),))
    )


def _pass(task: Task, submission: Submission, doubts: Doubts, settings: Settings) -> Transition:
    """Queue the task with its warnings as flags, or have it wait for a person's approval."""
    hold = doubts.hold_reason(task.report.summary)
    concerns = replace(task.concerns, flags=doubts.warnings, hold=hold)
    clean = replace(task, feedback=None, concerns=concerns)
    if flags := [str(flag) for flag in doubts.warnings]:
        message = "\n".join([f"The gates passed, with {counted(len(flags), 'flag')}:", *flags])
        passed = _gate_event(task, "approved", message, flagged=True)
    else:
        passed = _gate_event(task, "approved", "The gates passed.")
    if settings.autonomy == "auto" and not hold:
        return passed.then(Transition(task=replace(clean, stage="queued"), wakes=(WAKE_GATES,)))
    message = f"It is held for approval. {hold}" if hold else "It waits for approval."
    requested = task_event(
        task, "approval.requested", message, commit=submission.commit, held=bool(hold)
    )
    outcome = Outcome("approved", hold or "", counts=bool(hold))
    released = release(clean, "approved", outcome).then(wake_holder(task))
    return passed.then(released).then(Transition(events=(requested,)))


def _postpone_review(
    task: Task, waited: ReviewOutage | None, outage: Outage, now: datetime
) -> Transition:
    """Wait as an agent does for its coder. Block the task if the outage is too long to wait for."""
    if waited and now < waited.next_try:
        return NO_CHANGE
    since = waited.since if waited and outages.is_unbroken(waited.next_try, now) else now
    until = outages.next_try(outage, since, now)
    if isinstance(until, str):
        return _block(task, Block("infra", f"The reviewer is unavailable. {until}"), counts=False)
    message = f"The reviewer is unavailable. {outage.reason}"
    return Transition(
        task=replace(task, review_outage=ReviewOutage(since, until)),
        events=(task_event(task, "review.waiting", message, until=until.isoformat()),),
        wakes=(WAKE_GATES,),
    )


def _raise_doubts(task: Task, doubts: Doubts, lead: str) -> Task:
    """Give the task its feedback, and record which kinds of doubt the coder has now been told."""
    concerns = replace(task.concerns, raised=task.concerns.raised | doubts.kinds)
    return replace(task, feedback="\n\n".join([lead, *doubts.requests()]), concerns=concerns)


def _gate_event(task: Task, result: str, message: str, **more: bool) -> Transition:
    """Return the `pr.gate_changed` event, which fires whether or not there is a pull request."""
    facts = {"result": result, "commit": task.work and task.work.commit, "round": task.rounds}
    return Transition(events=(task_event(task, "pr.gate_changed", message, **facts, **more),))


def _block(task: Task, why: Block, *, counts: bool) -> Transition:
    ended = block(task, why, counts=counts).then(wake_holder(task))
    return _gate_event(task, "blocked", why.reason).then(ended)


def _escalate(task: Task) -> Transition:
    return escalate(task).then(wake_holder(task))


def _send_back(task: Task) -> Transition:
    """Have its agent run another round or, if it has been freed, return the task to `todo`."""
    if task.claim is None:
        return requeue(task, "It was sent back.")
    return Transition(
        task=replace(task, status="in_progress", stage=None),
        wakes=(Wake("task.changes_requested", task.claim.agent),),
    )
