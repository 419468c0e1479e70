"""What a transition decides."""

from typing import Any, Literal
from uuid import UUID

from msgspec import Struct
from msgspec.structs import replace

from wakeful.domain.model import Agent, Block, Outcome, Sha, Status, Task

WakeKind = Literal[
    "task.became_claimable",
    "task.gate_resolved",
    "task.changes_requested",
    "task.submitted",
    "agent.woken",
]


class Event(Struct, frozen=True):
    type: str
    message: str
    agent: str | None = None
    task: str | None = None
    data: dict[str, Any] = {}


class Wake(Struct, frozen=True):
    """A reason to look again, for one agent, a module's agents or, with neither, the gates."""

    kind: WakeKind
    agent: str | None = None
    module: str | None = None


WAKE_GATES = Wake("task.submitted")


class Change(Struct, frozen=True, kw_only=True):
    agent: Agent | None = None
    task: Task | None = None
    ended: tuple[UUID, Outcome] | None = None
    """An attempt and its outcome."""
    events: tuple[Event, ...] = ()
    wakes: tuple[Wake, ...] = ()

    def then(self, later: "Change") -> "Change":
        return Change(
            agent=later.agent or self.agent,
            task=later.task or self.task,
            ended=later.ended or self.ended,
            events=self.events + later.events,
            wakes=self.wakes + later.wakes,
        )


NOTHING = Change()


def about(task: Task, kind: str, message: str, **data: object) -> Event:
    return Event(kind, message, task.hold.agent if task.hold else None, task.key, data)


def claimable(task: Task) -> Wake:
    return Wake("task.became_claimable", module=task.module)


def let_go(task: Task, status: Status, outcome: Outcome, block: Block | None = None) -> Change:
    """Take the task from its holder, if it has one, and give that attempt its outcome."""
    return Change(
        task=replace(task, status=status, hold=None, stage=None, block=block, question=False),
        ended=(task.hold.attempt, outcome) if task.hold else None,
    )


def tell_holder(task: Task) -> Change:
    """For an attempt that ends outside the engine."""
    return Change(wakes=(Wake("task.gate_resolved", task.hold.agent),) if task.hold else ())


def block(task: Task, why: Block, *, counts: bool) -> Change:
    event = about(task, "task.blocked", why.reason, origin=why.origin, reason=why.reason)
    blocked = let_go(task, "blocked", Outcome("blocked", why.reason, counts), why)
    return blocked.then(Change(events=(event,)))


def complete(task: Task, commit: Sha, message: str) -> Change:
    done = let_go(replace(task, landed=commit, note=None), "done", Outcome("done"))
    event = about(task, "task.done", message, commit=commit)
    return done.then(tell_holder(task)).then(Change(events=(event,)))


def give_up(task: Task, reason: str) -> Change:
    """Cancel it. The files of a round under way become its work when they are saved."""
    unsaved = task.rounds if task.status == "in_progress" else task.unsaved_round
    ended = let_go(replace(task, unsaved_round=unsaved), "cancelled", Outcome("cancelled", reason))
    event = about(task, "task.cancelled", reason)
    return ended.then(tell_holder(task)).then(Change(events=(event,)))


def requeue(task: Task, reason: str) -> Change:
    """Back to `todo`, with its saved work."""
    told = Change(events=(about(task, "task.requeued", reason),), wakes=(claimable(task),))
    return let_go(task, "todo", Outcome("released", reason)).then(told)
