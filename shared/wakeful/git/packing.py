"""Repacks a mirror so that its objects stay in few files. No object is ever dropped."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import structlog

from wakeful.foundation.locks import try_lock
from wakeful.git.command import GitError, git

# These are the thresholds of `git gc --auto`.
MAX_LOOSE_OBJECTS = 6700
MAX_PACKS = 50

log = structlog.get_logger()


async def repack_if_needed(mirror: Path, lock_file: Path) -> None:
    """Combine the loose objects and small packs, if there are many and the mirror is not locked.

    Nothing may be pruned: checkouts borrow these objects, and a task's commits have no ref. A
    geometric repack ignores refs, and leaves the large pack of the first clone alone.
    """
    # A geometric repack fails on the packs of a partial clone.
    if not _needs_repack(mirror / "objects") or any(mirror.glob("objects/pack/*.promisor")):
        return
    with try_lock(lock_file) as lock_fd:
        if lock_fd is None:
            return
        repack = ("repack", "--geometric=2", "-d", "-n", "--quiet", "--no-write-bitmap-index")
        try:
            with _keep_object_folders(mirror / "objects"):
                await git(*repack, cwd=mirror, variables={"GIT_DIR": "."}, inherit=[lock_fd])
        except (GitError, OSError) as error:
            log.warning("mirror not repacked", mirror=str(mirror), error=str(error))


@contextmanager
def _keep_object_folders(objects: Path) -> Iterator[None]:
    """Put a file in each object folder for the length of the block.

    A repack removes each folder that it empties, even if a round is about to write there.
    """
    markers = [objects / f"{number:02x}" / "tmp_obj_keep" for number in range(256)]
    try:
        for marker in markers:
            marker.parent.mkdir(exist_ok=True)
            marker.touch()
        yield
    finally:
        for marker in markers:
            marker.unlink(missing_ok=True)


def _needs_repack(objects: Path) -> bool:
    # Objects are spread evenly over 256 folders, so counting one gives an estimate for all.
    loose = 256 * len(list(objects.glob("00/[0-9a-f]*")))
    return loose > MAX_LOOSE_OBJECTS or len(list(objects.glob("pack/pack-*.idx"))) > MAX_PACKS
