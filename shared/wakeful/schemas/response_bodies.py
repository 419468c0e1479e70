"""The bodies of the api's responses. Class and field names are public, in OpenAPI."""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

from wakeful.domain.change_size import ChangeSize
from wakeful.domain.gate_results import Flag, GateActivity, GateResult, GateStep
from wakeful.domain.model import Block, HeldBack, Sha, Stage, Status
from wakeful.domain.round_results import EndingName
from wakeful.domain.waits import Wait
from wakeful.schemas.backlog import Priority
from wakeful.settings.layers import Layer


class AgentView(Struct, kw_only=True):
    name: str
    module: str
    state: Literal["idle", "working", "awaiting_gate", "idle_tripped", "paused"]
    task: str | None
    consecutive_blocked: int
    reason: str | None
    """Why the agent's breaker tripped, or why it is paused."""
    paused_until: datetime | None
    held_back: HeldBack | None
    """Why an idle agent does not claim a ready task: `until` has passed, the daily budget is spent,
    or other agents have reserved what is left of it.
    """
    max_consecutive_blocked: int | None
    max_gate_corrections: int | None
    task_budget_micros: int | None


class ProjectView(Struct, kw_only=True):
    name: str
    repo: str
    base: str | None
    target: str
    status: Literal["active", "paused"]
    reason: str | None
    """Why the project is paused."""
    landing_waits: str | None
    """The reason why work that passed the gates cannot land right now, or null if it can.

    This is a message, not a count or a flag.
    """
    cannot_follow: str | None
    """The reason why the target cannot be rebuilt on the latest base, such as a conflict, or null
    if it can.

    A person must resolve that and then sync.
    """
    busy: bool
    """Whether the project can make more progress without a person, if the services are running."""
    counts: dict[Status, int]
    settings: dict[str, Any]
    origins: dict[str, Layer]
    """The layer that each explicitly set value comes from. Other settings have their defaults."""
    lasting: dict[str, Any]
    """The settings that would carry over to a new activation, before its own flags are applied.

    They omit defaults, and flags that last for one activation, such as `until`.
    """
    cost_micros: int | None
    day_cost_micros: int | None
    last_event: int
    gate_activity: list[GateActivity] = []
    """What the gates are doing right now."""
    day_prepaid_micros: int = 0
    """The part of `day_cost_micros` that a subscription covered."""
    planning_cost_micros: int | None = None
    """The part of `cost_micros` that was spent on plans, and so belongs to no task."""
    setting_warnings: list[str] = []
    """What is wrong with the settings that this request has set. It is empty for a read."""


class StoryView(Struct, kw_only=True):
    key: str
    title: str
    description: str
    status: Literal["draft", "ready"]
    tasks: int


class PullRequestView(Struct, kw_only=True):
    number: int
    url: str
    state: Literal["open", "closed", "merged"]
    stacked_on: list[str]
    """The tasks whose unmerged commits this pull request's branch is built on."""


class TaskView(Struct, kw_only=True):
    key: str
    title: str
    module: str
    story: str | None
    ready: bool
    """False while the task's story is a draft."""
    priority: Priority
    after: list[str]
    status: Status
    """`approved` means that the gates passed the task, not that a person did.

    It now waits for a person to approve it (`autonomy = "manual"`, or a hold) or merge its pull
    request (`deliver = "pr"`).
    """
    stage: Stage | None
    """While the task is `in_review`: at the gates, queued to land, or landing."""
    agent: str | None
    blocked: Block | None
    question: str | None
    waiting_on: list[str]
    """The tasks in `after` that are neither done nor in an open pull request."""
    rounds: int
    corrections: int
    commit: Sha | None
    """The task's commit on the target, once it is done."""
    branch: str | None
    pull_request: PullRequestView | None
    """The task's pull request on the forge, with `deliver = "pr"`."""
    saved_commit: Sha | None
    """The task's latest saved work, which `task diff` shows."""
    cost_micros: int | None
    unreported_rounds: int
    """The number of rounds whose cost is unknown, and so is missing from `cost_micros`."""
    unread: bool = False
    """Whether a model wrote the task, and no person is known to have read it."""
    proposed_by: str | None = None
    """For a follow-up, the task whose coder proposed it."""
    coder: str | None = None
    """The coder that the task names for itself, as `NAME` or `NAME:MODEL`."""
    escalated: bool = False
    """Whether the task has gone to the `escalate` coder."""
    summary: str | None = None
    """The coder's closing message, from its latest round. It is the coder's own claim."""
    flags: list[Flag] = []
    """The warnings that remained when the gates passed the work."""
    changed_expectations: list[str] = []
    """The tests in which the work replaces old assertions with new ones, each with both."""
    size: ChangeSize | None = None
    """The files and lines that the saved work changes, or null if that is not known."""
    accepted: bool = False
    """Whether a person has read this work, and accepted or approved it."""
    merged: bool = False
    """Whether base had the task's work when the gates last looked."""
    revision_notes: list[str] = []
    """The changes that a person has asked for, and whose result has yet to be delivered."""
    revises: str | None = None
    """The task whose work this one changes, if it is a revision with a commit of its own."""
    evidence: list[GateResult]
    """The gates' results for the latest commit that they reviewed."""


