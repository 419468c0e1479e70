"""Rewrites the absolute paths in installed files, so that they name another checkout.

A virtualenv's scripts and its editable installs name the checkout in which they were made. Left as
they are, they would not run the code under test.
"""

import mmap
import os
import stat
import sys
from pathlib import Path

from wakeful.git import file_fingerprints


def find_mentions(folder: Path, text: bytes) -> list[bytes]:
    """Return the files and links below a folder that contain the text.

    Python's bytecode is left out, because Python corrects the path in it when it is imported.
    """
    found = []
    for name, (mode, _, size, _) in file_fingerprints.scan(folder).items():
        path = folder / os.fsdecode(name)
        if stat.S_ISLNK(mode) and text in bytes(path.readlink()):
            found.append(name)
        elif stat.S_ISREG(mode) and size and not name.endswith(b".pyc"):
            with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
                if data.find(text) >= 0:
                    found.append(name)
    return found


def anchor_outward_links(tree: Path, entry: str) -> None:
    """Give an absolute target to each link in an entry of the checkout that leads out of it."""
    for name, fingerprint in file_fingerprints.scan_path(tree / entry).items():
        if stat.S_ISLNK(fingerprint[0]):
            link = tree / entry / os.fsdecode(name)
            target = Path(os.path.normpath(link.parent / link.readlink()))
            if not link.readlink().is_absolute() and not target.is_relative_to(tree):
                link.unlink()
                link.symlink_to(target)


def replace_path(file: Path, old: bytes, new: bytes) -> None:
    """Replace a folder's path in a file or a link. Raise OSError if that cannot be done safely."""
    if file.is_symlink():
        target = bytes(file.readlink()).replace(old, new)
        file.unlink()
        file.symlink_to(os.fsdecode(target))
        return
    before, content = file.stat(), file.read_bytes()
    if b"\0" in content:
        # Offsets in a binary file must not move, and macOS refuses a program that was edited.
        if len(new) > len(old) or sys.platform != "linux":
            raise OSError(f"{file.name} is a binary file that names the folder it was built in.")
        new = new.ljust(len(old), b"/")
    file.unlink()
    file.write_bytes(content.replace(old, new))
    file.chmod(stat.S_IMODE(before.st_mode))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
