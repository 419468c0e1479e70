"""The gates' transitions. They change tasks, and leave each agent to hear of it."""

from collections.abc import Sequence
from typing import assert_never

from msgspec import Struct
from msgspec.structs import replace

from wakeful.domain.model import Block, Outcome, Sha, Submission, Task
from wakeful.domain.transitions.transition import (
    NO_CHANGE,
    WAKE_GATES,
    Transition,
    Wake,
    block,
    complete,
    release,
    requeue,
    task_event,
    wake_holder,
    with_status,
)
from wakeful.foundation.text import counted, one_line
from wakeful.settings import Settings

MAX_CONFLICTS = 5


class Passed(Struct, frozen=True): ...


class Rejected(Struct, frozen=True):
    findings: str
    by: str = "The gates"


class Conflicted(Struct, frozen=True):
    files: Sequence[str]
    other: str = "work that landed meanwhile"


class GateFailed(Struct, frozen=True):
    """A gate itself failed, which says nothing about the change."""

    reason: str


class OutOfReviewBudget(Struct, frozen=True):
    reason: str


class Requeued(Struct, frozen=True):
    """It cannot go on just now, through no fault of its own."""

    reason: str


class Amended(Struct, frozen=True):
    """A person has added to the commit that passed, so the gates have yet to see its work."""


class PushStored(Struct, frozen=True): ...


class PushAbandoned(Struct, frozen=True):
    """The target moved before the push."""


class Landed(Struct, frozen=True):
    commit: Sha


class Published(Struct, frozen=True):
    """Its branch is on the forge, where a person will merge it."""


SendBackVerdict = Rejected | Conflicted
Verdict = (
    Passed
    | Rejected
    | Conflicted
    | GateFailed
    | OutOfReviewBudget
    | Requeued
    | Amended
    | PushStored
    | PushAbandoned
    | Landed
    | Published
)


def judge(task: Task, submission: Submission, verdict: Verdict, settings: Settings) -> Transition:
    """A verdict that is repeated, or is for an older commit or attempt, changes nothing."""
    if Submission.of(task) != submission:
        return NO_CHANGE

    match verdict:
        case Passed():
            passed = _says(task, "approved", "The gates passed.")
            clean = replace(task, feedback=None)
            if settings.autonomy == "auto":
                return passed.then(
                    Transition(task=replace(clean, stage="queued"), wakes=(WAKE_GATES,))
                )
            waits = task_event(
                task, "approval.requested", "It waits for approval.", commit=submission.commit
            )
            held = release(clean, "approved", Outcome("approved")).then(wake_holder(task))
            return passed.then(held).then(Transition(events=(waits,)))
        case Rejected() | Conflicted():
            return send_back_or_block(task, verdict, settings)
        case GateFailed(reason):
            return _blocks(task, Block("infra", reason), counts=False)
        case OutOfReviewBudget(reason):
            return _blocks(task, Block("policy", reason), counts=True)
        case Requeued(reason):
            return requeue(task, reason).then(wake_holder(task))
        case Amended():
            said = "A person pushed to its branch, so it goes through the gates again."
            if task.claim is None:
                # A review spends an attempt's money, and only a claim begins an attempt.
                return requeue(task, said)
            again = Transition(task=replace(task, stage="review"), wakes=(WAKE_GATES,))
            return again.then(Transition(events=(task_event(task, "pr.adopted", said),)))
        case PushStored():
            return Transition(task=replace(task, stage="landing"))
        case PushAbandoned():
            return Transition(task=replace(task, stage="queued"), wakes=(WAKE_GATES,))
        case Landed(commit):
            return complete(task, commit, f"Landed as {commit[:10]}.")
        case Published():
            return release(task, "approved", Outcome("approved")).then(wake_holder(task))
        case _:
            assert_never(verdict)


def send_back_or_block(task: Task, verdict: SendBackVerdict, settings: Settings) -> Transition:
    """Send the task back to a coder, or block it if it has had its chances."""
    if isinstance(verdict, Conflicted):
        findings = (
            f"It conflicts with {verdict.other}, in: {', '.join(map(one_line, verdict.files))}"
        )
        told = replace(task, feedback=findings, conflicts=task.conflicts + 1)
        if task.conflicts >= MAX_CONFLICTS:
            why = Block("code", f"{findings}. It has had {MAX_CONFLICTS} rounds to merge.")
            return _blocks(told, why, counts=False)
        return _says(task, "conflict", findings).then(_send_back(told))
    limit = settings.max_gate_corrections
    told = replace(task, feedback=verdict.findings)
    if limit is not None and task.corrections >= limit:
        after = f" after {counted(limit, 'correction')}" if limit else ""
        why = Block("code", f"{verdict.by} rejected it{after}. {verdict.findings}")
        return _blocks(told, why, counts=True)
    corrected = replace(told, corrections=task.corrections + 1)
    return _says(task, "changes_requested", verdict.findings).then(_send_back(corrected))


def move(task: Task, commit: Sha) -> Transition:
    """A done task's commit has a new name, because the target was rebuilt."""
    if task.status != "done" or task.landed == commit:
        return NO_CHANGE
    return Transition(task=replace(task, landed=commit))


def revert(task: Task, reason: str) -> Transition:
    if task.status != "done":
        return NO_CHANGE
    return Transition(
        task=replace(with_status(task, "reverted"), landed=None),
        events=(task_event(task, "task.reverted", reason, commit=task.landed),),
    )


def _says(task: Task, result: str, message: str) -> Transition:
    facts = {"result": result, "commit": task.work and task.work.commit, "round": task.rounds}
    return Transition(events=(task_event(task, "pr.gate_changed", message, **facts),))


def _blocks(task: Task, why: Block, *, counts: bool) -> Transition:
    ended = block(task, why, counts=counts).then(wake_holder(task))
    return _says(task, "blocked", why.reason).then(ended)


def _send_back(task: Task) -> Transition:
    if task.claim is None:
        return requeue(task, "It was sent back.")
    return Transition(
        task=replace(task, status="in_progress", stage=None),
        wakes=(Wake("task.changes_requested", task.claim.agent),),
    )
