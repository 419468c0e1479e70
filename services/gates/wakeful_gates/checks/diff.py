"""What differs between two commits, read from the mirror, where no attribute can hide a line."""

import asyncio
import io
from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

from wakeful.domain.model import Sha
from wakeful.git.command import fields
from wakeful.git.mirror import Mirror

_REGULAR_FILE_MODE = "100"


class ChangedFile(Struct, frozen=True):
    """A rename is two files: one removed, one added."""

    path: str
    old: str | None
    """None where the file does not exist. A link or a submodule has no text."""
    new: str | None
    added: list[tuple[int, str]]
    """The lines that the old text lacks, with their numbers."""


class Diff(Struct, frozen=True):
    base: Sha
    commit: Sha
    files: list[ChangedFile]


async def read_diff(mirror: Mirror, base: Sha, commit: Sha) -> Diff:
    listing = fields(await mirror.git("diff-tree", "-r", "-z", "--no-renames", base, commit))
    sides = {}
    for metadata, path in zip(listing[::2], listing[1::2], strict=True):
        old_mode, new_mode, old, new, _ = metadata[1:].split()
        sides[path] = ((old_mode, old), (new_mode, new))
    wanted = {
        blob
        for pair in sides.values()
        for mode, blob in pair
        if mode.startswith(_REGULAR_FILE_MODE)
    }
    texts = await _read_blobs(mirror, wanted)

    def compare_files() -> list[ChangedFile]:
        files = []
        for path, pair in sides.items():
            old, new = (texts.get(blob, "") if int(mode) else None for mode, blob in pair)
            files.append(ChangedFile(path, old, new, find_extra_lines(new or "", old or "")))
        return files

    return Diff(base, commit, await asyncio.to_thread(compare_files))


async def list_regular_files(mirror: Mirror, commit: Sha, *paths: str) -> dict[str, Sha]:
    """The blob of each path that is neither a link nor a submodule, or of each `among` these."""
    listing = await mirror.git("ls-tree", "-r", "-z", commit, "--", *paths)
    entries = (entry.split("\t", 1) for entry in fields(listing))
    return {
        path: metadata.split()[2]
        for metadata, path in entries
        if metadata.startswith(_REGULAR_FILE_MODE)
    }


async def read_files(mirror: Mirror, blobs: dict[str, Sha]) -> dict[str, str]:
    texts = await _read_blobs(mirror, set(blobs.values()))
    return {path: texts[blob] for path, blob in blobs.items()}


def split_lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").split("\n")


def find_extra_lines(text: str, other: str) -> list[tuple[int, str]]:
    """The lines of `text` that `other` lacks. One that only moved or was indented is not listed."""
    unmatched = Counter(line.strip() for line in split_lines(other))
    extra = []
    for number, line in enumerate(split_lines(text), 1):
        if unmatched[stripped := line.strip()]:
            unmatched[stripped] -= 1
        elif stripped:
            extra.append((number, line))
    return extra


async def _read_blobs(mirror: Mirror, blobs: Iterable[Sha]) -> dict[Sha, str]:
    if not (request := "".join(f"{blob}\n" for blob in blobs)):
        return {}
    stream = io.BytesIO(await mirror.git("cat-file", "--batch", stdin=request.encode()))
    texts = {}
    while header := stream.readline().split():
        data = stream.read(int(header[2]) + 1)[:-1]
        texts[header[0].decode()] = data.decode("utf-8-sig", "replace")
    return texts
