"""One host's bare copy of a project's repository: a cache that can be made again at any time."""

import asyncio
import json
import os
import re
import shutil
import time
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from msgspec import Struct

from wakeful.domain.model import Sha
from wakeful.foundation.locks import lock
from wakeful.foundation.lru_cache import LruCache
from wakeful.git.command import (
    GitError,
    NoFileError,
    PushRefusedError,
    RemoteError,
    fields,
    git,
    line,
)
from wakeful.git.packing import repack_if_needed
from wakeful.git.remote import is_local
from wakeful.settings.forge_address import ForgeAddress

_FRESH_SECONDS = 2
_FETCH_TIMEOUT_SECONDS = 30
_LIST_HEADS = ("for-each-ref", "--format=%(refname:strip=2) %(objectname)", "refs/heads")
_FULL_SHA = re.compile("[0-9a-f]{40}|[0-9a-f]{64}")

_trees: LruCache[Sha, Sha] = LruCache()
_complete_commits: LruCache[tuple[Path, int, Sha], None] = LruCache()


class Bundle(Struct, frozen=True):
    """The commits from `prerequisite` up to `commit`, fit to be stored in Postgres."""

    commit: Sha
    prerequisite: Sha
    data: bytes


class Merge(Struct, frozen=True):
    tree: Sha
    conflicts: list[str]
    """The files that hold conflict markers, or that could not be merged at all."""


