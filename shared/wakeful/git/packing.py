"""Keeps a mirror's objects in few files, and drops none of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import structlog

from wakeful.foundation.locks import try_lock
from wakeful.git.command import GitError, git

# The numbers at which git itself would tidy up.
MOST_LOOSE = 6700
MOST_PACKS = 50

log = structlog.get_logger()


async def repack_if_crowded(mirror: Path, lock_file: Path) -> None:
    """Roll the loose objects and the small packs into one, unless the mirror is busy.

    Checkouts borrow these objects, and a task's commits have no ref. A geometric repack asks
    nothing of refs, and leaves the large pack of the first clone alone.
    """
    if not _is_crowded(mirror / "objects"):
        return
    with try_lock(lock_file) as held:
        if held is None:
            return
        options = ("--geometric=2", "-d", "-n", "--quiet", "--no-write-bitmap-index")
        try:
            with _folders_kept(mirror / "objects"):
                await git(
                    "repack", *options, cwd=mirror, variables={"GIT_DIR": "."}, inherit=[held]
                )
        except (GitError, OSError) as error:
            log.warning("mirror not repacked", mirror=str(mirror), error=str(error))


@contextmanager
def _folders_kept(objects: Path) -> Iterator[None]:
    """Git removes each folder that it empties, even as a round is about to write there."""
    stops = [objects / f"{number:02x}" / "tmp_obj_keep" for number in range(256)]
    try:
        for stop in stops:
            stop.parent.mkdir(exist_ok=True)
            stop.touch()
        yield
    finally:
        for stop in stops:
            stop.unlink(missing_ok=True)


def _is_crowded(objects: Path) -> bool:
    # Names are spread evenly over 256 folders, so one of them stands for all.
    loose = 256 * len(list(objects.glob("00/[0-9a-f]*")))
    return loose > MOST_LOOSE or len(list(objects.glob("pack/pack-*.idx"))) > MOST_PACKS
