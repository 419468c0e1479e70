"""Works out why a task is not moving, and what only a person can clear away.

The report and every page of the dashboard take their reasons from here.
"""

from collections.abc import Collection, Mapping, Sequence
from graphlib import TopologicalSorter
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from wakeful.domain.model import HeldBack, Stage, Status
from wakeful.foundation.text import listed

Cause = Literal[
    "task", "draft", "paused", "until", "budget", "tripped", "provider", "landing", "behind"
]

_STOPPED: dict[Status, str] = {
    "blocked": "is blocked",
    "approved": "waits for approval",
    "cancelled": "is cancelled",
    "reverted": "is reverted",
}


class Wait(Struct, frozen=True):
    """Why work is not moving."""

    cause: Cause
    """The first cause, which may lie several dependencies back."""
    message: str
    subject: str | None = None
    """The task, story or agent that is in the way."""
    needs_person: bool = True


HELD_BACK_REASONS: dict[HeldBack, str] = {
    "until": "The time in the until setting has passed.",
    "budget": "The daily budget does not cover another task.",
    "reserved": "Other agents have reserved what is left of the daily budget.",
}
_PAUSED = Wait("paused", "The project is paused.")
_UNTIL = Wait("until", HELD_BACK_REASONS["until"])
_BUDGET = Wait("budget", HELD_BACK_REASONS["budget"])


class AgentSummary(Struct, frozen=True):
    name: str
    state: str
    held_back: HeldBack | None


class Conditions(Struct, frozen=True, kw_only=True):
    """What can hold up any of a project's tasks."""

    paused: str | None
    landing_waits: str | None
    cannot_follow: str | None
    until_has_passed: bool
    budget_is_spent: bool
    """Whether the last 24 hours have cost the whole daily budget.

    An agent's `held_back` is not enough: only an engine sets it, and any new setting clears it.
    """
    agents: Mapping[str, Sequence[AgentSummary]]
    """Each module's agents."""


class TaskSummary(Struct, frozen=True):
    status: Status
    stage: Stage | None
    module: str
    draft: str | None
    """The key of its story, if that is a draft."""
    waiting_on: Sequence[str]


def explain_waits(tasks: Mapping[str, TaskSummary], conditions: Conditions) -> dict[str, Wait]:
    """Return why each task waits, by key. `tasks` must have every task that one of them waits on.

    A task is left out if it is under way, next in line, blocked or finished.
    """
    waits: dict[str, Wait] = {}
    causes: dict[str, Wait] = {}
    modules = {task.module for task in tasks.values()}
    why_no_claim = {module: _why_no_claim(module, conditions) for module in modules}
    order = TopologicalSorter({key: task.waiting_on for key, task in tasks.items()})
    for key in order.static_order():
        task, cause = tasks[key], None
        if task.status in _STOPPED:
            causes[key] = _stopped(key, task.status)
            continue
        if task.status != "todo":
            if task.stage in ("queued", "landing") and conditions.landing_waits:
                cause = Wait("landing", "Landing is on hold.")
        elif task.draft:
            cause = _draft(task.draft)
        elif task.waiting_on:
            stuck_first = sorted(task.waiting_on, key=lambda k: _urgency(causes.get(k)))
            message = f"It waits on {listed(stuck_first, 3)}."
            if cause := causes.get(stuck_first[0]):
                waits[key] = replace(cause, message=f"{message} {cause.message}")
            else:
                waits[key] = Wait("task", message, stuck_first[0], needs_person=False)
        else:
            cause = why_no_claim[task.module]
        if cause:
            causes[key] = cause
            waits.setdefault(key, cause)
    return waits


def find_obstacles(
    conditions: Conditions,
    *,
    has_todo: bool,
    claimable_modules: Collection[str],
    dropped: Mapping[str, Status],
    drafts: Sequence[str],
) -> list[Wait]:
    """Return each thing that waits for a person, apart from blocked tasks and approvals.

    `dropped` holds the cancelled and reverted tasks that others wait on, and `drafts` the draft
    stories that have tasks to do.
    """
    found: list[Wait] = []
    if conditions.paused is not None and has_todo:
        found.append(_PAUSED)
    if conditions.until_has_passed and claimable_modules:
        found.append(_UNTIL)
    if any(_why_agents_wait(module, conditions) == _BUDGET for module in claimable_modules):
        found.append(_BUDGET)
    if conditions.landing_waits:
        found.append(Wait("landing", f"Landing is on hold. {conditions.landing_waits}"))
    if conditions.cannot_follow:
        found.append(Wait("behind", f"The target is behind base. {conditions.cannot_follow}"))
    agents = (agent for pool in conditions.agents.values() for agent in pool)
    found += [_tripped([agent.name]) for agent in agents if agent.state == "idle_tripped"]
    found += [_stopped(key, status) for key, status in dropped.items()]
    return found + [_draft(story) for story in drafts]


def _why_no_claim(module: str, conditions: Conditions) -> Wait | None:
    if conditions.paused is not None:
        return _PAUSED
    return _UNTIL if conditions.until_has_passed else _why_agents_wait(module, conditions)


def _why_agents_wait(module: str, conditions: Conditions) -> Wait | None:
    """Return why none of the module's agents takes a task, or None if one does or soon will."""
    agents = conditions.agents.get(module, ())
    armed = [agent for agent in agents if agent.state != "idle_tripped"]
    if not armed:
        return _tripped([agent.name for agent in agents]) if agents else None
    # A subscription's coder can work on past a default budget.
    is_spent = conditions.budget_is_spent and all(agent.state == "idle" for agent in armed)
    if is_spent or all(agent.held_back == "budget" for agent in armed):
        return _BUDGET
    if all(agent.state == "paused" for agent in armed):
        return Wait("provider", "The agents wait for a provider or the forge.", needs_person=False)
    return None


def _urgency(cause: Wait | None) -> int:
    return 2 if cause is None else 0 if cause.needs_person else 1


def _stopped(key: str, status: Status) -> Wait:
    return Wait("task", f"{key} {_STOPPED[status]}.", key)


def _draft(story: str) -> Wait:
    return Wait("draft", f"The story {story} is a draft.", story)


def _tripped(agents: Sequence[str]) -> Wait:
    verb = "is" if len(agents) == 1 else "are"
    return Wait("tripped", f"{listed(agents, 3)} {verb} tripped.", agents[0])
