"""Reads a worktree's files into the mirror, trusting nothing in the worktree's own git directory.

`git add` and `git status` would enter nested repositories, obey their config and omit their files.
So a temporary index is filled from a commit, and files are staged in it with `update-index`.
"""

import asyncio
import hashlib
import os
import stat
import tempfile
from collections.abc import AsyncIterator, Collection, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from functools import cache
from pathlib import Path

from wakeful.domain.model import Sha
from wakeful.foundation.errors import WakefulError
from wakeful.git import file_fingerprints
from wakeful.git.command import decode_line, split_fields
from wakeful.git.mirror import Mirror

MAX_CHANGE_BYTES = 50 * 1024 * 1024

_ALWAYS_IGNORED = (
    *("__pycache__/", "*.py[co]", "*.egg-info/", ".venv/", ".tox/", ".nox/", ".hypothesis/"),
    *(".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".coverage", ".coverage.*", "htmlcov/"),
    *("node_modules/", ".nyc_output/", ".DS_Store"),
    *(".aider.chat.*", ".aider.input.*", ".aider.tags.*"),
)
"""Files that tools generate. They are ignored even if no .gitignore lists them."""

_BUILD_FOLDERS = ("build", "dist", "out", "target", "vendor", "deps", "_build")
_GENERATED_FOLDER_MARKERS = ("CACHEDIR.TAG", "pyvenv.cfg", ".git")


class ChangeTooLargeError(WakefulError):
    """The new and changed files together exceed MAX_CHANGE_BYTES."""


async def list_untracked(mirror: Mirror, commit: Sha, folder: Path) -> dict[str, str]:
    """Return the files that the folder has and the commit lacks, each with a digest.

    A new folder that a tool generated is a single entry, which ends in a slash. All binary files
    get the same digest, because it is tools that change them, as when a test run writes a database.
    """
    async with _open_index(mirror, commit, folder) as index:
        generated = [
            path
            for path in await index.list_untracked("--directory", "--no-empty-directory")
            if path.endswith("/")
            if Path(path).name in _BUILD_FOLDERS
            or Path(path).name.startswith(".")
            or any(os.path.lexists(folder / path / marker) for marker in _GENERATED_FOLDER_MARKERS)
        ]
        files = await asyncio.to_thread(_sizes, folder, await index.list_new_files(generated))
    return dict.fromkeys(generated, "") | await asyncio.to_thread(_digests, folder, files)


async def remove_paths(mirror: Mirror, tree: Sha, paths: Iterable[str]) -> Sha:
    """Return a tree that is `tree` without the given paths."""
    with tempfile.TemporaryDirectory() as empty:
        index = _Index(mirror, Path(empty), Path(empty, "index"))
        await index.git("read-tree", tree)
        await index.update("--force-remove", paths=paths)
        return decode_line(await index.git("write-tree"))


async def undo_edits(mirror: Mirror, commit: Sha, folder: Path) -> None:
    """Restore the commit's files in the folder, and leave all other files alone."""
    async with _open_index(mirror, commit, folder) as index:
        await index.git("update-index", "-q", "--ignore-submodules", "--refresh")
        edited = await index.git("diff-files", "-z", "--name-only", "--ignore-submodules")
        if edited:
            await index.git("checkout-index", "--force", "-z", "--stdin", stdin=edited)


async def snapshot(mirror: Mirror, start: Sha, folder: Path, leave_out: Mapping[str, str]) -> Sha:
    """Store the folder's current files in the mirror, and return their tree.

    The folder began as a checkout of `start`. `leave_out` is an earlier result of `list_untracked`.
    Its folders are left out, and so are its files unless they have changed since.
    """
    before = await _possibly_changed(mirror, start, folder)
    async with _open_index(mirror, start, folder) as index:
        kept = await asyncio.to_thread(_sizes, folder, before)
        await index.update("--force-remove", paths=before.keys() - kept.keys())
        new_files = await index.list_new_files([path for path in leave_out if path.endswith("/")])
        added = await asyncio.to_thread(_sizes, folder, new_files)
        digests = await asyncio.to_thread(_digests, folder, added.keys() & leave_out.keys())
        unchanged = {path for path, digest in digests.items() if leave_out[path] == digest}
        present = kept | {path: size for path, size in added.items() if path not in unchanged}
        _check_size({path: size for path, size in present.items() if before.get(path) != size})
        await index.update("--add", "--replace", paths=present)
        if same_size := {path for path in kept if kept[path] == before[path]}:
            await index.restore_unedited(start, same_size)
        return decode_line(await index.git("write-tree"))


async def _possibly_changed(mirror: Mirror, start: Sha, folder: Path) -> dict[str, int]:
    """Return the files of `start` that may have changed in the folder, with their old sizes.

    Without fingerprints to go by, that is all of them.
    """

    def compare_fingerprints() -> dict[str, int] | None:
        recorded = file_fingerprints.read(folder)
        if not recorded or recorded.commit != start:
            return None
        return recorded.changed_files(file_fingerprints.scan(folder, recorded.entries))

    if (changed := await asyncio.to_thread(compare_fingerprints)) is not None:
        return changed
    listing = [
        entry.split("\t", 1) for entry in split_fields(await mirror.git("ls-tree", "-rlz", start))
    ]
    # Only blobs are listed, so a submodule stays as it is.
    return {path: int(header.split()[3]) for header, path in listing if " blob " in header}


class _Index:
    """A temporary git index over a folder, which stores its objects in the mirror."""

    def __init__(self, mirror: Mirror, folder: Path, file: Path) -> None:
        self._mirror = mirror
        self._folder = folder
        self._variables = {"GIT_WORK_TREE": str(folder), "GIT_INDEX_FILE": str(file)}

    async def git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        return await self._mirror.git(*arguments, stdin=stdin, variables=self._variables)

    async def update(self, *options: str, paths: Iterable[str]) -> None:
        if listed := b"".join(os.fsencode(path) + b"\0" for path in paths):
            await self.git("update-index", "-z", *options, "--stdin", stdin=listed)

    async def list_untracked(self, *options: str) -> list[str]:
        ignored = ["--exclude-standard", *(f"--exclude={pattern}" for pattern in _ALWAYS_IGNORED)]
        return split_fields(await self.git("ls-files", "-z", "--others", *ignored, *options))

    async def restore_unedited(self, start: Sha, same_size: Collection[str]) -> None:
        """Unstage the files that staging changed although nobody edited them.

        Staging applies .gitattributes, which can alter a file that was committed before those
        rules.
        """
        listing = split_fields(
            await self.git("diff-index", "--cached", "-z", "--diff-filter=M", start)
        )
        entries = b""
        for header, path in zip(listing[::2], listing[1::2], strict=True):
            _, mode, blob, *_ = header.split()
            if path in same_size and mode.startswith("100"):
                content = await asyncio.to_thread((self._folder / path).read_bytes)
                if content == await self.git("cat-file", "blob", blob):
                    entries += os.fsencode(f"{mode} {blob}\t{path}\0")
        if entries:
            await self.git("update-index", "-z", "--index-info", stdin=entries)

    async def list_new_files(self, left_out_folders: Sequence[str]) -> list[str]:
        """Return the untracked files, including those in nested repositories.

        Git lists a nested repository as one folder until the index has an entry inside it. So each
        gets a placeholder entry, which is removed at the end.
        """
        folders = tuple(left_out_folders)
        placeholders: list[str] = []
        while True:
            paths = [path for path in await self.list_untracked() if not path.startswith(folders)]
            nested = [f"{path}.wakeful-placeholder" for path in paths if path.endswith("/")]
            if set(nested) <= set(placeholders):
                await self.update("--force-remove", paths=placeholders)
                return paths
            empty = decode_line(await self.git("hash-object", "--stdin"))
            entries = b"".join(os.fsencode(f"100644 {empty}\t{path}\0") for path in nested)
            await self.git("update-index", "-z", "--index-info", stdin=entries)
            placeholders += nested


@asynccontextmanager
async def _open_index(mirror: Mirror, commit: Sha, folder: Path) -> AsyncIterator[_Index]:
    with tempfile.TemporaryDirectory(prefix="index-", dir=folder.parent) as scratch:
        index = _Index(mirror, folder, Path(scratch, "index"))
        await index.git("read-tree", commit)
        yield index


def _sizes(folder: Path, paths: Iterable[str]) -> dict[str, int]:
    """Return the size of each path that is still a file or a link, and is not under a link."""

    @cache
    def is_folder(path: Path) -> bool:
        return path == folder or (is_folder(path.parent) and stat.S_ISDIR(path.lstat().st_mode))

    sizes = {}
    for path in paths:
        with suppress(FileNotFoundError):
            if is_folder((folder / path).parent):
                info = (folder / path).lstat()
                if stat.S_ISREG(info.st_mode) or stat.S_ISLNK(info.st_mode):
                    sizes[path] = info.st_size
    return sizes


def _digests(folder: Path, paths: Iterable[str]) -> dict[str, str]:
    def digest(path: Path) -> str:
        if path.is_symlink():
            return hashlib.sha256(os.fsencode(path.readlink())).hexdigest()
        with path.open("rb") as file:
            if b"\0" in file.read(8000):
                return "binary"
            file.seek(0)
            return hashlib.file_digest(file, "sha256").hexdigest()

    return {path: digest(folder / path) for path in paths}


def _check_size(changed: dict[str, int]) -> None:
    if (total := sum(changed.values())) > MAX_CHANGE_BYTES:
        largest = sorted(changed, key=changed.__getitem__, reverse=True)[:3]
        raise ChangeTooLargeError(
            f"The change is {total / 2**20:.0f} MB, and the limit is {MAX_CHANGE_BYTES >> 20} MB."
            f" Its largest files: {', '.join(largest)}."
        )
