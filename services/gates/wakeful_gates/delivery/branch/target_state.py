"""Reads where base and the target are, on the remote and in our records."""

from msgspec import Struct
from msgspec.structs import replace

from wakeful.db import targets
from wakeful.domain.model import Sha
from wakeful.domain.target import PendingPush, RecordedTarget
from wakeful.git.workspace import resolve_base
from wakeful.runtime.job_context import JobContext


class TargetState(Struct, frozen=True):
    name: str
    base_name: str
    base: Sha
    remote_tip: Sha | None
    """The target's tip on the remote. The branch does not exist until something lands."""
    built_on: Sha | None
    """The commit of base on which the gates last built it."""
    recorded_tip: Sha | None
    """Where the gates last left it."""
    deleted: tuple[RecordedTarget, ...]
    """Earlier targets that had unmerged work, and that a person has since deleted."""

    @property
    def tip(self) -> Sha:
        return self.remote_tip or self.base

    @property
    def is_current(self) -> bool:
        """Whether nobody has moved base or the target, or deleted an earlier target."""
        unmoved = self.built_on in (None, self.base) and self.recorded_tip == self.remote_tip
        return unmoved and not self.deleted

    def moved_to(self, tip: Sha | None) -> "TargetState":
        """Return the state after the gates have moved the target to `tip`, on the current base."""
        return replace(self, remote_tip=tip, built_on=self.base, recorded_tip=tip, deleted=())

    def push_to(self, commit: Sha) -> PendingPush:
        """Return a push that moves the target from this state to the commit."""
        return PendingPush(
            target=self.name,
            expected=self.remote_tip,
            commit=commit,
            built_on=self.base,
            forgotten=[earlier.name for earlier in self.deleted],
        )


async def load_target_state(job: JobContext) -> TargetState:
    name = job.project.settings.target
    heads = await job.mirror.fetch()
    base_name, base = resolve_base(job.project, job.project.settings, heads)
    rows = await job.database.unfenced.read(lambda db: targets.load_all(db, job.project.id))
    recorded = {target.name: target for target in rows}
    own = recorded.pop(name, RecordedTarget(name, None, None))
    deleted = tuple(t for t in recorded.values() if t.name not in heads and t.tip != t.built_on)
    if name not in heads and own.tip == own.built_on:
        return TargetState(name, base_name, base, None, None, None, deleted)
    return TargetState(name, base_name, base, heads.get(name), own.built_on, own.tip, deleted)
