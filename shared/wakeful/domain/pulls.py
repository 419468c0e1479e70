"""A task's branch on the forge, and what is known of its pull request."""

from datetime import datetime
from typing import Literal
from uuid import UUID, uuid4

from msgspec import Struct, field
from msgspec.structs import replace

from wakeful.domain.gate_results import GateResult
from wakeful.domain.model import Sha, Snapshot, Status, Task


class StartPoint(Struct, frozen=True):
    """The commit that a task's own change is made on: base, or other open pull requests."""

    commit: Sha
    parent: int | None = None
    """The task into whose branch this task's pull request asks to be merged."""
    included_heads: dict[int, Sha] = field(default_factory=dict, name="holds")
    """The head of each open pull request whose work this commit contains, by task."""

    @property
    def parent_head(self) -> Sha | None:
        return self.included_heads.get(self.parent or 0)


class Revision(Struct, frozen=True, kw_only=True):
    """One state of a task's branch."""

    head: Sha
    start_point: StartPoint = field(name="footing")
    round: int
    results: list[GateResult]
    """What the gates found. It is empty while a person's commit has yet to be checked."""
    summary: str | None = None
    """The coder's closing message in that round."""
    empty: bool = False
    """Whether it changes nothing. An empty revision gets no pull request."""
    last_change: Snapshot | None = field(default=None, name="had")
    """For an empty revision, the change that the branch last had, if it ever had one."""
    has_human_commits: bool = field(default=False, name="by_hand")
    """Whether a person has pushed to the branch. From then on we only add commits to it."""

    @property
    def start_to_head(self) -> Snapshot:
        return Snapshot(self.start_point.commit, self.head)

    @property
    def change(self) -> Snapshot:
        """The task's own change, which a restack applies to a new start point."""
        return self.last_change or self.start_to_head

    def emptied_from(self, before: "Revision | None") -> "Revision":
        """Return this revision, remembering the change of `before` if this one is empty."""
        keeps = self.empty and before and (before.last_change or not before.empty)
        return replace(self, last_change=before.change if before and keeps else None)


class MergedInto(Struct, frozen=True):
    """The task into whose branch a pull request was merged, and the commit that merged it."""

    task: int
    commit: Sha


class BranchPush(Struct, frozen=True):
    """A push of a task's branch, stored before it is made so that recovery can finish it."""

    revision: Revision
    expected: Sha | None


class StoredPull(Struct, frozen=True, kw_only=True):
    """What we store about a task's branch and its pull request.

    A field's stored name is a column of the `pulls` table, and nested values are stored as JSON.
    Neither may change, so a renamed field gives its stored name with `name=`.
    """

    task: int
    branch: str
    state: Literal["open", "closed", "merged"] = "open"
    marker: UUID = field(default_factory=uuid4)
    """Hidden in the pull request's body, so that we can find one whose number was never stored."""
    number: int | None = None
    url: str | None = None
    stacked_after: list[int] = field(default_factory=list, name="also_after")
    """The tasks that it is stacked on only because the two conflict, or fail together."""
    revision: Revision | None = None
    """The branch as we last pushed or saw it. It is None before the first push."""
    pending_push: BranchPush | None = field(default=None, name="pushing")
    merged_into: MergedInto | None = field(default=None, name="inside")
    merged_head: Sha | None = None
    """The branch's tip when it was merged, into base or elsewhere."""
    pushed_at: datetime | None = None
    merges_with_base: Sha | None = field(default=None, name="fits_base")
    """The latest commit of base with which it is known to merge cleanly."""
    sent_digest: str | None = field(default=None, name="shown")
    """A digest of what was last sent to the forge."""
    handled_feedback: list[str] = field(default_factory=list, name="heard")
    """The ids of the reviews, failed checks and merge queue commits that have been acted on."""
    must_change: bool = False
    """Whether a reviewer has asked for changes, so that the same work again is rejected."""
    awaits_forge: bool = field(default=False, name="unsettled")
    """Whether the forge has yet to be updated, or CI has yet to end. A run waits for that."""
    problem: str | None = None
    """Why the last poll could not update it."""

    def moved_to(self, revision: Revision, now: datetime) -> "StoredPull":
        """Return the pull request after its branch was pushed, by us or by a person."""
        pushed = replace(self, revision=revision, pushed_at=now)
        return replace(pushed, merges_with_base=None, awaits_forge=True)

    def renewed(self) -> "StoredPull":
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
