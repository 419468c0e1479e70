"""The things that Wakeful keeps track of, as values."""

from datetime import UTC, datetime
from typing import Literal
from uuid import UUID

from msgspec import Struct

from wakeful.settings import Layers, Settings
from wakeful.settings.forge_address import ForgeAddress

Sha = str
Origin = Literal["code", "model", "policy", "infra"]
Status = Literal[
    "todo", "in_progress", "in_review", "approved", "done", "blocked", "cancelled", "reverted"
]
TERMINAL: tuple[Status, ...] = ("done", "cancelled", "reverted")
"""Nothing more happens to such a task by itself."""
Stage = Literal["review", "queued", "landing"]
"""Where a pull request stands: to be judged, waiting its turn to land, or stored as a landing."""

HeldBack = Literal["until", "budget", "reserved"]
"""Why an idle agent leaves a claimable task alone. `reserved`: others hold the day's money."""


POLL_AT_ONCE = datetime.min.replace(tzinfo=UTC)
"""A `next_poll` that is not only due: a run must not end before that poll has been made."""


class ForgePolling(Struct, frozen=True):
    """When the gates next ask the project's forge for news."""

    next_poll: datetime
    unavailable_since: datetime | None = None
    """When the current outage began. During one, nothing is delivered before `next_poll`."""


class Project(Struct, frozen=True, kw_only=True):
    id: UUID
    name: str
    remote: str
    layers: Layers
    default_branch: str | None = None
    paused: str | None = None
    """The reason, or None while the project is active."""
    cannot_follow: str | None = None
    """Why the target cannot be rebuilt on base, until it next is."""
    gate_faults: int = 0
    """Tasks in a row that were blocked by a fault in a gate itself."""
    landing_waits: str | None = None
    """Why tasks that have passed cannot be delivered. The gates keep trying at intervals."""
    polling: ForgePolling | None = None
    """None for a project with no forge."""

    @property
    def settings(self) -> Settings:
        return self.layers.resolve()

    @property
    def forge(self) -> ForgeAddress | None:
        if self.remote.startswith("/") or not (settings := self.settings).needs_forge:
            return None
        return ForgeAddress.of(self.remote, settings.forge_url)


class Limits(Struct, frozen=True):
    """None is unlimited."""

    max_consecutive_blocked: int | None
    max_gate_corrections: int | None
    task_budget_micros: int | None

    @classmethod
    def of(cls, settings: Settings) -> "Limits":
        return cls(
            settings.max_consecutive_blocked,
            settings.max_gate_corrections,
            settings.task_budget_micros,
        )


class Idle(Struct, frozen=True, tag="idle"):
    looking: bool = True
    """It has yet to look for a task, and to say so if there is none."""
    held_back: HeldBack | None = None


class Working(Struct, frozen=True, tag="working"):
    task: int
    attempt: UUID


class AwaitingGate(Struct, frozen=True, tag="awaiting_gate"):
    task: int
    attempt: UUID


class IdleTripped(Struct, frozen=True, tag="idle_tripped"):
    reason: str


class Paused(Struct, frozen=True, tag="paused"):
    until: datetime
    reason: str


AgentState = Idle | Working | AwaitingGate | IdleTripped | Paused


class Agent(Struct, frozen=True, kw_only=True):
    id: int
    name: str
    module: str
    limits: Limits
    state: AgentState = Idle()
    consecutive_blocked: int = 0
    outage_since: datetime | None = None
    noop_due: bool = True
    """The noop coder runs once per activation."""
    surplus: bool = False
    """The `agents` setting has been lowered, so it leaves as soon as it is idle."""


class Snapshot(Struct, frozen=True):
    """A task's saved files: one commit, whose parent is the target's tip that it builds on."""

    base: Sha
    commit: Sha


class Block(Struct, frozen=True):
    origin: Origin
    reason: str


class Claim(Struct, frozen=True):
    agent: str
    attempt: UUID


class Outcome(Struct, frozen=True):
    """How an attempt ended. It is written once."""

    kind: Literal["done", "approved", "blocked", "cancelled", "released"]
    reason: str = ""
    counts: bool = False
    """Whether it counts toward the breaker."""


class Task(Struct, frozen=True, kw_only=True):
    """The part of a task that the state machine decides. What it asks for is its `TaskSpec`."""

    id: int
    key: str
    module: str
    status: Status = "todo"
    claim: Claim | None = None
    stage: Stage | None = None
    block: Block | None = None
    question: bool = False
    """The block's reason is a question from the coder."""
    rounds: int = 0
    corrections: int = 0
    conflicts: int = 0
    interruptions: int = 0
    work: Snapshot | None = None
    unsaved_round: int | None = None
    """A round whose files become the task's work, if they are salvaged before the next claim."""
    feedback: str | None = None
    note: str | None = None
    budget_micros: int | None = None
    """A person's budget for this task, in place of its agent's."""
    landed: Sha | None = None
    left_file: bool = False
    """It was cancelled because it left its backlog file, and so returns if it comes back."""
    from_issue: bool = False
    """Whether it was imported from an issue on the forge."""
    published: bool = False
    """Whether its branch is on the forge, and is neither merged nor closed."""
    needs_forge_update: bool = False
    """Whether its issue or pull request has yet to be told that it is blocked or has ended."""


class Submission(Struct, frozen=True):
    """What a verdict is about. A task that has moved on from it ignores the verdict."""

    attempt: UUID | None
    round: int
    commit: Sha
    stage: Stage

    @classmethod
    def of(cls, task: Task) -> "Submission | None":
        if task.stage is None or task.work is None:
            return None
        return cls(
            task.claim.attempt if task.claim else None, task.rounds, task.work.commit, task.stage
        )


class TaskSpec(Struct, frozen=True, kw_only=True):
    """What a task asks for."""

    key: str
    title: str
    description: str = ""
    story_title: str | None = None
    story_description: str = ""
    check: str | None = None
    allow: tuple[str, ...] = ()
