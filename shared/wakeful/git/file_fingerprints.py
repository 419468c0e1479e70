"""Finds which files of a checkout have been touched, without reading them or trusting its git.

The proof is each file's change time (ctime). The kernel updates it on any write, chmod, link or
rename, and no program can set it back.
"""

import mmap
import os
import stat
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from wakeful.domain.model import Sha

Fingerprint = tuple[int, int, int, int | bytes]
"""The mode and inode, then a file's size and change time or a folder's group and xattrs."""

ROOT = b""
_UNTRUSTED = -1
"""A change time that matches no file, so the file counts as changed."""

_reliable_devices: dict[int, bool] = {}


class Fingerprints(Struct, frozen=True):
    """The state of a checkout just after git made it.

    This is stored beside the checkout, where no sandbox can write. The field names are stored too.
    """

    commit: Sha
    index: bytes
    """The content of the checkout's git index."""
    entries: dict[bytes, Fingerprint]
    booted: float
    """When the machine had last booted."""

    def changed_files(self, current: dict[bytes, Fingerprint]) -> dict[str, int]:
        """Return the files that are gone or may have changed, with their recorded sizes."""
        return {
            os.fsdecode(path): fingerprint[2]
            for path, fingerprint in self.entries.items()
            if current.get(path) != fingerprint and not stat.S_ISDIR(fingerprint[0])
        }


def path_for(tree: Path) -> Path:
    """Return the path of the file that holds a checkout's fingerprints."""
    return tree.with_name(f"{tree.name}.stamps")


def read(tree: Path) -> Fingerprints | None:
    """Return a checkout's recorded fingerprints, or None if it has none that can be trusted."""
    try:
        recorded = msgspec.msgpack.decode(path_for(tree).read_bytes(), type=Fingerprints)
    except (FileNotFoundError, msgspec.DecodeError):
        return None
    return recorded if is_this_boot(recorded.booted) else None


def write(
    tree: Path, commit: Sha, entries: dict[bytes, Fingerprint], *, index: bytes | None = None
) -> None:
    """Record the fingerprints of a checkout that git has just made, before anything runs in it.

    Nothing is recorded where change times are not reliable. For a folder that has no git index to
    read, pass `index`.
    """
    if not _keeps_change_times(tree.parent):
        return
    index = (tree / ".git/index").read_bytes() if index is None else index
    path_for(tree).unlink(missing_ok=True)
    with path_for(tree).open("xb") as file:
        # A file written in the current clock tick could be written again and keep its change time.
        now = os.fstat(file.fileno()).st_ctime_ns
        recent = {
            path: (*fingerprint[:3], _UNTRUSTED)
            for path, fingerprint in entries.items()
            if isinstance(fingerprint[3], int) and fingerprint[3] >= now
        }
        recorded = Fingerprints(commit, index, entries | recent, boot_time())
        file.write(msgspec.msgpack.encode(recorded))


def scan(
    tree: Path, recorded: dict[bytes, Fingerprint] | None = None, *, skip: bytes | None = b".git"
) -> dict[bytes, Fingerprint]:
    """Return the current fingerprint of every path in the checkout, except `skip`.

    If `recorded` is given, a folder that is new or differs from its record is not entered.
    """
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
                if (path := prefix + entry.name) == skip:
                    continue
                info = entry.stat(follow_symlinks=False)
                if stat.S_ISDIR(info.st_mode):
                    current[path] = _fingerprint_folder(entry.path, info)
                    folders.append(path)
                else:
                    current[path] = (info.st_mode, info.st_ino, info.st_size, info.st_ctime_ns)
    return current


def scan_path(path: Path) -> dict[bytes, Fingerprint]:
    """Return the fingerprint of a file or a link, or those of a folder and all that is in it."""
    info = path.lstat()
    if stat.S_ISDIR(info.st_mode):
        return scan(path, skip=None)
    return {ROOT: (info.st_mode, info.st_ino, info.st_size, info.st_ctime_ns)}


def is_in_use(tree: Path) -> bool:
    """Return whether any process has its working directory in the tree.

    Such a process, as a user's shell or a daemon, would follow the tree into the next checkout.
    """
    inside = f"{tree.resolve()}/"
    for process in filter(str.isdecimal, os.listdir("/proc")):  # noqa: PTH208
        with suppress(OSError):
            if f"{os.readlink(f'/proc/{process}/cwd')}/".startswith(inside):  # noqa: PTH115
                return True
    return False


def _fingerprint_folder(path: bytes, info: os.stat_result) -> Fingerprint:
    """Return a folder's fingerprint, which omits the change time: every new file updates that."""
    attributes = b""
    if sys.platform == "linux":
        try:
            names = sorted(os.listxattr(path))
            attributes = repr([(name, os.getxattr(path, name)) for name in names]).encode()
        except OSError as error:
            attributes = repr(error.errno).encode()
    return (info.st_mode, info.st_ino, info.st_gid, attributes)


def boot_time() -> float:
    """Return when the machine booted, in seconds since the epoch. Time asleep makes it later."""
    return time.time() - time.monotonic()


def is_this_boot(booted: float) -> bool:
    """Return whether an earlier `boot_time` is that of this boot.

    Files from before a reboot are not trusted, because a power cut can lose their content.
    """
    return abs(booted - boot_time()) < 2


def _keeps_change_times(folder: Path) -> bool:
    """Return whether change times in this folder can prove that a file is untouched.

    They can only on Linux. Elsewhere, a process that a command started may outlive it and write
    later.
    """
    if sys.platform != "linux":
        return False
    if (device := folder.stat().st_dev) not in _reliable_devices:
        _reliable_devices[device] = _detects_mapped_write(folder)
    return _reliable_devices[device]


def _detects_mapped_write(folder: Path) -> bool:
    """Return whether a write through mmap, the hardest kind to detect, updates the change time.

    It does not on tmpfs, or on a file system with coarse timestamps.
    """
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
