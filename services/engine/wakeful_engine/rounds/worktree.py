"""An attempt's folder on this host: its files, and a note of where they came from.

The coder can write `tree` and `scratch`, and not the note or the lock beside them.
"""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from uuid import UUID

import msgspec
from msgspec import Struct

from wakeful.domain.model import Sha, Snapshot
from wakeful.foundation.locks import lock, try_lock
from wakeful.git.checkout import branch_of, check_out, remove
from wakeful.git.mirror import Mirror
from wakeful.git.snapshot import snapshot, without
from wakeful_engine.rounds.round_store import SavedWork


class WorktreeState(Struct, frozen=True):
    round: UUID
    """The latest round whose coder has had the files."""
    base: Sha
    start: Sha
    """What the files were when that round began."""
    leave_out: dict[str, str]
    """What setup made, which is no part of the coder's change while it stays as it is."""


class Worktree:
    def __init__(self, mirror: Mirror, tree: Path) -> None:
        self.mirror = mirror
        self.tree = tree
        self.folder = tree.parent
        self.scratch = self.folder / "scratch"
        self._note = self.folder / "note.json"

    @asynccontextmanager
    async def lock(self) -> AsyncIterator[None]:
        self.folder.mkdir(parents=True, exist_ok=True)
        async with lock(self.folder / "lock"):
            yield

    @contextmanager
    def try_lock(self) -> Iterator[bool]:
        """True, and kept so for the block, if no live process works here."""
        with try_lock(self.folder / "lock") as held:
            yield held is not None

    def read_state(self) -> WorktreeState | None:
        if not self._note.exists():
            return None
        return msgspec.json.decode(self._note.read_bytes(), type=WorktreeState)

    def write_state(self, note: WorktreeState) -> None:
        draft = self._note.with_suffix(".draft")
        draft.write_bytes(msgspec.json.encode(note))
        draft.replace(self._note)

    def delete_state(self) -> None:
        self._note.unlink(missing_ok=True)

    async def check_out(self, key: str, tip: Sha, work: Snapshot | None) -> tuple[Sha, list[str]]:
        """Check out the saved work on top of the tip. Returns that commit, and its conflicts."""
        start, conflicts = tip, list[str]()
        if work and work.base == tip:
            start = work.commit
        elif work:
            merge = await self.mirror.merge(since=work.base, change=work.commit, onto=tip)
            tree, conflicts = merge.tree, merge.conflicts
            if conflicts:
                # Git keeps a file that one side edited and the other deleted, with no markers.
                had, has = [set(await self.mirror.files(side)) for side in (work.base, tip)]
                tree = await without(self.mirror, tree, (had - has) & set(conflicts))
            start = await self.mirror.commit(tree, tip, f"Work so far on {key}\n")
        self.delete_state()
        await remove(self.tree)
        await check_out(self.mirror, start, self.tree, branch_of(key))
        return start, conflicts

    async def save(self, note: WorktreeState) -> SavedWork:
        tree = await snapshot(self.mirror, note.start, self.tree, note.leave_out)
        commit = await self.mirror.commit(tree, note.base, f"Work so far\n\nRound: {note.round}\n")
        parts = (self.mirror.bundle(commit, note.base), self.mirror.patch(note.base, commit))
        return SavedWork(*await asyncio.gather(*parts))
