"""The result of a transition: new values, events and wakes."""

from typing import Any, Literal
from uuid import UUID

from msgspec import Struct

from wakeful.domain.model import Agent, Outcome, Project, Task

WakeKind = Literal[
    "task.became_claimable",
    "task.gate_resolved",
    "task.changes_requested",
    "task.submitted",
    "agent.woken",
]


class Event(Struct, frozen=True):
    """An entry for the event log. `agent` is a name and `task` is a key."""

    type: str
    message: str
    agent: str | None = None
    task: str | None = None
    data: dict[str, Any] = {}


class Wake(Struct, frozen=True):
    """Asks one agent, a module's agents or, with neither named, the gates to check for work."""

    kind: WakeKind
    agent: str | None = None
    module: str | None = None


WAKE_GATES = Wake("task.submitted")


class Transition(Struct, frozen=True, kw_only=True):
    """The new values to store, with their events and wakes. None means unchanged."""

    project: Project | None = None
    agent: Agent | None = None
    task: Task | None = None
    ended: tuple[UUID, Outcome] | None = None
    """An attempt that ends, and its outcome."""
    events: tuple[Event, ...] = ()
    wakes: tuple[Wake, ...] = ()

    def then(self, later: "Transition") -> "Transition":
        """Combine two transitions. Where both set a value, the later one wins."""
        return Transition(
            project=later.project or self.project,
            agent=later.agent or self.agent,
            task=later.task or self.task,
            ended=later.ended or self.ended,
            events=self.events + later.events,
            wakes=self.wakes + later.wakes,
        )


NO_CHANGE = Transition()
