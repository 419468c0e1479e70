"""Projects, agents and tasks, as immutable values."""

from datetime import UTC, datetime
from typing import Literal
from uuid import UUID

from msgspec import Struct

from wakeful.domain.budget import BUDGET_USED_UP
from wakeful.domain.gate_results import Flag
from wakeful.settings import Layers, Settings
from wakeful.settings.forge_address import ForgeAddress

Sha = str
Origin = Literal["code", "model", "policy", "infra"]
"""Whose fault it is that a task is blocked."""
Status = Literal[
    "todo", "in_progress", "in_review", "approved", "done", "blocked", "cancelled", "reverted"
]
"""A task's status.

`approved` means that the task has passed the gates and waits for a person. With manual autonomy or
a hold, it waits for their approval. With pull requests, it waits for them to merge.
"""
TERMINAL: tuple[Status, ...] = ("done", "cancelled", "reverted")
"""The statuses that a task leaves only when a person acts."""
Stage = Literal["review", "queued", "landing"]
"""How far an `in_review` task is: being checked, queued for delivery, or being pushed.

`landing` covers the push of a pull request's branch too.
"""

HeldBack = Literal["until", "budget", "reserved"]
"""Why an idle agent does not claim a task that is ready.

The `until` time has passed, the daily budget is spent, or other agents have reserved the rest of
it.
"""


POLL_AT_ONCE = datetime.min.replace(tzinfo=UTC)
"""A `next_poll` that is not only due: a run must not end before that poll has been made."""


class ForgePolling(Struct, frozen=True):
    """When the gates next ask the project's forge for news."""

    next_poll: datetime
    unavailable_since: datetime | None = None
    """When the current outage began. During one, nothing is delivered before `next_poll`."""


class Project(Struct, frozen=True, kw_only=True):
    """A repository that Wakeful works on."""

    id: UUID
    name: str
    remote: str
    aliases: tuple[str, ...] = ()
    """Other addresses of the repository, oldest first, such as a forge project's local clone."""
    layers: Layers
    """The settings, by where each was given."""
    default_branch: str | None = None
    paused: str | None = None
    """Why no task may be claimed, or None while the project is active."""
    cannot_follow: str | None = None
    """Why the target stays on an earlier commit of base. The next rebuild that works clears it."""
    gate_faults: int = 0
    """How many tasks in a row were blocked because a gate itself failed."""
    landing_waits: str | None = None
    """Why tasks that have passed cannot be delivered. The gates keep trying at intervals."""
    run_waits: bool = False
    """Whether a run goes on despite `landing_waits`, because that may well end without help."""
    polling: ForgePolling | None = None
    """None for a project with no forge."""
    activations: int = 0
    """How often it has been activated, so that a job can notice an activation while it ran."""

    @property
    def settings(self) -> Settings:
        return self.layers.resolve()

    @property
    def user_repository(self) -> str | None:
        """The path of the user's own clone, if one is known. It may be on another host."""
        addresses = (self.remote, *reversed(self.aliases))
        return next((address for address in addresses if address.startswith("/")), None)

    @property
    def forge(self) -> ForgeAddress | None:
        """The repository on a forge, or None if the settings use no forge."""
        if self.remote.startswith("/") or not (settings := self.settings).needs_forge:
            return None
        return ForgeAddress.of(self.remote, settings.forge_url)


class Limits(Struct, frozen=True):
    """The limits that an agent works under. None means unlimited."""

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
    """Whether it has yet to check for a task. A run does not end before it has."""
    held_back: HeldBack | None = None


class Working(Struct, frozen=True, tag="working"):
    """The agent is running a round."""

    task: int
    attempt: UUID


class AwaitingGate(Struct, frozen=True, tag="awaiting_gate"):
    """The agent has submitted a commit, and may claim nothing until the attempt has an outcome."""

    task: int
    attempt: UUID


class IdleTripped(Struct, frozen=True, tag="idle_tripped"):
    """The agent's breaker has tripped. Only a person can rearm it."""

    reason: str


