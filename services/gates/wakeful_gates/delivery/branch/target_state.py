"""Reads where base and the target are, on the remote and in our records."""

from msgspec import Struct
from msgspec.structs import replace

from wakeful.db import targets, tasks
from wakeful.db.connection import Connection
from wakeful.domain.model import Sha, Task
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
    reworked: tuple[Task, ...] = ()
    """The landed tasks that are worked on again, or whose result waits to replace their commit."""
    failed_inputs: str | None = None
    """The digest of what the last failed rebuild depended on, so that it is not tried again."""
    last_base: Sha | None = None
    """While nothing has landed, the last commit of base that the gates found to work."""
    is_behind: bool = False
    """Whether the target cannot follow base. `base` is then the last commit of it that worked."""

    @property
    def tip(self) -> Sha:
        return self.remote_tip or self.base

    @property
    def is_current(self) -> bool:
        """Whether nobody has moved or deleted a branch, and no rework awaits a rebuild."""
        unmoved = self.built_on in (None, self.base) and self.recorded_tip == self.remote_tip
        waits = (t.status == "done" or (t.rework and t.rework.for_conflict) for t in self.reworked)
        return unmoved and not self.deleted and not any(waits)

    def staying_on(self, base: Sha) -> "TargetState":
        """Return the state in which work goes on while the target cannot follow base."""
        return replace(self, base=base, built_on=base, deleted=(), is_behind=True)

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

    async def load(db: Connection) -> tuple[list[RecordedTarget], list[Task]]:
        return await targets.load_all(db, job.project.id), await tasks.reworked(db, job.project.id)

    rows, reworked = await job.database.unfenced.read(load)
    recorded = {target.name: target for target in rows}
    own = recorded.pop(name, RecordedTarget(name, None, None))
    deleted = tuple(t for t in recorded.values() if t.name not in heads and t.tip != t.built_on)
    tips = (heads.get(name), own.built_on, own.tip)
    state = TargetState(name, base_name, base, *tips, deleted, tuple(reworked), own.failed_inputs)
    if name not in heads and own.tip == own.built_on:
        return replace(state, built_on=None, recorded_tip=None, last_base=own.built_on)
    return state
