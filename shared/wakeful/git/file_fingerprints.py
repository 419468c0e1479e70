"""Tells which files of a checkout anybody has touched, without reading them or asking its git.

The proof is each file's change time, which the kernel moves on any write, chmod, link or rename,
and which no program can set back.
"""

import mmap
import os
import stat
import sys
import tempfile
import time
from pathlib import Path

import msgspec
from msgspec import Struct

from wakeful.domain.model import Sha

Fingerprint = tuple[int, int, int, int | bytes]
"""Mode and inode. Then a file's size and change time, or a folder's group and attributes."""

_ROOT = b""
_UNPROVEN = -1

_keeping: dict[int, bool] = {}


class Fingerprints(Struct, frozen=True):
    """A checkout as git left it. They are kept beside it, where no sandbox can write."""

    commit: Sha
    index: bytes
    entries: dict[bytes, Fingerprint]
    booted: float

    def look(self, tree: Path) -> dict[bytes, Fingerprint]:
        """What is there now. A folder that is new, or not as it was, is not entered."""
        return _walk(tree, self.entries)

    def touched(self, found: dict[bytes, Fingerprint]) -> dict[str, int]:
        """The files that are gone or may have changed, with the sizes that they had."""
        return {
            os.fsdecode(path): stamp[2]
            for path, stamp in self.entries.items()
            if found.get(path) != stamp and not stat.S_ISDIR(stamp[0])
        }


def file_of(tree: Path) -> Path:
    return tree.with_name(f"{tree.name}.stamps")


def read(tree: Path) -> Fingerprints | None:
    try:
        stamps = msgspec.msgpack.decode(file_of(tree).read_bytes(), type=Fingerprints)
    except (FileNotFoundError, msgspec.DecodeError):
        return None
    # A power cut can lose a file's content and keep its times.
    return stamps if abs(stamps.booted - _booted()) < 2 else None


def write(tree: Path, commit: Sha, entries: dict[bytes, Fingerprint]) -> None:
    """For a checkout that git has just made, before anything else has run in it."""
    if not _keeps_change_times(tree.parent):
        return
    index = (tree / ".git/index").read_bytes()
    file_of(tree).unlink(missing_ok=True)
    with file_of(tree).open("xb") as file:
        # A file of the clock's present tick could be written again with no change of its time.
        now = os.fstat(file.fileno()).st_ctime_ns
        recent = {
            path: (*stamp[:3], _UNPROVEN)
            for path, stamp in entries.items()
            if isinstance(stamp[3], int) and stamp[3] >= now
        }
        file.write(msgspec.msgpack.encode(Fingerprints(commit, index, entries | recent, _booted())))


def take(tree: Path) -> dict[bytes, Fingerprint]:
    return _walk(tree, None)


def _walk(tree: Path, known: dict[bytes, Fingerprint] | None) -> dict[bytes, Fingerprint]:
    root = os.fsencode(tree)
    found = {_ROOT: _of_folder(root, os.lstat(root))}
    folders = [_ROOT]
    while folders:
        folder = folders.pop()
        if known is not None and known.get(folder) != found[folder]:
            continue
        prefix = folder and folder + b"/"
        with os.scandir(root + b"/" + folder) as listing:
            for entry in listing:
                if (path := prefix + entry.name) == b".git":
                    continue
                facts = entry.stat(follow_symlinks=False)
                if stat.S_ISDIR(facts.st_mode):
                    found[path] = _of_folder(entry.path, facts)
                    folders.append(path)
                else:
                    found[path] = (facts.st_mode, facts.st_ino, facts.st_size, facts.st_ctime_ns)
    return found


def _of_folder(path: bytes, facts: os.stat_result) -> Fingerprint:
    """Its change time moves with every file that comes or goes, so it is known by the rest."""
    attributes = b""
    if sys.platform == "linux":
        try:
            names = sorted(os.listxattr(path))
            attributes = repr([(name, os.getxattr(path, name)) for name in names]).encode()
        except OSError as error:
            attributes = repr(error.errno).encode()
    return (facts.st_mode, facts.st_ino, facts.st_gid, attributes)


def _booted() -> float:
    return time.time() - time.monotonic()


def _keeps_change_times(folder: Path) -> bool:
    # Only on Linux is every process that a command started sure to be gone when it ends.
    if sys.platform != "linux":
        return False
    if (device := folder.stat().st_dev) not in _keeping:
        _keeping[device] = _notices_a_mapped_write(folder)
    return _keeping[device]


def _notices_a_mapped_write(folder: Path) -> bool:
    """The hardest write to notice. tmpfs does not, nor does a file system with coarse times."""
    try:
        with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
            file.write(b"a")
            with mmap.mmap(file.fileno(), 1) as mapped:
                before = os.fstat(file.fileno()).st_ctime_ns
                time.sleep(0.02)
                mapped[0] = mapped[0] + 1
            return 0 < os.fstat(file.fileno()).st_ctime_ns - before < 900_000_000
    except OSError:
        return False
