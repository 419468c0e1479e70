"""Runs the git commands that bring a remote's refs and objects into a mirror."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import structlog

from wakeful.domain.model import Sha
from wakeful.git import partial_clones
from wakeful.git.command import GitError, PushRefusedError, RemoteError, decode_line, git
from wakeful.git.object_store import ObjectStore

_BRANCHES, _TAGS = "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"
# Without --no-local, the mirror would share files with the user's repository.
_CLONE = ("clone", "--quiet", "--bare", "--no-local", "--template=")
_UNREACHABLE = re.compile(
    "unable to (access|connect|look up)|could not read (from remote|Username|Password)|"
    "Authentication failed|repository .* (not found|does not exist)|did not finish in",
    re.IGNORECASE,
)
"""What git says if it got nothing from the remote, so that asking for less would not help."""

log = structlog.get_logger()


async def clone(store: ObjectStore, lock_fd: int) -> None:
    """Make the store's git directory, with the remote's branches."""
    if await partial_clones.is_source(store):
        await partial_clones.create(store)
        await fetch_refs(store, lock_fd)
        return
    paths = ("--", store.remote, str(store.path))
    try:
        await run_remote(store, *_CLONE, *paths, inherit=[lock_fd])
    except RemoteError as error:
        if _UNREACHABLE.search(str(error)):
            raise
        # A broken tag must not stop the work. The next fetch brings the others.
        await run_remote(store, *_CLONE, "--no-tags", *paths, inherit=[lock_fd])


async def clone_tip(store: ObjectStore, branch: str) -> Sha:
    """Make the store's git directory with only a branch's tip, and return that commit."""
    if await partial_clones.is_source(store):
        await partial_clones.create(store)
        resolve = ("rev-parse", "--verify", f"refs/heads/{branch}")
        tip = decode_line(await git(*resolve, cwd=Path(store.remote), as_user=True))
        await partial_clones.copy_objects(store, [tip], "--no-walk")
        (store.path / "shallow").write_text(f"{tip}\n")
        return tip
    paths = ("--", store.remote, str(store.path))
    await run_remote(store, *_CLONE, "--depth=1", f"--branch={branch}", *paths)
    return decode_line(await store.git("rev-parse", "HEAD"))


async def fetch_refs(store: ObjectStore, lock_fd: int) -> None:
    """Fetch the branches, and every tag that git can fetch."""
    branches = ("--prune", "--", store.remote, _BRANCHES)
    if await partial_clones.is_source(store):
        await partial_clones.copy_history(store, (await _list_remote(store, "--heads")).values())
    else:
        # If the user deepens a shallow clone, tags in its older history become reachable.
        deepen = ["--unshallow"] if (store.path / "shallow").exists() else []
        try:
            await _fetch(store, lock_fd, *deepen, *branches, _TAGS)
            return
        except RemoteError as error:
            if _UNREACHABLE.search(str(error)):
                raise
    await _fetch(store, lock_fd, *branches)
    theirs = await _list_remote(store, "--tags")
    ours = _parse_listing(await store.git("show-ref", "--tags", accept=(0, 1)))
    if gone := "".join(f"delete {name}\n" for name in ours if name not in theirs):
        delete = ("--git-dir=.", "update-ref", "--stdin")
        await git(*delete, cwd=store.path, stdin=os.fsencode(gone), inherit=[lock_fd])
    if new := {name: tag for name, tag in theirs.items() if ours.get(name) != tag}:
        await partial_clones.copy_history(store, new.values())
        await _fetch_tags(store, lock_fd, list(new))


async def fetch_commit(store: ObjectStore, lock_fd: int, commit: Sha) -> None:
    await partial_clones.copy_history(store, [commit])
    await _fetch(store, lock_fd, "--", store.remote, f"{commit}:refs/pins/{commit}")


async def run_remote(
    store: ObjectStore, *arguments: str, inherit: Sequence[int] = (), stdin: bytes = b""
) -> bytes:
    """Run a git command that talks to the remote, with the user's configuration."""
    is_clone = arguments[0] == "clone"
    try:
        return await git(
            *arguments,
            cwd=store.path.parent if is_clone else store.path,
            stdin=stdin,
            variables={} if is_clone else {"GIT_DIR": "."},
            as_user=True,
            forge=store.forge,
            inherit=inherit,
            config=await store.promisor_config(),
        )
    except GitError as error:
        kind = PushRefusedError if "[remote rejected]" in str(error) else RemoteError
        raise kind(str(error)) from None


async def _fetch_tags(store: ObjectStore, lock_fd: int, names: list[str]) -> None:
    """Fetch these tags. One broken tag fails a whole fetch, so it is found by halving."""
    try:
        listed = os.fsencode("".join(f"+{name}:{name}\n" for name in names))
        await _fetch(store, lock_fd, "--stdin", "--", store.remote, stdin=listed)
    except RemoteError as error:
        if _UNREACHABLE.search(str(error)):
            raise
        if len(names) == 1:
            log.warning("tag not fetched", tag=names[0], error=str(error))
            return
        for half in (names[: len(names) // 2], names[len(names) // 2 :]):
            await _fetch_tags(store, lock_fd, half)


async def _fetch(store: ObjectStore, lock_fd: int, *arguments: str, stdin: bytes = b"") -> None:
    only = ("--no-tags", "--no-recurse-submodules", "--no-auto-gc", "--no-write-fetch-head")
    fetch = ("fetch", "--quiet", "--update-shallow", *only)
    await run_remote(store, *fetch, *arguments, inherit=[lock_fd], stdin=stdin)


async def _list_remote(store: ObjectStore, kind: str) -> dict[str, Sha]:
    return _parse_listing(await run_remote(store, "ls-remote", "--refs", kind, "--", store.remote))


def _parse_listing(listing: bytes) -> dict[str, Sha]:
    lines = re.findall(rb"^(\w+)\s(.+)$", listing, re.MULTILINE)
    return {os.fsdecode(name): target.decode() for target, name in lines}