class Paused(Struct, frozen=True, tag="paused"):
    """The agent waits for an outage to end: that of its coders' providers, or of the forge."""

    until: datetime
    reason: str


AgentState = Idle | Working | AwaitingGate | IdleTripped | Paused


class Agent(Struct, frozen=True, kw_only=True):
    """A slot that holds at most one task at a time. Any engine can run its next round."""

    id: int
    name: str
    module: str
    limits: Limits
    state: AgentState = Idle()
    consecutive_blocked: int = 0
    outage_since: datetime | None = None
    """Since when it has been unable to reach the forge."""
    noop_due: bool = True
    """Whether the noop coder may run, which it does once for each activation."""
    surplus: bool = False
    """Whether it is to be removed once it is idle, because the `agents` setting was lowered."""


class Snapshot(Struct, frozen=True):
    """A task's saved files, as one commit on top of the commit that the task builds on."""

    base: Sha
    """The commit that the work builds on. It is not always on the user's base branch."""
    commit: Sha


class Block(Struct, frozen=True):
    """Why a task is blocked."""

    origin: Origin
    reason: str

    @property
    def is_out_of_budget(self) -> bool:
        """Whether the task's own budget ran out, so that a larger one would let it go on."""
        return self.origin == "policy" and self.reason.startswith(BUDGET_USED_UP)


class Claim(Struct, frozen=True):
    """The agent that holds a task, and the attempt that began when it claimed it."""

    agent: str
    attempt: UUID


class Outcome(Struct, frozen=True):
    """How an attempt ended. It is written once."""

    kind: Literal["done", "approved", "blocked", "cancelled", "released"]
    reason: str = ""
    counts: bool = False
    """Whether it counts toward the breaker."""


MAX_FOLLOW_UPS = 3
"""How many tasks the coders of one task may propose."""


class FollowUp(Struct, frozen=True):
    """A task that a coder proposes, for something that it noticed and left alone."""

    title: str
    description: str = ""


class CoderReport(Struct, frozen=True, kw_only=True):
    """What the coder said about its work when its last round ended. It is stored as JSON."""

    summary: str | None = None
    """Its closing message."""
    commit_message: str | None = None
    """The message that it wants for the task's commit."""
    result_file_error: str | None = None
    """Why its result file could not be read."""
    undone_work: str | None = None
    """Which earlier work it says that it means to take back, although the task does not ask."""
    follow_ups: tuple[FollowUp, ...] = ()
    refused_hosts: tuple[str, ...] = ()
    """The hosts that it asked for, and that `allow_hosts` does not list."""


class Concerns(Struct, frozen=True, kw_only=True):
    """What the gates doubt about a task's work without rejecting it. It is stored as JSON."""

    flags: tuple[Flag, ...] = ()
    """The warnings that remained when the work last passed."""
    hold: str | None = None
    """Why that work waits for a person's approval: it loses, skips or weakens tests."""
    raised: frozenset[str] = frozenset()
    """The kinds of doubt that the coder has been told of. Each sends it back only once."""


class ReviewOutage(Struct, frozen=True):
    """A reviewer's outage, which a submitted task is waiting out."""

    since: datetime
    next_try: datetime


class Rework(Struct, frozen=True):
    """Marks a landed task that is worked on again, to replace its commit. It is stored as JSON."""

    onto: Sha
    """The commit that its rounds build on: what will come before it on the target."""
    for_conflict: bool
    """Whether it only resolves a conflict with base, and so is needless if that goes away."""
    work: Snapshot | None
    report: CoderReport
    concerns: Concerns
    """The task's work, report and concerns when it landed. Abandoning the rework restores them."""


