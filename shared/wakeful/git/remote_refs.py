"""Records a remote's branches and tags in its mirror, and fetches those that Wakeful needs.

Git stores a ref as a file, so where the disk ignores letter case it cannot hold both `fix` and
`Fix/typo`. The remote's names therefore stand only in two files of our own, and commits are fetched
by hash. A fetched branch has a ref that is named by a digest, which tells git what the mirror has.
"""

import hashlib
import json
import os
import re
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec import Struct

from wakeful.domain.model import Sha
from wakeful.git import transfer
from wakeful.git.command import GitError, RemoteError, git
from wakeful.git.object_store import ObjectStore
from wakeful.git.remote import is_local

OWN_PREFIX = "wakeful/"
_LIST_REFS = ("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags")
_MAX_RETRIES = 3

_Fetch = Callable[[dict[str, Sha], dict[str, Sha]], Awaitable[None]]


class Branches(Struct, frozen=True):
    """The remote's branches as of one fetch."""

    tips: dict[str, Sha]
    fetched: dict[str, Sha]
    """The branches whose commits the mirror has."""


class RemoteRefs:
    """The refs of one mirror's remote. A method that takes `lock_fd` needs the mirror's lock."""

    def __init__(self, store: ObjectStore, base: str | None) -> None:
        self._store = store
        self._base = base
        self._branches_file = store.path / "branches.json"
        """Its modification time is when the remote was last asked."""
        self._tags_file = store.path / "tags.packed"

    def base_among(self, tips: Mapping[str, Sha]) -> str | None:
        return next((name for name in (self._base, "main", "master") if name in tips), None)

    def packed_tags(self) -> bytes:
        return self._tags_file.read_bytes() if self._tags_file.exists() else b""

    def is_newer_than(self, seconds: float) -> bool:
        """Return whether the remote was asked within that time."""
        with suppress(OSError):
            return 0 <= time.time() - self._branches_file.stat().st_mtime < seconds
        return False

    async def last_known(self) -> Branches | None:
        """Return the branches as of the last fetch, or None if it skipped the present base."""
        if known := self._read():
            return known if self._needed(known.tips, known) == known.fetched else None
        # The mirror holds only one tip, or an earlier release made it. Its refs have real names.
        tips = _parse(await self._store.git(*_LIST_REFS))[0]
        return Branches(tips, tips)

    async def unchanged_tips(self) -> dict[str, Sha] | None:
        """Return the tips of a local remote if it has nothing new, and otherwise None.

        This is quicker than `update`, since it takes no lock and runs git only once.
        """
        if is_local(self._store.remote) and (known := self._read()):
            with suppress(GitError, OSError):
                listing = await git(*_LIST_REFS, cwd=Path(self._store.remote), as_user=True)
                tips, tags = _parse(listing)
                needed = Branches(tips, self._needed(tips, known))
                if needed == known and _pack(tags) == self.packed_tags():
                    os.utime(self._branches_file)
                    return tips
        return None

    async def update(self, lock_fd: int) -> dict[str, Sha]:
        """Fetch base, Wakeful's own branches and the tags. Return the tip of every branch."""
        return await self._list_and_fetch(partial(self._fetch, lock_fd))

    async def fetch_every_branch(self) -> dict[str, Sha]:
        """Fetch every branch as it is now, and return the tips. It needs the mirror's lock."""
        return await self._list_and_fetch(
            lambda tips, _: transfer.fetch_objects(self._store, set(tips.values()))
        )

    async def record_push(self, lock_fd: int, branch: str, commit: Sha) -> None:
        """Note where a branch now is, without making the other tips seem any fresher."""
        if known := self._read():
            asked_at = self._branches_file.stat().st_mtime
            await self._edit_refs(lock_fd, [f"update {_ref_for(branch)} {commit}"])
            self._write(Branches(known.tips | {branch: commit}, known.fetched | {branch: commit}))
            os.utime(self._branches_file, (asked_at, asked_at))

    async def _list_and_fetch(self, fetch: _Fetch) -> dict[str, Sha]:
        """Call `fetch` with the remote's branches and tags, and return the branches.

        Some servers refuse a hash that is no longer a tip, so a push can fail the fetch. It is then
        tried again, but only a few times, since a busy remote also changes during other failures.
        """
        listing, retries = await transfer.list_refs(self._store), _MAX_RETRIES
        while True:
            tips, tags = _parse(listing)
            try:
                await fetch(tips, tags)
                return tips
            except RemoteError as error:
                if transfer.is_unreachable(error) or not retries:
                    raise
                earlier, listing = listing, await transfer.list_refs(self._store)
                if listing == earlier:
                    raise
                retries -= 1

    def _needed(self, tips: dict[str, Sha], known: Branches) -> dict[str, Sha]:
        """Return the branches to fetch. An earlier base stays, since a job may still be on it."""
        bases = {self.base_among(tips), *known.fetched}
        return {name: tip for name, tip in tips.items() if name in bases or _is_own(name)}

    async def _fetch(self, lock_fd: int, tips: dict[str, Sha], tags: dict[str, Sha]) -> None:
        store, known = self._store, self._read() or Branches({}, {})
        needed = self._needed(tips, known)
        if needed != known.fetched or (store.path / "shallow").exists():
            refs = {_ref_for(name): tip for name, tip in needed.items()}
            await transfer.fetch_branches(store, lock_fd, refs)
        gone = known.fetched.keys() - needed.keys()
        await self._edit_refs(lock_fd, [f"delete {_ref_for(name)}" for name in gone])
        if _pack(tags) != (packed := self.packed_tags()):
            held = set(_parse(packed)[1].values())
            new = {name: tag for name, tag in tags.items() if tag not in held}
            broken = await transfer.fetch_tags(store, new)
            _replace(self._tags_file, _pack({n: tags[n] for n in tags if n not in broken}))
        self._write(Branches(tips, needed))

    async def _edit_refs(self, lock_fd: int, commands: list[str]) -> None:
        if lines := "".join(f"{command}\n" for command in commands):
            update = ("--git-dir=.", "update-ref", "--stdin")
            await git(*update, cwd=self._store.path, stdin=lines.encode(), inherit=[lock_fd])

    def _read(self) -> Branches | None:
        try:
            return Branches(**json.loads(self._branches_file.read_bytes()))
        except (FileNotFoundError, ValueError):
            return None

    def _write(self, branches: Branches) -> None:
        # Unlike msgspec, the json module can store a name that is not valid UTF-8.
        text = json.dumps({"tips": branches.tips, "fetched": branches.fetched})
        _replace(self._branches_file, text.encode())


def _is_own(branch: str) -> bool:
    return branch.startswith(OWN_PREFIX)


def _ref_for(branch: str) -> str:
    return f"refs/heads/fetched-{hashlib.sha256(os.fsencode(branch)).hexdigest()[:16]}"


def _parse(listing: bytes) -> tuple[dict[str, Sha], dict[str, Sha]]:
    """Split a listing of refs into its branches and its tags."""
    found: dict[bytes, dict[str, Sha]] = {b"heads": {}, b"tags": {}}
    for target, kind, name in re.findall(rb"^(\w+)\srefs/(heads|tags)/(.+)$", listing, re.M):
        found[kind][os.fsdecode(name)] = target.decode()
    return found[b"heads"], found[b"tags"]


def _pack(tags: Mapping[str, Sha]) -> bytes:
    """Return the tags in the format of git's packed-refs file."""
    return os.fsencode("".join(f"{tags[name]} refs/tags/{name}\n" for name in sorted(tags)))


def _replace(file: Path, content: bytes) -> None:
    """Write the file in one step, because its readers take no lock."""
    draft = file.with_suffix(".draft")
    draft.write_bytes(content)
    draft.replace(file)
