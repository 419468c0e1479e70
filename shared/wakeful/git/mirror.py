"""The mirror: one host's bare clone of a project's repository.

It is only a cache, so it can be deleted and cloned again at any time.
"""

import asyncio
import os
import re
import shutil
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from msgspec import Struct

from wakeful.domain.model import Sha
from wakeful.foundation.locks import lock
from wakeful.foundation.lru_cache import LruCache
from wakeful.foundation.secrets import hide_in_patch
from wakeful.git import merging, partial_clones, transfer
from wakeful.git.command import GitError, NoFileError, RemoteError, decode_line, split_fields
from wakeful.git.filters import Filters
from wakeful.git.object_store import ObjectStore
from wakeful.git.packing import repack_if_needed
from wakeful.git.remote_refs import OWN_PREFIX, Branches, RemoteRefs
from wakeful.settings.forge_address import ForgeAddress

_FRESH_SECONDS = 2
_FETCH_TIMEOUT_SECONDS = 30
_FULL_SHA = re.compile("[0-9a-f]{40}|[0-9a-f]{64}")

_trees: LruCache[Sha, Sha] = LruCache()
_complete_commits: LruCache[tuple[object, Sha], None] = LruCache()
"""The commits that `Mirror.has_commit` has already found complete."""


class Bundle(Struct, frozen=True):
    """The commits after `prerequisite` up to `commit`, as bytes that can be stored in Postgres."""

    commit: Sha
    prerequisite: Sha
    data: bytes
    """A git bundle. Before it stands the Git LFS content that the commits add, if any."""


class Merge(Struct, frozen=True):
    """The result of merging without a checkout."""

    tree: Sha
    conflicts: list[str]
    """The files that hold conflict markers, or that could not be merged at all."""


