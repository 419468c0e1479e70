"""Finds which files of a checkout setup depends on, and whether another checkout differs in them.

An install script can read any file, so no list of manifests would be complete. Instead, all access
times are set to zero before setup runs on base, and the kernel then updates those of the files that
are read and of the folders that are listed. Where it does not, every file counts as read.
"""

import hashlib
import os
import posixpath
import re
import stat
import tomllib
from collections import defaultdict
from collections.abc import Container, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec import Struct

from wakeful.foundation.text import one_line
from wakeful.git import file_fingerprints
from wakeful.git.file_fingerprints import Fingerprint, scan_path

_HISTORY = ".git/objects/info/alternates"
"""Git reads this file before it reads any commit."""
_MANIFEST = re.compile(rb"package\.json|pyproject\.toml|setup\.(py|cfg)|.*\.(patch|diff|gyp)")
_CHECKERS = {"pytest", "coverage", "ruff", "mypy", "pyright", "black", "isort", "pylint", "tox"}
"""The tools whose tables in pyproject.toml no installer reads."""
_PROSE = re.compile(rb"[^.].*\.(md|rst)")
_CODE = re.compile(rb"[^.].*\.(pyi?|[cm]?[jt]sx?)")


class Difference(Struct, frozen=True):
    """Why the files that setup made on base are not all that another checkout needs."""

    needs: Literal["update", "install"]
    """Whether setup can run on top of those files, or must start without them."""
    reason: str


class SetupInputs(Struct, frozen=True):
    """What setup saw of base. Paths are bytes, and start at the checkout's root."""

    paths: frozenset[bytes]
    """Every file and folder of the checkout."""
    read: dict[bytes, bytes]
    """The digest of each file that setup read or changed."""
    listed: frozenset[bytes]
    edited: frozenset[bytes] = frozenset()
    """What setup changed or deleted, such as a lock file."""
    head: bytes | None = None
    """The checkout's commit and tags, if setup read its history, as setuptools-scm does."""
    declarations: dict[bytes, bytes] = {}
    """For each pyproject.toml that setup only read, a digest of what an installer uses of it."""
    copied: frozenset[bytes] = frozenset()
    """The folders that setup installed a copy of, such as those of a local package."""

    def compare(self, tree: Path) -> Difference | None:
        """Return how a new checkout differs from base in what setup saw, or None if it does not."""
        paths = _scan(tree).keys()
        found = [
            Difference(self._need_for_edit(path), _describe(path, paths))
            for path, digest in self.read.items()
            if path not in paths or _digest(tree, path) != digest
            if path not in self.declarations or self.declarations[path] != _declared(tree, path)
        ]
        near_read = {folder for path in self.read for folder in _folders_above(path)}
        ignores_modules = self._find_folders_imported_in_place()
        for path in sorted(paths ^ self.paths):
            folder, name = posixpath.split(path)
            is_source = _CODE.fullmatch(name) or _PROSE.fullmatch(name)
            # Setup may have looked for this name, as for .npmrc, which leaves no trace.
            may_configure = _MANIFEST.fullmatch(name) or (folder in near_read and not is_source)
            # Some installers, such as Yarn 1, never copy a local package a second time.
            if may_configure or folder in self.copied:
                found.append(Difference("install", _describe(path, paths, self.paths)))
            elif folder in self.listed and not (
                folder in ignores_modules and path.endswith(b".py")
            ):
                found.append(Difference("update", _describe(path, paths, self.paths)))
        if self.head is not None and self.head != _read_head(tree):
            found.append(Difference("update", "setup reads git's history"))
        return min(found, key=lambda difference: difference.needs != "install", default=None)

    def _need_for_edit(self, path: bytes) -> Literal["update", "install"]:
        """Return what setup must do after an edit to a file that it read.

        A package's README is read only for its description, so an update is enough.
        """
        return "update" if _PROSE.fullmatch(path) and path not in self.edited else "install"

    def _find_folders_imported_in_place(self) -> set[bytes]:
        """Return the folders whose Python modules setup listed, but did not copy or compile.

        An editable install finds a new module there by itself. Beside a manifest it may not.
        """
        unread = (path for path in self.paths - self.read.keys() if path.endswith(b".py"))
        manifests = (path for path in self.read if _MANIFEST.fullmatch(posixpath.basename(path)))
        return set(map(posixpath.dirname, unread)) - set(map(posixpath.dirname, manifests))


