"""What is stored about the target: where it was last left, and a push that is under way."""

from msgspec import Struct, field

from wakeful.domain.model import Sha, Snapshot


class RecordedTarget(Struct, frozen=True):
    """A target branch as the gates last left it. Both commits are None if they never moved it."""

    name: str
    built_on: Sha | None
    tip: Sha | None
    failed_inputs: str | None = None
    """Identifies the last rebuild if it failed, so that the same one is not tested again."""


class PendingPush(Struct, frozen=True, kw_only=True):
    """A push of the target, stored before it is made so that recovery can finish it.

    It is stored as JSON, so the fields' stored names must not change.
    """

    target: str
    expected: Sha | None
    """Where the target must be for the push to go through. None means that it must not exist."""
    commit: Sha
    built_on: Sha
    """The commit of base under `commit`."""
    task: int | None = None
    """The last task that this push lands. A rebase or a revert lands none."""
    earlier_tasks: list[tuple[int, Sha]] = field(default_factory=list, name="beneath")
    """The other tasks of the batch, oldest first, each with its commit."""
    moved: dict[str, Sha] = {}
    """The new commit of each done task, by key."""
    reverted: dict[str, str] = {}
    """Why a done task is no longer on the target, by key."""
    forgotten: list[str] = []
    """Earlier targets that a person has deleted, and whose tasks this push accounts for."""
    follows_base: bool = False
    """Whether this is a rebuild on base's tip, which ends every conflict with base."""
    replaced: dict[str, Snapshot] = {}
    """The work that takes the place of each reworked task's old commit, by key."""
    message: str | None = None
    """The message of the `target.rebuilt` event, if there is to be one."""

    @property
    def tasks(self) -> list[tuple[int, Sha]]:
        """Every task that this push lands, with its commit."""
        return [*self.earlier_tasks, (self.task, self.commit)] if self.task else []
