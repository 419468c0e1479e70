"""Runs the git commands that bring a remote's refs and objects into a mirror."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import structlog

from wakeful.domain.model import Sha
from wakeful.git import partial_clones
from wakeful.git.command import GitError, PushRefusedError, RemoteError, decode_line, git
from wakeful.git.object_store import ObjectStore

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
    """Make the store's git directory, with at most the remote's current branch."""
    if await partial_clones.is_source(store):
        await partial_clones.create(store)
        return
    paths = ("--", store.remote, str(store.path))
    await run_remote(store, *_CLONE, "--single-branch", "--no-tags", *paths, inherit=[lock_fd])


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


async def list_refs(store: ObjectStore) -> bytes:
    """Return a line for each of the remote's branches and tags."""
    return await run_remote(store, "ls-remote", "--refs", "--heads", "--tags", "--", store.remote)


async def fetch_branches(store: ObjectStore, lock_fd: int, refs: Mapping[str, Sha]) -> None:
    """Fetch these commits, and point a ref of the mirror at each."""
    await partial_clones.copy_history(store, refs.values())
    # If the user deepens a shallow clone, tags in its older history become reachable.
    deepen = (store.path / "shallow").exists() and not await partial_clones.is_source(store)
    refspecs = [f"+{commit}:{ref}" for ref, commit in refs.items()]
    await _fetch(store, refspecs, *(["--unshallow"] if deepen else []), inherit=[lock_fd])


async def fetch_commit(store: ObjectStore, lock_fd: int, commit: Sha) -> None:
    await partial_clones.copy_history(store, [commit])
    await _fetch(store, [f"{commit}:refs/pins/{commit}"], inherit=[lock_fd])


async def fetch_objects(store: ObjectStore, objects: Collection[Sha]) -> None:
    """Fetch these commits or tags, and give them no ref. The mirror is never pruned."""
    if objects:
        await partial_clones.copy_history(store, objects)
        await _fetch(store, objects)


async def fetch_tags(store: ObjectStore, tags: Mapping[str, Sha]) -> set[str]:
    """Fetch these tags, and return the names of those that are broken.

    One broken tag fails a whole fetch, so after a failure each half is tried by itself.
    """
    try:
        await fetch_objects(store, set(tags.values()))
    except RemoteError as error:
        if is_unreachable(error):
            raise
        if len(tags) == 1:
            log.warning("tag not fetched", tag=next(iter(tags)), error=str(error))
            return set(tags)
        items = list(tags.items())
        first, second = dict(items[: len(items) // 2]), dict(items[len(items) // 2 :])
        return await fetch_tags(store, first) | await fetch_tags(store, second)
    return set()


def is_unreachable(error: RemoteError) -> bool:
    return bool(_UNREACHABLE.search(str(error)))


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


async def _fetch(
    store: ObjectStore, refspecs: Collection[str], *options: str, inherit: Sequence[int] = ()
) -> None:
    only = ("--no-tags", "--no-recurse-submodules", "--no-auto-gc", "--no-write-fetch-head")
    fetch = ("fetch", "--quiet", "--update-shallow", *only, *options, "--stdin", "--", store.remote)
    if listed := "".join(f"{refspec}\n" for refspec in refspecs):
        await run_remote(store, *fetch, inherit=inherit, stdin=listed.encode())
