"""What differs between two commits, read from the mirror, where no attribute can hide a line."""

import asyncio
import io
from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

from wakeful.domain.model import Sha
from wakeful.git.command import fields
from wakeful.git.mirror import Mirror

_REGULAR = "100"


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
    for facts, path in zip(listing[::2], listing[1::2], strict=True):
        old_mode, new_mode, old, new, _ = facts[1:].split()
        sides[path] = ((old_mode, old), (new_mode, new))
    wanted = {blob for pair in sides.values() for mode, blob in pair if mode.startswith(_REGULAR)}
    texts = await _texts(mirror, wanted)

    def files() -> list[ChangedFile]:
        found = []
        for path, pair in sides.items():
            old, new = (texts.get(blob, "") if int(mode) else None for mode, blob in pair)
            found.append(ChangedFile(path, old, new, lines_beyond(new or "", old or "")))
        return found

    return Diff(base, commit, await asyncio.to_thread(files))


async def regular_files(mirror: Mirror, commit: Sha, *among: str) -> dict[str, Sha]:
    """The blob of each path that is neither a link nor a submodule, or of each `among` these."""
    listing = await mirror.git("ls-tree", "-r", "-z", commit, "--", *among)
    entries = (entry.split("\t", 1) for entry in fields(listing))
    return {path: facts.split()[2] for facts, path in entries if facts.startswith(_REGULAR)}


async def read_files(mirror: Mirror, blobs: dict[str, Sha]) -> dict[str, str]:
    texts = await _texts(mirror, set(blobs.values()))
    return {path: texts[blob] for path, blob in blobs.items()}


def lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").split("\n")


def lines_beyond(text: str, other: str) -> list[tuple[int, str]]:
    """The lines of `text` that `other` lacks. One that only moved or was indented is not listed."""
    known = Counter(line.strip() for line in lines(other))
    found = []
    for number, line in enumerate(lines(text), 1):
        if known[bare := line.strip()]:
            known[bare] -= 1
        elif bare:
            found.append((number, line))
    return found


async def _texts(mirror: Mirror, blobs: Iterable[Sha]) -> dict[Sha, str]:
    if not (asked := "".join(f"{blob}\n" for blob in blobs)):
        return {}
    stream = io.BytesIO(await mirror.git("cat-file", "--batch", stdin=asked.encode()))
    texts = {}
    while header := stream.readline().split():
        data = stream.read(int(header[2]) + 1)[:-1]
        texts[header[0].decode()] = data.decode("utf-8-sig", "replace")
    return texts
