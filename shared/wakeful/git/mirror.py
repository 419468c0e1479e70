"""One host's bare copy of a project's repository: a cache that can be made again at any time."""

import os
import shutil
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from msgspec import Struct

from wakeful.forge import Address
from wakeful.git.command import GitError, PushRefusedError, RemoteError, fields, git, line
from wakeful.locks import lock
from wakeful.model import Sha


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
    def __init__(self, path: Path, remote: str, forge: Address | None = None) -> None:
        self.path = path
        self.forge = forge
        self.remote = remote

    async def git(
        self,
        *arguments: str,
        stdin: bytes = b"",
        variables: Mapping[str, str] | None = None,
        accept: Collection[int] = (0,),
    ) -> bytes:
        """Run a command that moves no ref."""
        located = {"GIT_DIR": str(self.path), **(variables or {})}
        cwd = Path(located.get("GIT_WORK_TREE", self.path))
        return await git(*arguments, cwd=cwd, stdin=stdin, variables=located, accept=accept)

    async def ensure(self) -> None:
        """Make the mirror, once. It takes its name only when it is whole."""
        if self.path.exists():
            return
        self.path.parent.mkdir(parents=True, exist_ok=True)
        async with lock(self.path.with_suffix(".lock")) as held:
            if self.path.exists():
                return
            partial = self.path.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            # Without --no-local, the mirror would share files with the user's repository.
            clone = ("clone", "--quiet", "--bare", "--no-local", "--no-tags", "--template=")
            arguments = (*clone, "--", self.remote, str(partial))
            await self._reach_remote(*arguments, cwd=partial.parent, inherit=[held])
            (partial / "info").mkdir(exist_ok=True)
            # A commit's own attributes could hide its lines from a diff, or a conflict from us.
            (partial / "info/attributes").write_text("* !diff !merge !conflict-marker-size\n")
            partial.rename(self.path)

    async def fetch(self) -> dict[str, Sha]:
        """Catch up with the remote, and return the tip of each of its branches."""
        await self.ensure()
        async with self._moving_refs() as held:
            await self._fetch(held, "--prune", "--", self.remote, "+refs/heads/*:refs/heads/*")
            listing = await self.git(
                "for-each-ref", "--format=%(refname:strip=2) %(objectname)", "refs/heads"
            )
        return dict(entry.split(" ") for entry in line(listing).split("\n") if entry)

    async def fetch_commit(self, commit: Sha) -> None:
        """Fetch a commit that no branch of the remote may lead to any more."""
        async with self._moving_refs() as held:
            await self._fetch(held, "--", self.remote, f"{commit}:refs/pins/{commit}")

    async def push(self, branch: str, commit: Sha, expected: Sha | None) -> None:
        """Move one of Wakeful's branches on the remote, if it is still where we expect it."""
        if not branch.startswith("wakeful/"):
            raise GitError(f"Wakeful moves only branches under wakeful/, and {branch} is not one.")
        ref = f"refs/heads/{branch}"
        options = ("--quiet", "--no-follow-tags", "--recurse-submodules=no")
        swap = f"--force-with-lease={ref}:{expected or ''}"
        # Pushing to the address rather than to a named remote moves no ref of the mirror.
        arguments = ("push", *options, swap, "--", self.remote, f"{commit}:{ref}")
        await self._reach_remote(*arguments, cwd=self.path)

    async def has(self, commit: Sha) -> bool:
        """Whether the commit is here with all that it needs, not just begun by a killed fetch."""
        try:
            await self.git("rev-list", "--quiet", "--objects", commit, "--not", "--all")
        except GitError:
            return False
        return True

    async def pin(self, commit: Sha) -> None:
        async with self._moving_refs() as held:
            arguments = ("--git-dir=.", "update-ref", f"refs/pins/{commit}", commit)
            await git(*arguments, cwd=self.path, inherit=[held])

    async def bundle(self, commit: Sha, prerequisite: Sha) -> Bundle:
        await self.pin(commit)
        data = await self.git("bundle", "create", "-", f"{prerequisite}..refs/pins/{commit}")
        return Bundle(commit, prerequisite, data)

    async def unbundle(self, bundle: Bundle) -> None:
        await self.git("bundle", "unbundle", "/dev/stdin", stdin=bundle.data)
        await self.pin(bundle.commit)

    async def tree(self, commit: Sha) -> Sha:
        return line(await self.git("rev-parse", "--verify", f"{commit}^{{tree}}"))

    async def files(self, commit: Sha) -> list[str]:
        return fields(await self.git("ls-tree", "-r", "-z", "--name-only", commit))

    async def read(self, commit: Sha, path: str) -> bytes:
        return await self.git("cat-file", "blob", f"{commit}:{path}")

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
        return line(await self.git("commit-tree", tree, *parents, stdin=text, variables=author))

    async def merge(self, *, since: Sha, change: Sha, onto: Sha) -> Merge:
        """Apply to `onto` what `change` alters since `since`, without a checkout."""
        if since == onto:
            return Merge(await self.tree(change), [])
        # merge-tree takes no --merge-base before git 2.40, so both sides are given that parent.
        sides = [await self.commit(f"{side}^{{tree}}", since, side) for side in (onto, change)]
        options = ("--write-tree", "-z", "--name-only", "--no-messages")
        tree, *conflicts = fields(await self.git("merge-tree", *options, *sides, accept=(0, 1)))
        return Merge(tree, conflicts)

    async def _fetch(self, held: int, *arguments: str) -> None:
        options = ("--quiet", "--no-tags", "--update-shallow", "--no-recurse-submodules")
        await self._reach_remote("fetch", *options, *arguments, cwd=self.path, inherit=[held])

    async def _reach_remote(self, *arguments: str, cwd: Path, inherit: Sequence[int] = ()) -> None:
        located = {"GIT_DIR": "."} if cwd == self.path else {}
        try:
            await git(
                *arguments,
                cwd=cwd,
                variables=located,
                as_user=True,
                forge=self.forge,
                inherit=inherit,
            )
        except GitError as error:
            kind = PushRefusedError if "[remote rejected]" in str(error) else RemoteError
            raise kind(str(error)) from None

    @asynccontextmanager
    async def _moving_refs(self) -> AsyncIterator[int]:
        """Git inherits the lock, so any lock file of git's own that we find is a dead one's."""
        async with lock(self.path.with_suffix(".lock")) as held:
            for stale in [*self.path.glob("*.lock"), *self.path.glob("refs/**/*.lock")]:
                stale.unlink(missing_ok=True)
            yield held
