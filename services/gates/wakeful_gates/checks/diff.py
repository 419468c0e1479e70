"""Reads files, and the difference between two commits, from the mirror.

Blobs are read directly, so that a change cannot hide a line by means of `.gitattributes`. A file
that a filter encrypts or keeps in Git LFS is read in its clear form.
"""

import asyncio
from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

from wakeful.domain.model import Sha, Snapshot
from wakeful.git.command import split_fields
from wakeful.git.mirror import Mirror
from wakeful.git.snapshot import MAX_CHANGE_BYTES

_FILE_MODE = "100"
"""How git's mode for a regular file begins."""
_MAX_FILTERED_BYTES = MAX_CHANGE_BYTES
"""A larger file reads as empty. No task can write one, but Git LFS may hold one that it deletes."""


class ChangedFile(Struct, frozen=True):
    """One file before and after a change. A rename appears as one removed and one added file."""

    path: str
    old: str | None
    """The text before the change: None if there was no file, and empty for a link or submodule."""
    new: str | None
    """The text after the change, in the same form."""
    added: list[tuple[int, str]]
    """The lines that the old text lacks, each after its line number."""


class Diff(Struct, frozen=True):
    """The files that differ between `base`, the target's tip, and the `commit` being checked."""

    base: Sha
    commit: Sha
    files: list[ChangedFile]


async def read_diff(mirror: Mirror, base: Sha, commit: Sha) -> Diff:
    clear = [await mirror.filters.clear(side) for side in (base, commit)]
    listing = split_fields(await mirror.git("diff-tree", "-r", "-z", "--no-renames", *clear))
    sides = {}
    for metadata, path in zip(listing[::2], listing[1::2], strict=True):
        old_mode, new_mode, old, new, _ = metadata[1:].split()
        sides[path] = ((old_mode, old), (new_mode, new))
    blobs = {blob for pair in sides.values() for mode, blob in pair if mode.startswith(_FILE_MODE)}
    if clear != [base, commit]:
        sizes = await mirror.store.sizes(blobs)
        blobs = {blob for blob in blobs if sizes[blob] <= _MAX_FILTERED_BYTES}
    texts = await _read_blobs(mirror, blobs)

    def compare(path: str) -> ChangedFile:
        # A file that does not exist has the mode 000000.
        old, new = (texts.get(blob, "") if int(mode) else None for mode, blob in sides[path])
        return ChangedFile(path, old, new, find_extra_lines(new or "", old or ""))

    return Diff(base, commit, await asyncio.to_thread(lambda: [compare(path) for path in sides]))


async def list_changed_paths(mirror: Mirror, change: Snapshot) -> set[str]:
    """Return the paths that a change touches. A rename gives both of its paths."""
    options = ("-r", "-z", "--name-only", "--no-renames")
    return set(split_fields(await mirror.git("diff-tree", *options, change.base, change.commit)))


async def list_regular_files(mirror: Mirror, commit: Sha, *paths: str) -> dict[str, Sha]:
    """Return the blob id of every file, or only of `paths`, leaving out links and submodules."""
    listing = await mirror.git(
        "ls-tree", "-r", "-z", await mirror.filters.clear(commit), "--", *paths
    )
    entries = (entry.split("\t", 1) for entry in split_fields(listing))
    return {path: header.split()[2] for header, path in entries if header.startswith(_FILE_MODE)}


async def read_files(mirror: Mirror, blobs: dict[str, Sha]) -> dict[str, str]:
    """Return the text of each path, given its blob id."""
    texts = await _read_blobs(mirror, set(blobs.values()))
    return {path: texts[blob] for path, blob in blobs.items()}


def split_lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").split("\n")


def find_extra_lines(text: str, other: str) -> list[tuple[int, str]]:
    """Return the lines of `text` that `other` lacks, each after its line number.

    Blank lines, and lines that were only moved or indented, are left out.
    """
    unmatched = Counter(line.strip() for line in split_lines(other))
    extra = []
    for number, line in enumerate(split_lines(text), 1):
        if unmatched[stripped := line.strip()]:
            unmatched[stripped] -= 1
        elif stripped:
            extra.append((number, line))
    return extra


async def _read_blobs(mirror: Mirror, blobs: Iterable[Sha]) -> dict[Sha, str]:
    contents = await mirror.store.read_blobs(blobs)
    return {blob: data.decode("utf-8-sig", "replace") for blob, data in contents.items()}
