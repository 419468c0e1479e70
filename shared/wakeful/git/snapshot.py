"""Reads a worktree's files into the mirror, trusting nothing in the worktree's own git directory.

`git add` and `git status` would enter nested repositories, obey their config and omit their files.
So a temporary index is filled from a commit, and files are staged in it with `update-index`.
"""

import asyncio
import hashlib
import os
import stat
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from wakeful.domain.model import Sha
from wakeful.foundation.errors import WakefulError
from wakeful.foundation.text import listed
from wakeful.git import file_fingerprints, letter_case
from wakeful.git.command import decode_line, split_fields
from wakeful.git.folder_index import open_index
from wakeful.git.mirror import Mirror
from wakeful.git.object_store import TreeEntry
from wakeful.git.snapshot_rules import Correct, keep_configuration, keep_storable
from wakeful.git.submodules import list_submodules, mirror_submodule

MAX_CHANGE_BYTES = 50 * 1024 * 1024

_BUILD_FOLDERS = ("build", "dist", "out", "target", "vendor", "deps", "_build")
_GENERATED_FOLDER_MARKERS = ("CACHEDIR.TAG", "pyvenv.cfg", ".git")


class ChangeTooLargeError(WakefulError):
    """The new and changed files together exceed MAX_CHANGE_BYTES."""


async def list_untracked(mirror: Mirror, commit: Sha | None, folder: Path) -> dict[str, str]:
    """Return the files that the folder has and the commit, if any, lacks, each with a digest.

    A new folder that a tool generated is a single entry, which ends in a slash. All binary files
    get the same digest, because it is tools that change them, as when a test run writes a database.
    """
    async with open_index(mirror, commit, folder) as index:
        generated = [
            path
            for path in await index.list_untracked("--directory", "--no-empty-directory")
            if path.endswith("/")
            if Path(path).name in _BUILD_FOLDERS
            or Path(path).name.startswith(".")
            or any(os.path.lexists(folder / path / marker) for marker in _GENERATED_FOLDER_MARKERS)
        ]
        files = await asyncio.to_thread(_sizes, folder, await index.list_new_files(generated))
    found = dict.fromkeys(generated, "") | await asyncio.to_thread(_digests, folder, files)
    for path, source, pinned in await _submodules(mirror, commit) if commit else ():
        if _has_files(folder, path):
            inside = await list_untracked(
                source or mirror, pinned if source else None, folder / path
            )
            found |= {f"{path}/{name}": digest for name, digest in inside.items()}
    return found


async def undo_edits(mirror: Mirror, commit: Sha, folder: Path) -> None:
    """Restore the commit's files in the folder, and leave all other files alone."""
    async with open_index(mirror, await mirror.filters.clear(commit), folder) as index:
        await index.git("update-index", "-q", "--ignore-submodules", "--refresh")
        edited = await index.git("diff-files", "-z", "--name-only", "--ignore-submodules")
        if edited:
            await index.git("checkout-index", "--force", "-z", "--stdin", stdin=edited)
    for path, source, pinned in await _submodules(mirror, commit):
        if source and _has_files(folder, path):
            await undo_edits(source, pinned, folder / path)


async def snapshot(
    mirror: Mirror,
    start: Sha,
    folder: Path,
    leave_out: Mapping[str, str],
    *,
    base: Sha | None = None,
    correct: Correct = lambda _: None,
) -> Sha:
    """Store the folder's files in the mirror as the user's git would, and return their tree.

    The folder began as a checkout of `start`, which is `base` or a task's work on it. `leave_out`
    is an earlier result of `list_untracked`. Its folders are left out, and so are its files unless
    they have changed since. `correct` is told of every other change that is left out.
    """
    filters = mirror.filters
    tree, touched, in_submodules = await _read_folder(mirror, start, folder, leave_out)
    if in_submodules:
        correct(
            f"Your changes inside a submodule were not saved: {listed(in_submodules)}. A submodule "
            "is another repository, which a task cannot change. Undo them, and do the task outside "
            "it. If that is not possible, ask."
        )
    tree = await keep_configuration(mirror, tree, start, base or start, touched, correct)
    if not await filters.are_used():
        return tree
    # A filter gets a file's exact bytes, and staging may have converted its line endings.
    filtered, entries = await filters.files(tree), await mirror.store.entries(tree)
    sizes = await asyncio.to_thread(_sizes, folder, entries.keys() & touched)
    blobs = await mirror.store.add_files({p: folder / p for p in sizes if p in filtered})
    exact = {path: TreeEntry(entries[path].mode, blob) for path, blob in blobs.items()}
    before = await filters.files(await filters.clear(start))
    edited = [path for path in exact if before.get(path) != (filtered[path].filter, exact[path])]
    # A filtered file adds nothing if it was only moved, unless that took it out of its filter.
    known = {file.entry.id for file in before.values()}
    added = [path for path in edited if exact[path].id not in known]
    added += [path for path in sizes if path not in filtered and entries[path].id in known]
    _check_size({path: sizes[path] for path in added})
    tree = await keep_storable(mirror, await mirror.store.edit_tree(tree, exact), start, correct)
    tree = await filters.smudge_restored(tree, edited, start)
    stored = await filters.store(tree, base or start, start, fallback=start)
    if stored.rejected:
        correct(
            f"What you wrote to {listed(stored.rejected)} was not saved. If the fault is in the "
            f"file, correct it. If not, ask. {next(iter(stored.rejected.values()))}"
        )
    return stored.tree


