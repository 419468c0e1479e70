"""Fills a mirror from a partial clone, which `git clone --filter` makes.

Such a clone cannot serve a fetch, because it lacks old files. So what it has is copied, and the
mirror downloads other objects when it needs them. Nothing is downloaded into the user's clone.
"""

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from wakeful.domain.model import Sha
from wakeful.foundation.lru_cache import LruCache
from wakeful.git.command import GitError, decode_line, git
from wakeful.git.object_store import ObjectStore, quote_path
from wakeful.git.remote import is_local

_complete: LruCache[tuple[object, ...], None] = LruCache()


async def is_source(store: ObjectStore) -> bool:
    """Return whether the mirror's remote is a partial clone on this machine."""
    return is_local(store.remote) and bool((await store.user_config()).promisor_url)


async def create(store: ObjectStore) -> None:
    """Make the store's git directory, with nothing in it."""
    hashes = (await store.user_config()).get("extensions.objectformat") or "sha1"
    init = ("init", "--quiet", "--bare", "--template=", f"--object-format={hashes}")
    await git(*init, str(store.path), cwd=store.path.parent)


async def copy_history(store: ObjectStore, tips: Iterable[Sha]) -> None:
    """Copy what a fetch of these tips would ask for, if the remote is a partial clone."""
    if not await is_source(store):
        return
    known = decode_line(await store.git("for-each-ref", "--format=^%(objectname)")).split()
    their_file, our_file = await _git_directory(store) / "shallow", store.path / "shallow"
    theirs, ours = (file.read_bytes() if file.exists() else b"" for file in (their_file, our_file))
    # If the user has deepened the clone, there is new history behind each commit that was cut off.
    await copy_objects(store, [*tips, *(known if theirs == ours else ours.decode().split())])
    if not theirs:
        our_file.unlink(missing_ok=True)
    elif theirs != ours:
        our_file.write_bytes(theirs)


async def copy_objects(store: ObjectStore, revisions: Sequence[str], *options: str) -> None:
    """Copy those objects of the revisions that the user's clone has."""
    source = await _git_directory(store)
    store.partial_marker.touch()
    # With --missing, git does not try to download what the clone lacks.
    walk = ("rev-list", "--objects", "--missing=allow-any", "--ignore-missing", *options, "--stdin")
    listed = "".join(f"{revision}\n" for revision in revisions).encode()
    if not (objects := await git(*walk, cwd=Path(store.remote), stdin=listed, as_user=True)):
        return
    with tempfile.TemporaryDirectory(dir=store.path) as scratch:
        # Git drafts a pack among its own objects, so it runs in the mirror and borrows the user's.
        borrowed = {"GIT_ALTERNATE_OBJECT_DIRECTORIES": quote_path(str(source / "objects"))}
        write = ("pack-objects", "--quiet", "--delta-base-offset", f"{scratch}/pack")
        name = decode_line(await store.git(*write, stdin=objects, variables=borrowed))
        # This file tells git that objects which the pack refers to may be missing.
        (store.path / f"objects/pack/pack-{name}.promisor").touch()
        for suffix in ("pack", "idx"):
            file = f"pack-{name}.{suffix}"
            Path(scratch, file).replace(store.path / "objects/pack" / file)


async def complete(store: ObjectStore, commit: Sha) -> None:
    """Make sure that the mirror has every file of the commit."""
    if not store.partial_marker.exists() or (store.identity, commit) in _complete:
        return

    async def find_missing() -> list[str]:
        walk = ("rev-list", "--objects", "--no-walk", "--missing=print", "--quiet", commit)
        return decode_line(await store.git(*walk)).replace("?", "").split()

    if await find_missing():
        await copy_objects(store, [commit], "--no-walk")
    # A tree comes with the trees below it, and only then is it known which files are missing.
    for _ in ("trees", "files"):
        if missing := await find_missing():
            fetch = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--filter=blob:none")
            try:
                await store.git(
                    *(*fetch, "--no-recurse-submodules", "--stdin", "promisor"),
                    stdin="\n".join(missing).encode(),
                    config=[("fetch.negotiationAlgorithm", "noop")],
                )
            except GitError as error:
                raise GitError(
                    f"{store.remote} is a partial clone that lacks files of {commit[:10]}. They "
                    f"could not be downloaded. Try again when its remote can be reached. {error}"
                ) from None
    _complete.put((store.identity, commit), None)


async def _git_directory(store: ObjectStore) -> Path:
    return (await store.user_config()).common_directory or Path(store.remote)