class PendingRevision(Struct, frozen=True, kw_only=True):
    """The changes that a person has asked for, until their result is delivered."""

    notes: tuple[str, ...]
    first_read: Snapshot | None
    last_read: Snapshot | None
    """The task's work when the first note was given, and when the last was."""
    commit_message: str | None
    """The coder's message for `last_read`."""
    allows_removal: bool = False
    """Whether a note came with the permission to remove tests."""
    unread: bool = False
    """Whether a model wrote a note, and no person is known to have read it."""


class Revisions(Struct, frozen=True):
    """All that a person has asked of a task with `wakeful task revise`. It is stored as JSON."""

    earlier: tuple[str, ...] = ()
    """The notes that have been dealt with. They stay part of the task, so that none is undone."""
    pending: PendingRevision | None = None

    @property
    def notes(self) -> tuple[str, ...]:
        return self.earlier + (self.pending.notes if self.pending else ())

    def settled(self) -> "Revisions":
        """Return the same notes, with none pending."""
        return Revisions(self.notes)


class Task(Struct, frozen=True, kw_only=True):
    """The state of a task. What the task asks for is in its `TaskSpec`."""

    id: int
    key: str
    module: str
    status: Status = "todo"
    claim: Claim | None = None
    stage: Stage | None = None
    block: Block | None = None
    question: bool = False
    """Whether the reason in `block` is a question from the coder."""
    rounds: int = 0
    corrections: int = 0
    conflicts: int = 0
    interruptions: int = 0
    work: Snapshot | None = None
    unsaved_round: int | None = None
    """A round whose files become the task's work, if they are salvaged before the next claim."""
    feedback: str | None = None
    """Why it was last sent back. The next prompt includes it."""
    note: str | None = None
    """What the user has told the coder."""
    report: CoderReport = CoderReport()
    concerns: Concerns = Concerns()
    review_outage: ReviewOutage | None = None
    waits_for: int | None = None
    """The task that must first resolve its conflict in one of this task's files."""
    refused_on: Sha | None = None
    """The target's tip when the remote refused this task's push, or "" if there was no target."""
    removal_allowed: Literal["commit", "task"] | None = None
    """Whether a person has let it remove tests: in the commit that they approved, or in any."""
    budget_micros: int | None = None
    """The budget that the user gave this task, which replaces its agent's."""
    landed: Sha | None = None
    """Its commit on the target, or on base if its pull request was merged."""
    rework: Rework | None = None
    """Set until the result replaces `landed`. If the task is `done`, that result is `work`."""
    revisions: Revisions = Revisions()
    left_file: bool = False
    """Whether it was cancelled because it left its backlog file. It reopens if it comes back."""
    from_issue: bool = False
    """Whether it was imported from an issue, on the forge or in a tracker."""
    published: bool = False
    """Whether its branch is on the forge, and is neither merged nor closed."""
    needs_forge_update: bool = False
    """Whether its pull request has yet to be told that it is blocked or has ended."""
    coder: str | None = None
    """The coder that its backlog names, as `NAME` or `NAME:MODEL`. No transition changes it."""
    escalated: bool = False
    """Whether its rounds go to the `escalate` coder."""

    @property
    def wanted_coder(self) -> str:
        """A key for the coder that it should get, or "" if that is the project's own."""
        return "escalate" if self.escalated else self.coder or ""


class Submission(Struct, frozen=True):
    """Identifies what a verdict is about. A task that has moved on from it ignores the verdict."""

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
    """It ends with the changes that a person has asked for since, if there are any."""
    first_description: str | None = None
    """The description without those changes, or None if there are none."""
    story_title: str | None = None
    story_description: str = ""
    check: str | None = None
    unread: bool = False
    """Whether a model wrote it, and no person is known to have read it."""
    is_revision: bool = False
    """Whether it changes work that has passed before, so that its check passes already."""
    allow: tuple[str, ...] = ()
    """What the task may do that the gates otherwise reject, such as "test-removal"."""

    @property
    def may_change_nothing(self) -> bool:
        """Whether a passing check shows that the task is done, even if no file has changed."""
        return bool(self.check) and not self.unread and not self.is_revision