class SetupWatcher:
    """Watches one run of setup. Make it just before the run, in a checkout that is new."""

    def __init__(self, tree: Path) -> None:
        self._tree = tree
        entries = _scan(tree)
        folders = {path for path in entries if stat.S_ISDIR(entries[path][0])}
        digests = {path: _digest(tree, path) for path in entries.keys() - folders}
        self.everything = SetupInputs(frozenset(entries), digests, frozenset(folders))
        """The inputs of a setup that reads every file."""
        manifests = (path for path in digests if posixpath.basename(path) == b"pyproject.toml")
        self._declarations = {path: found for path in manifests if (found := _declared(tree, path))}
        self._head = _read_head(tree)
        self._sees_reads = _records_reads(tree)
        # Without these two steps, `git describe --dirty` would read every file to check it.
        with (tree / ".git/config").open("a") as config:
            config.write("[core]\n\ttrustctime = false\n")
        later = (tree / ".git/index").stat().st_mtime + 2
        os.utime(tree / ".git/index", (later, later))
        self._before = {path: _forget_reads(tree / os.fsdecode(path)) for path in entries}
        _forget_reads(tree / _HISTORY)

    def finish(self) -> tuple[SetupInputs, list[bytes]]:
        """Return what setup saw, and the outermost paths that it added."""
        tree, everything = self._tree, self.everything
        seen, changed = set(), set()
        for path, before in self._before.items():
            now = _lstat(tree / os.fsdecode(path))
            if now is None or _identity(now) != _identity(before):
                changed.add(path)
            if now is None or now.st_atime_ns or path in changed or not self._sees_reads:
                seen.add(path)
        history = _lstat(tree / _HISTORY)
        added = [
            path
            for folder in everything.listed - changed
            for name in os.listdir(bytes(tree) + b"/" + folder)  # noqa: PTH208
            if name != b".git" and (path := posixpath.join(folder, name)) not in everything.paths
        ]
        listed = everything.listed & seen
        copied = self._find_copied_folders(listed, added)
        # A file that is cloned, as on Btrfs, XFS and APFS, may keep its access time.
        seen.update(path for path in everything.read if posixpath.dirname(path) in copied)
        inputs = SetupInputs(
            everything.paths,
            {path: digest for path, digest in everything.read.items() if path in seen},
            listed,
            frozenset(changed),
            None if self._sees_reads and history and not history.st_atime_ns else self._head,
            {path: found for path, found in self._declarations.items() if path not in changed},
            copied,
        )
        return inputs, sorted(added)

    def _find_copied_folders(
        self, listed: frozenset[bytes], added: list[bytes]
    ) -> frozenset[bytes]:
        """Return the listed folders whose code is also among the added files, and those below.

        The root does not count, since a project's own release is often among its dependencies.
        """
        originals = defaultdict(list)
        for path, info in self._before.items():
            folder, name = posixpath.split(path)
            if folder and folder in listed and info.st_size and _CODE.fullmatch(name):
                originals[name, info.st_size].append(path)
        found = {
            posixpath.dirname(original)
            for entry in (added if originals else ())
            for inside, (_, _, size, _) in scan_path(self._tree / os.fsdecode(entry)).items()
            for original in originals.get((posixpath.basename(inside), size), ())
            if _digest(self._tree, entry + b"/" + inside) == self.everything.read.get(original)
        }
        return frozenset(f for f in listed if not found.isdisjoint([f, *_folders_above(f)]))


def _folders_above(path: bytes) -> Iterator[bytes]:
    while path:
        yield (path := posixpath.dirname(path))


def _scan(tree: Path) -> dict[bytes, Fingerprint]:
    """Return the checkout's paths, without the git directories of its submodules."""
    entries = file_fingerprints.scan(tree)
    return {path: entries[path] for path in entries if b"/.git/" not in path + b"/"}


def _digest(tree: Path, name: bytes) -> bytes:
    path = tree / os.fsdecode(name)
    mode = path.lstat().st_mode
    if not stat.S_ISREG(mode):
        return b"link " + bytes(path.readlink()) if stat.S_ISLNK(mode) else b"folder"
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest() + (b"x" if mode & stat.S_IXUSR else b"")


def _declared(tree: Path, name: bytes) -> bytes | None:
    """Return a digest of a pyproject.toml without its checkers' settings, if it can be parsed."""
    path = tree / os.fsdecode(name)
    with suppress(OSError, ValueError, AttributeError, RecursionError):
        if path.resolve() == tree.resolve() / os.fsdecode(name):
            document = tomllib.loads(path.read_text(encoding="utf-8"))
            tools = [item for item in document.pop("tool", {}).items() if item[0] not in _CHECKERS]
            return hashlib.sha256(ascii((document, tools)).encode()).digest()
    return None


def _describe(path: bytes, now: Container[bytes], before: Container[bytes] | None = None) -> str:
    is_new = before is not None and path not in before
    how = "is new" if is_new else "differs from base" if path in now else "is gone"
    return f"{one_line(path.decode(errors='replace'))} {how}"


def _read_head(tree: Path) -> bytes:
    """Return a digest of the commit and the tags of a checkout in which nothing has run."""
    branch = os.fsdecode((tree / ".git/HEAD").read_bytes()).removeprefix("ref: ").strip()
    refs = [(tree / ".git" / name).read_bytes() for name in (branch, "packed-refs")]
    return hashlib.sha256(b"".join(refs)).digest()


def _identity(info: os.stat_result) -> tuple[int, ...]:
    """Return what changes if a file is edited or replaced, or if a folder is replaced."""
    return (info.st_mode, info.st_ino, 0 if stat.S_ISDIR(info.st_mode) else info.st_ctime_ns)


def _lstat(path: Path) -> os.stat_result | None:
    try:
        return path.lstat()
    except OSError:
        return None


def _forget_reads(path: Path) -> os.stat_result:
    os.utime(path, ns=(0, path.lstat().st_mtime_ns), follow_symlinks=False)
    return path.lstat()


def _records_reads(tree: Path) -> bool:
    """Return whether reading a file and listing a folder both update their access times here."""
    folder, file = tree / ".git", tree / ".git/HEAD"
    for path in (folder, file):
        _forget_reads(path)
    list(folder.iterdir())
    file.read_bytes()
    return all(path.stat().st_atime_ns for path in (folder, file))