class Mirror:
    """Fetches from and pushes to the remote, and reads and makes commits without a checkout."""

    def __init__(
        self,
        path: Path,
        remote: str,
        forge: ForgeAddress | None = None,
        user_repository: str | None = None,
        *,
        base: str | None = None,
        sandbox: str = "auto",
    ) -> None:
        """Describe a mirror at `path`. Nothing is cloned until `ensure` or `fetch` is called.

        `base` is the branch whose filters are trusted, and `sandbox` says how they are run.
        """
        self.path = path
        self.forge = forge
        self.remote = remote
        self.sandbox = sandbox
        self.store = ObjectStore(path, remote, forge, user_repository)
        self.filters = Filters(self.store, self._base_tip, sandbox)
        self.pinned: Sha | None = None
        """The commit that stands in for base, in the mirror of a submodule."""
        self._base = base
        self._lock_file = path.with_suffix(".lock")
        self._refs = RemoteRefs(self.store, base)

    @property
    def user_repository(self) -> Path | None:
        """The user's own clone, if this host has it. It may be a bare repository."""
        return self.store.user_repository

    def follow_move(self, folder: str) -> None:
        """Use the new folder of a local remote from now on."""
        self.remote = self.store.remote = folder

    def object_folders(self) -> list[Path]:
        """Return the object folders that checkouts borrow from, including those of submodules."""
        mirrors = [self.path]
        for mirror in mirrors:
            mirrors += sorted(mirror.glob("modules/*.git"))
        return [mirror / "objects" for mirror in mirrors]

    async def git(
        self,
        *arguments: str,
        stdin: bytes = b"",
        variables: Mapping[str, str] | None = None,
        accept: Collection[int] = (0,),
    ) -> bytes:
        """Run a git command in the mirror. It must not move a ref, since no lock is held."""
        return await self.store.git(*arguments, stdin=stdin, variables=variables, accept=accept)

    async def ensure(self) -> None:
        """Clone the mirror unless it exists. It gets its final name only once it is complete."""
        if self.path.exists():
            return
        self.path.parent.mkdir(parents=True, exist_ok=True)
        async with lock(self._lock_file) as lock_fd:
            if self.path.exists():
                return
            draft = self.path.with_suffix(".partial")
            shutil.rmtree(draft, ignore_errors=True)
            store = ObjectStore(draft, self.remote, self.forge, None)
            await transfer.clone(store, lock_fd)
            _override_attributes(draft)
            await RemoteRefs(store, self._base).update(lock_fd)
            draft.rename(self.path)

    async def clone_tip(self, branch: str) -> Sha:
        """Make a mirror that is only enough to read a branch's tip, and return that commit."""
        tip = await transfer.clone_tip(self.store, branch)
        _override_attributes(self.path)
        return tip

    async def fetch(self) -> dict[str, Sha]:
        """Fetch base, Wakeful's branches and the tags. Return the tips of all remote branches."""
        await self.ensure()
        await repack_if_needed(self.path, self._lock_file)
        if (tips := await self._refs.unchanged_tips()) is None:
            async with self._lock_refs() as lock_fd:
                tips = await self._refs.update(lock_fd)
        if base := self._base_among(tips):
            await partial_clones.complete(self.store, base)
        return tips

    async def latest_heads(self) -> dict[str, Sha]:
        """Return the remote's branch tips, for work that can tolerate slightly old ones.

        A very recent fetch is reused. If the remote is slow or cannot be reached, the tips from the
        last fetch are returned.
        """
        await self.ensure()
        if self._refs.is_newer_than(_FRESH_SECONDS):
            return (await self._branches()).tips
        try:
            return await asyncio.wait_for(self.fetch(), _FETCH_TIMEOUT_SECONDS)
        except (RemoteError, TimeoutError):
            return (await self._branches()).tips

    async def is_on_a_branch(self, commit: Sha, *, ours_count: bool = True) -> bool:
        """Return whether a branch of the remote contains the commit.

        The branches that `fetch` brings count as of the last fetch. The others are fetched now, but
        only if none of those contains the commit. Without `ours_count`, Wakeful's own branches are
        left out.
        """

        async def is_on_one_of(tips: Mapping[str, Sha]) -> bool:
            names = [name for name in tips if ours_count or not name.startswith(OWN_PREFIX)]
            excluded = "".join(f"^{tips[name]}\n" for name in names).encode()
            return not await self.git("rev-list", "-n1", commit, "--stdin", stdin=excluded)

        branches = await self._branches()
        if await is_on_one_of(branches.fetched):
            return True
        if branches.tips == branches.fetched:
            return False
        async with self._lock_refs():
            tips = await self._refs.fetch_every_branch()
        return await is_on_one_of({n: tip for n, tip in tips.items() if n not in branches.fetched})

    def packed_tags(self) -> bytes:
        """Return the tags as of the last fetch, in the format of git's packed-refs file."""
        return self._refs.packed_tags()

    async def fetch_commit(self, commit: Sha) -> None:
        """Fetch a commit by its hash, since it may no longer be on any branch of the remote."""
        async with self._lock_refs() as lock_fd:
            try:
                await transfer.fetch_commit(self.store, lock_fd, commit)
            except RemoteError as error:
                if transfer.is_unreachable(error):
                    raise
                # Some servers give out only their tips, and the commit may lie below one of them.
                await self._refs.fetch_every_branch()
                await transfer.fetch_commit(self.store, lock_fd, commit)

    async def push(self, branch: str, commit: Sha, expected: Sha | None) -> None:
        """Move one of Wakeful's branches on the remote to `commit`, if it is still at `expected`.

        An `expected` of None means that the branch must not exist yet.
        """
        if not branch.startswith(OWN_PREFIX):
            raise GitError(f"Wakeful moves only branches under wakeful/, and {branch} is not one.")
        if self.filters.lfs.has_content:
            # The content goes first, so that no branch ever points to content that is missing.
            await self.filters.lfs.upload(commit, await self._base_tip() or commit)
        ref = f"refs/heads/{branch}"
        options = ("--quiet", "--no-follow-tags", "--recurse-submodules=no")
        swap = f"--force-with-lease={ref}:{expected or ''}"
        # Pushing to the address rather than to a named remote moves no ref of the mirror.
        arguments = ("push", *options, swap, "--", self.remote, f"{commit}:{ref}")
        await transfer.run_remote(self.store, *arguments)
        # Updating the mirror only saves the next fetch some work, so a failure here is ignored.
        with suppress(GitError, OSError):
            async with self._lock_refs() as lock_fd:
                await self._refs.record_push(lock_fd, branch, commit)

    async def has_commit(self, commit: Sha) -> bool:
        """Return whether the mirror has the commit and every object that it needs.

        A fetch that was killed can leave a commit without its files or ancestors.
        """
        try:
            key = (self.store.identity, commit)
            if key in _complete_commits:
                return True
            walk = ["rev-list", "--objects", "--no-object-names", "--format=%T", commit]
            if self.store.partial_marker.exists():
                walk.append("--missing=allow-promisor")
            listed = (await self.git(*walk, "--not", "--all")).split(b"\n", 2)
        except (GitError, FileNotFoundError):
            return False
        if decode_line(listed[0]) == f"commit {commit}":
            _trees.put(commit, decode_line(listed[1]))
        if _FULL_SHA.fullmatch(commit):
            _complete_commits.put(key, None)
        return True

    async def bundle(self, commit: Sha, prerequisite: Sha) -> Bundle:
        """Pack the commits after `prerequisite` up to `commit`, as `man gitformat-bundle` says.

        `git bundle create` would need a ref for each commit, and every ref slows each fetch. The
        mirror is never pruned, so a commit is safe without one.
        """
        version = "v3 git bundle\n@object-format=sha256" if len(commit) == 64 else "v2 git bundle"
        header = f"# {version}\n-{prerequisite}\n{commit} HEAD\n\n"
        options = ("--quiet", "--stdout", "--revs", "--thin", "--delta-base-offset")
        revisions = f"{commit}\n^{prerequisite}\n".encode()
        pack = await self.git("pack-objects", *options, stdin=revisions)
        large_files = await self.filters.lfs.pack(commit, prerequisite)
        return Bundle(commit, prerequisite, large_files + header.encode() + pack)

    async def unbundle(self, bundle: Bundle) -> None:
        """Add a bundle's objects to the mirror."""
        data = await asyncio.to_thread(self.filters.lfs.unpack, bundle.data)
        await partial_clones.complete(self.store, bundle.prerequisite)
        # Store loose objects, since a pack for each bundle would slow every later lookup.
        await self.git("unpack-objects", "-q", stdin=data.partition(b"\n\n")[2])

    async def tree(self, commit: Sha) -> Sha:
        """Return the hash of the commit's tree."""

        async def resolve() -> Sha:
            return decode_line(await self.git("rev-parse", "--verify", f"{commit}^{{tree}}"))

        return await (_trees.get(commit, resolve) if _FULL_SHA.fullmatch(commit) else resolve())

    async def files(self, commit: Sha) -> list[str]:
        """Return the path of every file in the commit."""
        return split_fields(await self.git("ls-tree", "-r", "-z", "--name-only", commit))

    async def read(self, commit: Sha, path: str) -> bytes:
        """Return a file's content at a commit. A link is followed if it stays within the commit."""
        request = os.fsencode(f"{commit}:{path}\n")
        reply = await self.git("cat-file", "--batch", "--follow-symlinks", stdin=request)
        if not (header := re.match(rb"[0-9a-f]+ blob (\d+)\n", reply)):
            raise NoFileError(f"{path} is not a file in {commit}.")
        return reply[header.end() :][: int(header[1])]

    async def patch(self, old: Sha, new: Sha) -> bytes:
        """Return the diff between two commits or trees, including binary files.

        It is made to be stored and shown, so the known secrets that it adds are hidden.
        """
        patch = await self.git("diff-tree", "-r", "--patch", "--binary", "--find-renames", old, new)
        return await asyncio.to_thread(hide_in_patch, patch)

    async def contains(self, tip: Sha, commit: Sha) -> bool:
        """Return whether `commit` is `tip` or one of its ancestors."""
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
        """Make a commit without moving any ref. `merging` becomes its second parent."""
        parents = ("-p", parent, *(("-p", merging) if merging else ()))
        text = os.fsencode(message)
        commit = decode_line(
            await self.git("commit-tree", tree, *parents, stdin=text, variables=author)
        )
        if _FULL_SHA.fullmatch(tree):
            _trees.put(commit, tree)
        return commit

    async def merge(self, *, since: Sha, change: Sha, onto: Sha, union: bool = True) -> Merge:
        """Apply the difference between `since` and `change` to `onto`, without a checkout.

        With `union`, a file that base marks `merge=union` keeps the lines of both sides.
        """
        if since == onto:
            return Merge(await self.tree(change), [])
        merge = await self._merge_trees(since, change, onto, union=union)
        if not await self.filters.are_used():
            return merge
        sides = decode_line(await self.git("rev-parse", since, change, onto)).split()
        if await self.filters.is_stored_merge_enough(merge.tree, merge.conflicts, *sides):
            return merge
        # Encrypted files and pointers can be merged only by their content.
        clear = [await self.filters.clear(side) for side in sides]
        merge = await self._merge_trees(*clear, union=union)
        tree = await self.filters.store_merge(merge.tree, merge.conflicts, *sides)
        return Merge(tree, merge.conflicts)

    async def _merge_trees(self, since: Sha, change: Sha, onto: Sha, *, union: bool) -> Merge:
        # merge-tree has no --merge-base before git 2.40, so give both sides `since` as parent.
        commits = (self.commit(f"{side}^{{tree}}", since, side) for side in (onto, change))
        sides = await asyncio.gather(*commits)
        tree, conflicts = await merging.merge_commits(self.store, sides)
        if conflicts and union and (base := await self._base_tip()):
            # Only base's attributes count, so that no task can hide a conflict of its own.
            drivers = await self.filters.assigned(base, conflicts, "merge")
            paths = [path for path, driver in drivers.items() if driver == "union"]
            tree, resolved = await merging.resolve_by_union(self.store, sides, tree, paths)
            conflicts = [path for path in conflicts if path not in resolved]
        return Merge(tree, conflicts)

    async def has_change(self, tip: Sha, *, since: Sha, change: Sha) -> bool:
        """Return whether `tip` already includes the difference between `since` and `change`."""
        # A union keeps lines that the change removes, so it would seem to have been made.
        merge = await self.merge(since=since, change=change, onto=tip, union=False)
        return not merge.conflicts and merge.tree == await self.tree(tip)

    async def _base_tip(self) -> Sha | None:
        """Return base's tip as of the last fetch."""
        return self._base_among((await self._branches()).tips)

    def _base_among(self, tips: Mapping[str, Sha]) -> Sha | None:
        name = self._refs.base_among(tips)
        return self.pinned or (tips[name] if name else None)

    async def _branches(self) -> Branches:
        """Return the branches as of the last fetch. Fetch again if that left today's base out."""
        while (known := await self._refs.last_known()) is None:
            await self.fetch()
        return known

    @asynccontextmanager
    async def _lock_refs(self) -> AsyncIterator[int]:
        """Hold the mirror's lock, and yield its file descriptor for git to inherit.

        A running git keeps that lock held. So any of git's own lock files that is found here was
        left by a dead process, and is removed.
        """
        async with lock(self._lock_file) as lock_fd:
            for stale in [*self.path.glob("*.lock"), *self.path.glob("refs/**/*.lock")]:
                stale.unlink(missing_ok=True)
            yield lock_fd


def _override_attributes(mirror: Path) -> None:
    """Override any .gitattributes that could hide lines from a diff, or hide a conflict."""
    (mirror / "info").mkdir(exist_ok=True)
    (mirror / "info/attributes").write_text("* !diff !merge !conflict-marker-size\n")