async def _read_folder(
    mirror: Mirror, start: Sha, folder: Path, leave_out: Mapping[str, str]
) -> tuple[Sha, set[str], list[str]]:
    """Return the folder's clear tree, the paths that may have changed, and edits in submodules."""
    clear = await mirror.filters.clear(start)
    before = await _possibly_changed(mirror, clear, folder)
    submodules = await _submodules(mirror, start)
    links = {path for path, _, _ in submodules}
    # A file in the place of a submodule, or of a folder above one, would replace it.
    reserved = links | {str(parent) for path in links for parent in Path(path).parents}
    async with open_index(mirror, clear, folder) as index:
        kept = await asyncio.to_thread(_sizes, folder, before)
        if respelled := await asyncio.to_thread(letter_case.find_respelled, folder, kept):
            # The disk ignores case. Git lists a file's new spelling only once its old one is gone.
            committed = await mirror.store.entries(clear)
            renamed, shadowed = letter_case.explain_respelled(respelled, committed)
            before = {path: size for path, size in before.items() if path not in shadowed}
            kept = {p: size for p, size in kept.items() if p in before and p not in renamed}
        await index.update("--force-remove", paths=before.keys() - kept.keys())
        new_files = await index.list_new_files([path for path in leave_out if path.endswith("/")])
        added = await asyncio.to_thread(_sizes, folder, set(new_files) - reserved)
        digests = await asyncio.to_thread(_digests, folder, added.keys() & leave_out.keys())
        unchanged = {path for path, digest in digests.items() if leave_out[path] == digest}
        present = kept | {path: size for path, size in added.items() if path not in unchanged}
        _check_size(_new_content(before, present))
        await index.update("--add", "--replace", paths=present)
        if same_size := {path for path in kept if kept[path] == before[path]}:
            await index.restore_unedited(clear, same_size)
        tree = decode_line(await index.git("write-tree"))
    edits = []
    for path, source, pinned in submodules:
        prefix = f"{path}/"
        inside = {p[len(prefix) :]: leave_out[p] for p in leave_out if p.startswith(prefix)}
        if not _is_real_folder(folder, path):
            edits.append(path)
        elif source and _has_files(folder, path):
            found, _, nested = await _read_folder(source, pinned, folder / path, inside)
            compare = ("diff-tree", "-r", "-z", "--name-only", await source.filters.clear(pinned))
            changed = split_fields(await source.git(*compare, found))
            edits += [prefix + name for name in (*changed, *nested)]
        elif _has_files(folder, path):
            # The submodule was left empty, and setup may have filled it.
            held = await list_untracked(mirror, None, folder / path)
            edits += [prefix + name for name in held if held[name] != inside.get(name)]
    return tree, {*before, *present}, edits


async def _submodules(mirror: Mirror, commit: Sha) -> list[tuple[str, Mirror | None, Sha]]:
    """Return the path, mirror and commit of each submodule. An empty one has no mirror."""
    return [
        (submodule.path, await mirror_submodule(mirror, submodule), submodule.commit)
        for submodule in await list_submodules(mirror, commit)
    ]


def _has_files(root: Path, path: str) -> bool:
    return _is_real_folder(root, path) and any((root / path).iterdir())


def _is_real_folder(root: Path, path: str) -> bool:
    """Return whether the path is a folder, with no link on the way to it."""
    return (root / path).is_dir() and os.path.realpath(root / path) == str(root.resolve() / path)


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


def _new_content(before: Mapping[str, int], after: Mapping[str, int]) -> dict[str, int]:
    """Return the sizes of the files that, to judge by their size, were neither kept nor moved."""
    removed = Counter(size for path, size in before.items() if path not in after)
    changed = {}
    for path, size in after.items():
        if path not in before and removed[size]:
            removed[size] -= 1
        elif before.get(path) != size:
            changed[path] = size
    return changed


def _check_size(changed: dict[str, int]) -> None:
    if (total := sum(changed.values())) > MAX_CHANGE_BYTES:
        largest = sorted(changed, key=changed.__getitem__, reverse=True)[:3]
        raise ChangeTooLargeError(
            f"The change is {total / 2**20:.0f} MB, and the limit is {MAX_CHANGE_BYTES >> 20} MB."
            f" Its largest files: {', '.join(largest)}."
        )
