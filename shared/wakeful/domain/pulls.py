"""A task's branch on the forge, and what is known of its pull request."""

from datetime import datetime
from typing import Literal
from uuid import UUID, uuid4

from msgspec import Struct, field
from msgspec.structs import replace

from wakeful.domain.gate_results import GateResult
from wakeful.domain.model import Sha, Snapshot


class StartPoint(Struct, frozen=True):
    """What a task's own change is made on: base, or the work of pull requests that are open."""

    commit: Sha
    parent: int | None = None
    """The task whose branch its pull request asks to be merged into."""
    included_heads: dict[int, Sha] = field(default_factory=dict, name="holds")
    """By task, the heads of all the open pull requests whose work is in it."""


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
    def change(self) -> Snapshot:
        return self.last_change or Snapshot(self.start_point.commit, self.head)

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