class RoundView(Struct, kw_only=True):
    number: int
    agent: str
    started_at: datetime
    ended_at: datetime | None
    ending: EndingName | None
    commit: Sha | None
    cost_micros: int | None
    worktree: str
    coder: str | None = None
    """It is null for a round that version 0.1.0 ran."""
    model: str | None = None
    """The model that was set, or else the one that the coder reported, if it did."""


class VerdictView(Struct, kw_only=True):
    round: int
    commit: Sha
    at: datetime
    passed: bool
    results: list[GateResult]


class TaskDetail(TaskView, kw_only=True):
    description: str
    check: str | None
    note: str | None
    feedback: str | None
    history: list[RoundView]
    verdicts: list[VerdictView]
    review_steps: list[GateStep] = []
    """The steps of the review that is under way. Those of earlier ones are in `verdicts`."""


class LogChunk(Struct, kw_only=True):
    id: int
    round: int
    text: str


class ApprovalView(Struct, kw_only=True):
    id: int
    task: str
    title: str
    commit: Sha
    status: Literal["waiting", "approved", "denied", "withdrawn"]
    """Here `approved` means that a person approved the commit.

    While this is still `waiting`, the task's own status is `approved`, which means only that the
    gates passed it.
    """
    reason: str | None = None
    """Why the commit is held, with the coder's explanation, or null if it is not held."""
    at: datetime


class Suggestion(Struct, kw_only=True):
    """Advice to add agents: `width` of a module's tasks could run at once, and it has fewer."""

    module: str
    agents: int
    width: int


class CoderView(Struct, kw_only=True):
    """What one coder did with one model, and what its rounds cost."""

    coder: str
    model: str | None
    rounds: int
    tasks: int
    passed: int
    """How many tasks have passed the gates with a last round by this coder."""
    blocked: int
    """How many tasks are blocked after a last round by this coder."""
    outages: int
    """How many rounds ended because a provider or the forge was out, or the coder logged out."""
    cost_micros: int | None
    prepaid_micros: int
    """The part of `cost_micros` that a subscription covered."""
    unreported_rounds: int


class Report(Struct, kw_only=True):
    project: str
    target: str
    overview: ProjectView
    tasks: list[TaskView]
    agents: list[AgentView]
    approvals: list[ApprovalView]
    suggestions: list[Suggestion]
    warnings: list[str]
    """Reasons to trust the result less, such as tests turned off or no sandbox."""
    coders: list[CoderView] = []
    waits: dict[str, Wait] = {}
    """Why tasks are not moving, by key. A blocked task's reason is with the task."""


class Imported(Struct, kw_only=True):
    added: list[str]
    updated: list[str]
    cancelled: list[str]
    warnings: list[str]


class EventView(Struct, kw_only=True):
    id: int
    at: datetime
    type: str
    actor: str
    agent: str | None
    task: str | None
    data: dict[str, Any]


class RequestView(Struct, kw_only=True):
    """A request to the gates service. Poll it until its status is no longer `pending`."""

    id: int
    kind: Literal["check", "sync", "merge", "revert", "revise"]
    status: Literal["pending", "done", "failed"]
    message: str | None
    """What was done, or why it failed."""
    warnings: list[str]
    commit: Sha | None
    """The tip of the target after the request."""
    url: str | None = None
    """The pull request that a merge opened or updated on the forge."""
    task: str | None = None
    """The task that will carry out a revision: the revised one, or a new one linked to it."""


class StreamView(Struct, kw_only=True):
    name: str
    messages: int
    bytes: int
    subjects: dict[str, int]


class ConsumerView(Struct, kw_only=True):
    stream: str
    name: str
    lag: int
    unacknowledged: int


class SetAsideView(Struct, kw_only=True):
    at: datetime
    subject: str
    body: str
    reason: str


class BusView(Struct, kw_only=True):
    error: str | None
    """Why NATS could not be queried. `streams` and `consumers` are then empty."""
    streams: list[StreamView]
    consumers: list[ConsumerView]
    outbox: int
    set_aside: list[SetAsideView]


class Problem(Struct, kw_only=True):
    """An error response, in the format of RFC 9457."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