class Mirror:
    def __init__(self, path: Path, remote: str, forge: ForgeAddress | None = None) -> None:
        self.path = path
        self.forge = forge
        self.remote = remote
        self._lock_file = path.with_suffix(".lock")
        self._heads_file = path / "heads.json"
        """What the branches are, if that is known, as of when the remote was last asked."""

    async def git(
        self,
        *arguments: str,
        stdin: bytes = b"",
        variables: Mapping[str, str] | None = None,
        accept: Collection[int] = (0,),
    ) -> bytes:
        """Run a command that moves no ref."""
        environment = {"GIT_DIR": str(self.path), **(variables or {})}
        cwd = Path(environment.get("GIT_WORK_TREE", self.path))
        return await git(*arguments, cwd=cwd, stdin=stdin, variables=environment, accept=accept)

    async def ensure(self) -> None:
        """Make the mirror, once. It takes its name only when it is whole."""
        if self.path.exists():
            return
        self.path.parent.mkdir(parents=True, exist_ok=True)
        async with lock(self._lock_file) as lock_fd:
            if self.path.exists():
                return
            partial = self.path.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            # Without --no-local, the mirror would share files with the user's repository.
            clone = ("clone", "--quiet", "--bare", "--no-local", "--no-tags", "--template=")
            arguments = (*clone, "--", self.remote, str(partial))
            await self._run_remote(*arguments, cwd=partial.parent, inherit=[lock_fd])
            (partial / "info").mkdir(exist_ok=True)
            # A commit's own attributes could hide its lines from a diff, or a conflict from us.
            (partial / "info/attributes").write_text("* !diff !merge !conflict-marker-size\n")
            partial.rename(self.path)

    async def fetch(self) -> dict[str, Sha]:
        """Catch up with the remote, and return the tip of each of its branches."""
        await self.ensure()
        await repack_if_needed(self.path, self._lock_file)
        if is_local(self.remote):
            # A folder can be asked with one process, where a fetch that finds nothing takes four.
            with suppress(GitError, OSError):
                listing = await git(*_LIST_HEADS, cwd=Path(self.remote), as_user=True)
                if (heads := _parse_heads(listing)) == self._read_cached_heads():
                    os.utime(self._heads_file)
                    return heads
        async with self._lock_refs() as lock_fd:
            self._heads_file.unlink(missing_ok=True)
            await self._fetch(lock_fd, "--prune", "--", self.remote, "+refs/heads/*:refs/heads/*")
            heads = _parse_heads(await self.git(*_LIST_HEADS))
            self._cache_heads(heads)
        return heads

    async def latest_heads(self) -> dict[str, Sha]:
        """As `fetch`, for work that can go on with the last that this host heard of the remote."""
        await self.ensure()
        with suppress(OSError):
            age = time.time() - self._heads_file.stat().st_mtime
            if 0 <= age < _FRESH_SECONDS and (heads := self._read_cached_heads()):
                return heads
        try:
            return await asyncio.wait_for(self.fetch(), _FETCH_TIMEOUT_SECONDS)
        except (RemoteError, TimeoutError):
            return _parse_heads(await self.git(*_LIST_HEADS))

    async def fetch_commit(self, commit: Sha) -> None:
        """Fetch a commit that no branch of the remote may lead to any more."""
        async with self._lock_refs() as lock_fd:
            await self._fetch(lock_fd, "--", self.remote, f"{commit}:refs/pins/{commit}")

    async def push(self, branch: str, commit: Sha, expected: Sha | None) -> None:
        """Move one of Wakeful's branches on the remote, if it is still where we expect it."""
        if not branch.startswith("wakeful/"):
            raise GitError(f"Wakeful moves only branches under wakeful/, and {branch} is not one.")
        ref = f"refs/heads/{branch}"
        options = ("--quiet", "--no-follow-tags", "--recurse-submodules=no")
        swap = f"--force-with-lease={ref}:{expected or ''}"
        # Pushing to the address rather than to a named remote moves no ref of the mirror.
        arguments = ("push", *options, swap, "--", self.remote, f"{commit}:{ref}")
        await self._run_remote(*arguments, cwd=self.path)
        # This only spares the next fetch its work, so the push stands whatever becomes of it.
        with suppress(GitError, OSError):
            async with self._lock_refs() as lock_fd:
                if heads := self._read_cached_heads():
                    fetched_at = self._heads_file.stat().st_mtime
                    self._heads_file.unlink()
                    update = ("--git-dir=.", "update-ref", ref, commit)
                    await git(*update, cwd=self.path, inherit=[lock_fd])
                    self._cache_heads(heads | {branch: commit})
                    os.utime(self._heads_file, (fetched_at, fetched_at))

    async def has(self, commit: Sha) -> bool:
        """Whether the commit is here with all that it needs, not just begun by a killed fetch."""
        try:
            # A mirror that was deleted and made again is another.
            key = (self.path, (self.path / "info/attributes").stat().st_ctime_ns, commit)
            if key in _complete_commits:
                return True
            walk = ("rev-list", "--objects", "--no-object-names", "--format=%T", commit)
            listed = (await self.git(*walk, "--not", "--all")).split(b"\n", 2)
        except (GitError, FileNotFoundError):
            return False
        if line(listed[0]) == f"commit {commit}":
            _trees.put(commit, line(listed[1]))
        if _FULL_SHA.fullmatch(commit):
            _complete_commits.put(key, None)
        return True

    async def bundle(self, commit: Sha, prerequisite: Sha) -> Bundle:
        """As gitformat-bundle describes it. `git bundle create` would need a ref for each commit,
        and every ref slows each fetch. Nothing prunes the mirror, so a commit needs none."""
        version = "v3 git bundle\n@object-format=sha256" if len(commit) == 64 else "v2 git bundle"
        header = f"# {version}\n-{prerequisite}\n{commit} HEAD\n\n"
        options = ("--quiet", "--stdout", "--revs", "--thin", "--delta-base-offset")
        revisions = f"{commit}\n^{prerequisite}\n".encode()
        pack = await self.git("pack-objects", *options, stdin=revisions)
        return Bundle(commit, prerequisite, header.encode() + pack)

    async def unbundle(self, bundle: Bundle) -> None:
        # As a pack of its own, each bundle would slow every later look-up.
        await self.git("unpack-objects", "-q", stdin=bundle.data.partition(b"\n\n")[2])

    async def tree(self, commit: Sha) -> Sha:
        async def resolve() -> Sha:
            return line(await self.git("rev-parse", "--verify", f"{commit}^{{tree}}"))

        return await (_trees.get(commit, resolve) if _FULL_SHA.fullmatch(commit) else resolve())

    async def files(self, commit: Sha) -> list[str]:
        return fields(await self.git("ls-tree", "-r", "-z", "--name-only", commit))

    async def read(self, commit: Sha, path: str) -> bytes:
        """A link is followed, as far as it stays within the commit."""
        request = os.fsencode(f"{commit}:{path}\n")
        reply = await self.git("cat-file", "--batch", "--follow-symlinks", stdin=request)
        if not (header := re.match(rb"[0-9a-f]+ blob (\d+)\n", reply)):
            raise NoFileError(f"{path} is no file in {commit}.")
        return reply[header.end() :][: int(header[1])]

    async def patch(self, old: Sha, new: Sha) -> bytes:
        return await self.git("diff-tree", "-r", "--patch", "--binary", "--find-renames", old, new)

    async def contains(self, tip: Sha, commit: Sha) -> bool:
        return not await self.git("rev-list", "-n1", commit, f"^{tip}")

    async def commit(
        self,
        tree: Sha,
        parent: Sha,
        message: str,
        author: Mapping[str, str] | None = None,
        *,
        merging: Sha | None = None,
    ) -> Sha:
        parents = ("-p", parent, *(("-p", merging) if merging else ()))
        text = os.fsencode(message)
        commit = line(await self.git("commit-tree", tree, *parents, stdin=text, variables=author))
        if _FULL_SHA.fullmatch(tree):
            _trees.put(commit, tree)
        return commit

    async def merge(self, *, since: Sha, change: Sha, onto: Sha) -> Merge:
        """Apply to `onto` what `change` alters since `since`, without a checkout."""
        if since == onto:
            return Merge(await self.tree(change), [])
        # merge-tree takes no --merge-base before git 2.40, so both sides are given that parent.
        commits = (self.commit(f"{side}^{{tree}}", since, side) for side in (onto, change))
        sides = await asyncio.gather(*commits)
        options = ("--write-tree", "-z", "--name-only", "--no-messages")
        tree, *conflicts = fields(await self.git("merge-tree", *options, *sides, accept=(0, 1)))
        return Merge(tree, conflicts)

    async def has_change(self, tip: Sha, *, since: Sha, change: Sha) -> bool:
        """Whether applying the change would alter nothing."""
        merge = await self.merge(since=since, change=change, onto=tip)
        return not merge.conflicts and merge.tree == await self.tree(tip)

    def _read_cached_heads(self) -> dict[str, Sha] | None:
        try:
            return dict(json.loads(self._heads_file.read_bytes()))
        except (FileNotFoundError, ValueError):
            return None

    def _cache_heads(self, heads: dict[str, Sha]) -> None:
        """One that is read half written is no JSON, and counts as missing."""
        self._heads_file.write_text(json.dumps(heads))

    async def _fetch(self, lock_fd: int, *arguments: str) -> None:
        only = ("--no-tags", "--no-recurse-submodules", "--no-auto-gc", "--no-write-fetch-head")
        fetch = ("fetch", "--quiet", "--update-shallow", *only)
        await self._run_remote(*fetch, *arguments, cwd=self.path, inherit=[lock_fd])

    async def _run_remote(self, *arguments: str, cwd: Path, inherit: Sequence[int] = ()) -> None:
        environment = {"GIT_DIR": "."} if cwd == self.path else {}
        try:
            await git(
                *arguments,
                cwd=cwd,
                variables=environment,
                as_user=True,
                forge=self.forge,
                inherit=inherit,
            )
        except GitError as error:
            kind = PushRefusedError if "[remote rejected]" in str(error) else RemoteError
            raise kind(str(error)) from None

    @asynccontextmanager
    async def _lock_refs(self) -> AsyncIterator[int]:
        """Git inherits the lock, so any lock file of git's own that we find is a dead one's."""
        async with lock(self._lock_file) as lock_fd:
            for stale in [*self.path.glob("*.lock"), *self.path.glob("refs/**/*.lock")]:
                stale.unlink(missing_ok=True)
            yield lock_fd


def _parse_heads(listing: bytes) -> dict[str, Sha]:
    return dict(entry.split(" ") for entry in line(listing).split("\n") if entry)
