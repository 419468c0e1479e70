"""Keeps used checkouts as spares, so that git has to write only the files that differ.

A spare has run untrusted code. So only the files whose fingerprints prove them untouched reach the
next checkout, and its git directory never does. Spares wait in the project's `spares` folder.
Folders that are cleared out of them wait in its `trash` folder until `remove_old_spares` runs.
"""

import os
import stat
import time
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from wakeful.git import file_fingerprints, folder_copies
from wakeful.git.file_fingerprints import Fingerprints
from wakeful.git.mirror import Mirror
from wakeful.git.removal import move_to_trash, remove_blocking, remove_folder

SPARE_SECONDS = 3600
"""How long an unused spare is kept."""
INSTALLATION_SECONDS = 24 * 3600
"""How long an installation on base is reused, and so how old an unpinned package can be."""


def keep_as_spare(mirror: Mirror, folder: Path) -> None:
    """Move a checkout, and the copies that it borrowed, into the pools. Nothing may run in it.

    A checkout without fingerprints stays where it is. The caller removes whatever remains.
    """
    folder_copies.give_back(mirror.path.parent, folder)
    staging = folder.with_name(f"{folder.name}.leaving")
    with suppress(OSError):
        staging.mkdir()
        file_fingerprints.path_for(folder).rename(file_fingerprints.path_for(staging / "tree"))
        folder.rename(staging / "tree")
        (spares := mirror.path.parent / "spares").mkdir(exist_ok=True)
        staging.rename(spares / f"{time.time_ns()}-{uuid4().hex[:8]}")


def take_spare(project_folder: Path, folder: Path) -> Fingerprints | None:
    """Move the newest spare's untouched files to `folder`, and return its fingerprints.

    Return None, without making `folder`, if there is no spare or the newest cannot be trusted.
    """
    staging = folder.with_name(f"{folder.name}.arriving")
    tree = staging / "tree"
    remove_blocking(staging)
    for spare in sorted(project_folder.glob("spares/[0-9]*"), reverse=True):
        try:
            # A rename is atomic, so only one of several concurrent callers gets this spare.
            spare.rename(staging)
        except OSError:
            continue
        with suppress(OSError):
            recorded = file_fingerprints.read(tree)
            if (
                recorded
                and not file_fingerprints.is_in_use(tree)
                and _clean(tree, recorded, project_folder)
            ):
                tree.rename(folder)
                remove_blocking(staging)
                return recorded
        move_to_trash(staging, project_folder)
        break
    return None


async def remove_old_spares(project_folder: Path) -> None:
    """Delete the spares, copies and installations that are too old, and empty the trash."""
    limits = dict.fromkeys(("spares/*", "copies/*/*", "copies/*"), SPARE_SECONDS)
    for pattern, seconds in (limits | {"installations/*": INSTALLATION_SECONDS}).items():
        with suppress(OSError):
            for folder in list(project_folder.glob(pattern)):
                if time.time() - folder.stat().st_mtime > seconds:
                    move_to_trash(folder, project_folder)
    for folder in project_folder.glob("trash/*"):
        await remove_folder(folder)


def _clean(tree: Path, recorded: Fingerprints, project_folder: Path) -> bool:
    """Remove `.git` and everything that is new or changed. Return False if that is not possible."""
    current = file_fingerprints.scan(tree, recorded.entries)
    changed = [path for path in current if recorded.entries.get(path) != current[path]]
    if file_fingerprints.ROOT in changed:
        return False
    for path in (tree / os.fsdecode(path) for path in [*changed, b".git"]):
        if path.is_symlink() or not path.is_dir():
            path.unlink(missing_ok=True)
        elif path == tree / ".git":
            remove_blocking(path)
        else:
            move_to_trash(path, project_folder)
        if os.path.lexists(path):
            return False
    # Remove empty folders too. Git recreates those it needs, but would leave the others behind.
    kept = current.keys() - {file_fingerprints.ROOT, *changed}
    for name in sorted((name for name in kept if stat.S_ISDIR(current[name][0])), reverse=True):
        with suppress(OSError):
            (tree / os.fsdecode(name)).rmdir()
    return True
