"""A task's branch on the forge, and what is known of its pull request."""

from datetime import datetime
from typing import Literal
from uuid import UUID, uuid4

from msgspec import Struct, field
from msgspec.structs import replace

from wakeful.domain.gate_results import GateResult
from wakeful.domain.model import Sha, Snapshot, Status, Task


class StartPoint(Struct, frozen=True):
    """What a task's own change is made on: base, or the work of pull requests that are open."""

    commit: Sha
    parent: int | None = None
    """The task whose branch its pull request asks to be merged into."""
    included_heads: dict[int, Sha] = field(default_factory=dict, name="holds")
    """By task, the heads of all the open pull requests whose work is in it."""

    @property
    def parent_head(self) -> Sha | None:
        return self.included_heads.get(self.parent or 0)


class Revision(Struct, frozen=True, kw_only=True):
    """One state of a task's branch."""

    head: Sha
    start_point: StartPoint = field(name="footing")
    round: int
    results: list[GateResult]
    empty: bool = False
    """It changes nothing, and so has no pull request."""
    last_change: Snapshot | None = field(default=None, name="had")
    """Of an empty one: the change that the branch last had, if it ever had one."""
    has_human_commits: bool = field(default=False, name="by_hand")
    """A person has pushed to the branch, which from then on is only added to."""

    @property
    def start_to_head(self) -> Snapshot:
        return Snapshot(self.start_point.commit, self.head)

    @property
    def change(self) -> Snapshot:
        return self.last_change or self.start_to_head

    def emptied_from(self, before: "Revision | None") -> "Revision":
        keeps = self.empty and before and (before.last_change or not before.empty)
        return replace(self, last_change=before.change if before and keeps else None)


class MergedInto(Struct, frozen=True):
    """A pull request that was merged into another task's branch."""

    task: int
    commit: Sha


class BranchPush(Struct, frozen=True):
    """One that may or may not have happened."""

    revision: Revision
    expected: Sha | None


class Pull(Struct, frozen=True, kw_only=True):
    task: int
    branch: str
    state: Literal["open", "closed", "merged"] = "open"
    marker: UUID = field(default_factory=uuid4)
    """Stands in the pull request's body, so that one which was opened unheard is found again."""
    number: int | None = None
    url: str | None = None
    stacked_after: list[int] = field(default_factory=list, name="also_after")
    """Tasks that it is stacked on because the two conflict, or fail together."""
    revision: Revision | None = None
    pending_push: BranchPush | None = field(default=None, name="pushing")
    merged_into: MergedInto | None = field(default=None, name="inside")
    merged_head: Sha | None = None
    """The branch's tip when it was merged, into base or elsewhere."""
    pushed_at: datetime | None = None
    merges_with_base: Sha | None = field(default=None, name="fits_base")
    """The latest commit of base with which it was seen to merge."""
    sent_digest: str | None = field(default=None, name="shown")
    """A digest of what the forge was last told."""
    handled_feedback: list[str] = field(default_factory=list, name="heard")
    """The reviews and red commits for which it has been sent back."""
    must_change: bool = False
    awaits_forge: bool = field(default=False, name="unsettled")
    """The forge has yet to be told of it, or its CI to end."""
    problem: str | None = None

    def moved_to(self, revision: Revision, now: datetime) -> "Pull":
        """Return the pull request after its branch was pushed, by us or by a person."""
        pushed = replace(self, revision=revision, pushed_at=now)
        return replace(pushed, merges_with_base=None, awaits_forge=True)

    def renewed(self) -> "Pull":
        """Return the same branch, ready for a new pull request to be opened from it."""
        blank = replace(self, number=None, url=None, sent_digest=None, merged_into=None)
        return replace(blank, merged_head=None, state="open", marker=uuid4(), awaits_forge=True)

    def awaits_merge(self, task: Task) -> bool:
        """Return whether the branch has the task's latest round, and no coder is working on it."""
        is_latest = self.revision is not None and self.revision.round == task.rounds
        return task.status == "approved" and is_latest


class Parent(Struct, frozen=True):
    """A task that another task's pull request is stacked on."""

    id: int
    key: str
    status: Status
    landed: Sha | None
    needed: bool
    """Whether the backlog says so. Otherwise the two are stacked only because they conflict."""
