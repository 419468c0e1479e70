"""An attempt's folder on this host, and how its files are checked out and saved as a commit.

The folder holds the checkout in `tree`, the coder's temporary files in `scratch`, a `lock` file,
and the `WorktreeState` in `note.json`. The coder can write only to `tree` and `scratch`.
"""

import asyncio
from collections.abc import Iterator
from contextlib import AbstractAsyncContextManager, contextmanager
from pathlib import Path
from uuid import UUID

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from wakeful.domain.model import Project, Sha, Snapshot, Task
from wakeful.foundation import locks
from wakeful.foundation.text import safe_name
from wakeful.git.checkout import check_out, task_branch_name
from wakeful.git.copied_files import drop_copied_files
from wakeful.git.mirror import Bundle, Mirror
from wakeful.git.removal import remove_folder
from wakeful.git.snapshot import snapshot
from wakeful.git.workspace import Workspace


class WorktreeState(Struct, frozen=True):
    """Where a worktree's files came from, which is all that is needed to save them.

    The field names are the keys of `note.json`, which may have been written by an earlier release.
    """

    round: UUID
    """The latest round for which the files were prepared."""
    base: Sha
    """The commit that the task builds on, and so the parent of the saved commit."""
    start: Sha
    """The commit that the files matched when that round began."""
    leave_out: dict[str, str]
    """A digest of each file that setup created. It is left out of the commit if unchanged."""
    messages: tuple[str, ...] = ()
    """The messages of the coder's own commits in the checkout, when a round last ended."""
    is_reusable: bool = True
    """False if the files differ from what was saved, so the next round needs a new checkout."""
    has_stray_work: bool = False
    """True if work was left in a stash or on a branch, which a new checkout would not have."""
    copied: tuple[str, ...] = ()
    """The files that were copied from the user's checkout. They are never committed."""


class SavedWork(Struct, frozen=True):
    """A worktree's files as a commit, in the two forms that Postgres stores."""

    bundle: Bundle
    patch: bytes
    corrections: list[str] = []
    """What the coder must put right before this work can be submitted, a paragraph for each."""

    @property
    def snapshot(self) -> Snapshot:
        return Snapshot(self.bundle.prerequisite, self.bundle.commit)


def attempt_folder(workspace: Workspace, project: Project, task: Task, attempt: UUID) -> Path:
    """Return the attempt's own folder, so that a dead attempt's files are never in its way."""
    return workspace.worktrees(project.id) / f"{safe_name(task.key)}-{attempt.hex[:8]}"


class Worktree:
    """The checkout at `tree`, together with the other files in its attempt's folder."""

    def __init__(self, mirror: Mirror, tree: Path) -> None:
        self.mirror = mirror
        self.tree = tree
        self.folder = tree.parent
        self.scratch = self.folder / "scratch"
        self._state_file = self.folder / "note.json"

    def lock(self) -> AbstractAsyncContextManager[int]:
        """Create the folder if it is missing, and return its lock, to be entered at once."""
        self.folder.mkdir(parents=True, exist_ok=True)
        return locks.lock(self.folder / "lock")

    @contextmanager
    def try_lock(self) -> Iterator[bool]:
        """Yield True and hold the folder's lock, or yield False if a live process holds it."""
        with locks.try_lock(self.folder / "lock") as descriptor:
            yield descriptor is not None

    def read_state(self) -> WorktreeState | None:
        if not self._state_file.exists():
            return None
        return msgspec.json.decode(self._state_file.read_bytes(), type=WorktreeState)

    def write_state(self, state: WorktreeState) -> None:
        draft = self._state_file.with_suffix(".draft")
        draft.write_bytes(msgspec.json.encode(state))
        draft.replace(self._state_file)

    def delete_state(self) -> None:
        self._state_file.unlink(missing_ok=True)

    async def check_out(self, key: str, base: Sha, work: Snapshot | None) -> tuple[Sha, list[str]]:
        """Replace the tree with `base` plus the task's saved work, if it has any.

        Return the commit that was checked out, and the paths at which the two conflict.
        """
        start, conflicts = base, list[str]()
        if work and work.base == base:
            start = work.commit
        elif work:
            merge = await self.mirror.merge(since=work.base, change=work.commit, onto=base)
            tree, conflicts = merge.tree, merge.conflicts
            if conflicts:
                # Git keeps a file that the task edited and base deleted, and adds no conflict
                # markers to it. Remove it, so that the deletion is not silently undone.
                before, after = [set(await self.mirror.files(side)) for side in (work.base, base)]
                deleted = dict.fromkeys((before - after) & set(conflicts))
                tree = await self.mirror.store.edit_tree(tree, deleted)
            start = await self.mirror.commit(tree, base, f"Work so far on {key}\n")
        self.delete_state()
        await remove_folder(self.tree)
        await check_out(self.mirror, start, self.tree, task_branch_name(key))
        return start, conflicts

    async def save(self, state: WorktreeState) -> SavedWork:
        """Turn the files into one commit on `state.base`. The caller stores it in Postgres."""
        mirror, base = self.mirror, state.base
        corrections: list[str] = []
        tree = await snapshot(
            mirror, state.start, self.tree, state.leave_out, base=base, correct=corrections.append
        )
        tree = await drop_copied_files(mirror, tree, base, state.copied)
        return replace(await self.store(tree, base, state), corrections=corrections)

    async def store(self, tree: Sha, base: Sha, state: WorktreeState) -> SavedWork:
        """Commit a tree on `base`, as the round's work."""
        mirror = self.mirror
        commit = await mirror.commit(tree, base, f"Work so far\n\nRound: {state.round}\n")
        bundle, patch = await asyncio.gather(
            mirror.bundle(commit, base), mirror.patch(base, commit)
        )
        return SavedWork(bundle, patch)
