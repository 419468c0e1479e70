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

ROOT = b""
_UNTRUSTED = -1

_reliable_devices: dict[int, bool] = {}


class Fingerprints(Struct, frozen=True):
    """A checkout as git left it. They are kept beside it, where no sandbox can write."""

    commit: Sha
    index: bytes
    entries: dict[bytes, Fingerprint]
    booted: float

    def changed_files(self, current: dict[bytes, Fingerprint]) -> dict[str, int]:
        """The files that are gone or may have changed, with the sizes that they had."""
        return {
            os.fsdecode(path): fingerprint[2]
            for path, fingerprint in self.entries.items()
            if current.get(path) != fingerprint and not stat.S_ISDIR(fingerprint[0])
        }


def path_for(tree: Path) -> Path:
    return tree.with_name(f"{tree.name}.stamps")


def read(tree: Path) -> Fingerprints | None:
    try:
        recorded = msgspec.msgpack.decode(path_for(tree).read_bytes(), type=Fingerprints)
    except (FileNotFoundError, msgspec.DecodeError):
        return None
    # A power cut can lose a file's content and keep its times.
    return recorded if abs(recorded.booted - _boot_time()) < 2 else None


def write(tree: Path, commit: Sha, entries: dict[bytes, Fingerprint]) -> None:
    """For a checkout that git has just made, before anything else has run in it."""
    if not _keeps_change_times(tree.parent):
        return
    index = (tree / ".git/index").read_bytes()
    path_for(tree).unlink(missing_ok=True)
    with path_for(tree).open("xb") as file:
        # A file of the clock's present tick could be written again with no change of its time.
        now = os.fstat(file.fileno()).st_ctime_ns
        recent = {
            path: (*fingerprint[:3], _UNTRUSTED)
            for path, fingerprint in entries.items()
            if isinstance(fingerprint[3], int) and fingerprint[3] >= now
        }
        file.write(
            msgspec.msgpack.encode(Fingerprints(commit, index, entries | recent, _boot_time()))
        )


def scan(tree: Path, recorded: dict[bytes, Fingerprint] | None = None) -> dict[bytes, Fingerprint]:
    root = os.fsencode(tree)
    current = {ROOT: _fingerprint_folder(root, os.lstat(root))}
    folders = [ROOT]
    while folders:
        folder = folders.pop()
        if recorded is not None and recorded.get(folder) != current[folder]:
            continue
        prefix = folder and folder + b"/"
        with os.scandir(root + b"/" + folder) as listing:
            for entry in listing:
                if (path := prefix + entry.name) == b".git":
                    continue
                info = entry.stat(follow_symlinks=False)
                if stat.S_ISDIR(info.st_mode):
                    current[path] = _fingerprint_folder(entry.path, info)
                    folders.append(path)
                else:
                    current[path] = (info.st_mode, info.st_ino, info.st_size, info.st_ctime_ns)
    return current


def _fingerprint_folder(path: bytes, info: os.stat_result) -> Fingerprint:
    """Its change time moves with every file that comes or goes, so it is known by the rest."""
    attributes = b""
    if sys.platform == "linux":
        try:
            names = sorted(os.listxattr(path))
            attributes = repr([(name, os.getxattr(path, name)) for name in names]).encode()
        except OSError as error:
            attributes = repr(error.errno).encode()
    return (info.st_mode, info.st_ino, info.st_gid, attributes)


def _boot_time() -> float:
    return time.time() - time.monotonic()


def _keeps_change_times(folder: Path) -> bool:
    # Only on Linux is every process that a command started sure to be gone when it ends.
    if sys.platform != "linux":
        return False
    if (device := folder.stat().st_dev) not in _reliable_devices:
        _reliable_devices[device] = _detects_mapped_write(folder)
    return _reliable_devices[device]


def _detects_mapped_write(folder: Path) -> bool:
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
