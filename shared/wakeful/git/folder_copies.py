"""Lends checkouts private copies of large folders, such as installed packages, and reuses them.

A copy shares no file with its original, so nothing that is written to it reaches anyone else.
Making one takes seconds, so a used copy goes back to a pool. Before it is lent again, each file
whose fingerprint has changed is copied anew, and every file that was added is removed.

Pools are in the project's `copies` folder. What a checkout has borrowed is recorded beside it,
where no sandbox can write.
"""

import os
import shutil
import stat
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import msgspec
from msgspec import Struct

from wakeful.git import file_fingerprints
from wakeful.git.file_fingerprints import ROOT, Fingerprint
from wakeful.git.removal import move_to_trash, remove_blocking, remove_path

MAX_SPARE_COPIES = 4
"""How many used copies of one original are kept."""


class _Loan(Struct, frozen=True):
    pool: str
    places: dict[bytes, bytes]
    """The real path to which each entry of the copy was moved."""


class Original(Struct, frozen=True):
    """A folder that no task can write to, and whose content does not change."""

    project_folder: Path
    folder: Path
    name: str
    """The name of its pool. A folder that gets new content must get a new name."""

    def lend(self, tree: Path, purpose: str, places: Mapping[str, Path]) -> None:
        """Put a copy of each entry of the folder in its place, for the checkout at `tree`.

        The places must not exist. If this raises OSError, they still do not.
        """
        loan = _loans_folder(tree) / purpose
        remove_blocking(loan)
        loan.parent.mkdir(exist_ok=True)
        self._pool.mkdir(parents=True, exist_ok=True)
        moved = []
        try:
            if not self._reuse_spare(loan):
                self._copy_all(loan, list(places))
            # An original is renamed before it is deleted, so if it is there, the copy is complete.
            self.folder.stat()
            for entry, place in places.items():
                moved.append((loan / "files" / entry).rename(place))
            real = {os.fsencode(entry): bytes(_real(place)) for entry, place in places.items()}
            (loan / "loan").write_bytes(msgspec.msgpack.encode(_Loan(self.name, real)))
        except OSError:
            for path in (*moved, loan):
                remove_path(path)
            raise

    def discard_copies(self) -> None:
        """Delete the pool. Copies that are still lent out are deleted with their checkouts."""
        with suppress(OSError):
            move_to_trash(self._pool, self.project_folder)

    @property
    def _pool(self) -> Path:
        return self.project_folder / "copies" / self.name

    def _copy_all(self, loan: Path, entries: list[str]) -> None:
        files = loan / "files"
        for entry in entries:
            (files / entry).parent.mkdir(parents=True, exist_ok=True)
            copy_path(self.folder / entry, files / entry)
        file_fingerprints.write(files, "", file_fingerprints.scan(files), index=b"")

    def _reuse_spare(self, loan: Path) -> bool:
        """Move a used copy to `loan` and repair it. Return False if there is none to trust."""
        for spare in sorted(self._pool.iterdir(), reverse=True):
            try:
                # A rename is atomic, so only one of several concurrent callers gets this copy.
                spare.rename(loan)
            except OSError:
                continue
            files = loan / "files"
            with suppress(OSError):
                recorded = file_fingerprints.read(files)
                if recorded and not file_fingerprints.is_in_use(files):
                    entries = self._repair(files, recorded.entries)
                    file_fingerprints.write(files, "", entries, index=b"")
                    return True
            move_to_trash(loan, self.project_folder)
            break
        return False

    def _repair(self, files: Path, recorded: dict[bytes, Fingerprint]) -> dict[bytes, Fingerprint]:
        """Make a used copy equal to the original again, and return its new fingerprints."""
        current = file_fingerprints.scan(files, recorded)
        intact = {path: found for path, found in current.items() if recorded.get(path) == found}
        for path in current.keys() - intact.keys():
            if stat.S_ISDIR(current[path][0]):
                move_to_trash(files / os.fsdecode(path), self.project_folder)
            else:
                (files / os.fsdecode(path)).unlink()
        missing = [p for p in recorded.keys() - intact.keys() if os.path.dirname(p) in intact]  # noqa: PTH120
        for path in missing:
            copy = files / os.fsdecode(path)
            copy_path(self.folder / os.fsdecode(path), copy, is_large=False)
            for inside, found in file_fingerprints.scan_path(copy).items():
                intact[path if inside == ROOT else path + b"/" + inside] = found
        if intact.keys() != recorded.keys():
            raise OSError(f"{files} could not be repaired.")
        return intact


def give_back(project_folder: Path, tree: Path) -> None:
    """Return what a checkout has borrowed to the pools. Nothing may be running in it any more."""
    for loan in list(_loans_folder(tree).glob("*")):
        with suppress(OSError, msgspec.DecodeError):
            record = msgspec.msgpack.decode((loan / "loan").read_bytes(), type=_Loan)
            (loan / "loan").unlink()
            pool = project_folder / "copies" / record.pool
            has_room = len(list(pool.iterdir())) < MAX_SPARE_COPIES
            if not has_room or not file_fingerprints.path_for(loan / "files").exists():
                continue
            for entry, name in record.places.items():
                # A command can replace a folder above the place with a link to the user's files.
                if _real(place := Path(os.fsdecode(name))) == place:
                    with suppress(OSError):
                        place.rename(loan / "files" / os.fsdecode(entry))
            loan.rename(pool / f"{time.time_ns()}-{uuid4().hex[:8]}")


def copy_path(source: Path, copy: Path, *, is_large: bool = True) -> None:
    """Copy a file, a link or a folder, with its modes and times."""
    if source.is_symlink() or not source.is_dir():
        shutil.copy2(source, copy, follow_symlinks=False)
    elif is_large and sys.platform == "linux":
        command = ["cp", "-a", "--reflink=auto", str(source), str(copy)]
        if (ended := subprocess.run(command, capture_output=True, check=False)).returncode:
            raise OSError(os.fsdecode(ended.stderr[-500:]).strip())
    else:
        shutil.copytree(source, copy, symlinks=True)


def _loans_folder(tree: Path) -> Path:
    return tree.with_name(f"{tree.name}.borrowed")


def _real(place: Path) -> Path:
    """Return the path with the links above it resolved. It may be a link itself."""
    return Path(os.path.realpath(place.parent), place.name)
