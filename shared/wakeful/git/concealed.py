"""Finds the text that a filter such as git-crypt keeps out of the repository, and copies of it."""

import asyncio
from collections.abc import Collection, Mapping
from typing import NamedTuple

from wakeful.domain.model import Sha
from wakeful.git.object_store import ObjectStore
from wakeful.git.secret_values import find_secret_values

_SHORTEST_LINE = 12
_MAX_FILE_BYTES = 1024 * 1024


class Concealed(NamedTuple):
    """What one file's clear form has and its stored form lacks."""

    values: dict[str, str]
    """Each secret, with its name."""
    lines: list[str]
    """The longer lines, if none of them is in the stored form."""


async def find_concealed(
    store: ObjectStore, blobs: Mapping[str, tuple[Sha, Sha]]
) -> dict[str, Concealed]:
    """Compare the clear and the stored blob of each path. The smallest files come first."""
    sizes = await store.sizes(clear for clear, _ in blobs.values())
    paths = [path for path in blobs if sizes[blobs[path][0]] <= _MAX_FILE_BYTES]
    paths.sort(key=lambda path: sizes[blobs[path][0]])
    contents = await store.read_blobs(blob for path in paths for blob in blobs[path])

    def compare(path: str) -> Concealed:
        clear, stored = (contents[blob] for blob in blobs[path])
        found = find_secret_values(path, clear).items()
        values = {value: name for value, name in found if value.encode() not in stored}
        lines = _long_lines(clear)
        return Concealed(values, lines if set(lines).isdisjoint(_long_lines(stored)) else [])

    return await asyncio.to_thread(lambda: {path: compare(path) for path in paths})


async def find_copies(
    store: ObjectStore, concealed: Collection[Concealed], blobs: Mapping[str, Sha], commit: Sha
) -> list[str]:
    """Return the paths whose blobs hold a concealed secret, or most of a concealed file's lines.

    Text that anyone can read in the stored `commit` does not count.
    """
    values = {value for file in concealed for value in file.values}
    lines = {line for file in concealed for line in file.lines}
    if not values and not lines:
        return []
    contents = await store.read_blobs(blobs.values())

    def search(content: bytes) -> set[str]:
        return {v for v in values if v.encode() in content} | lines & {*_long_lines(content)}

    found = await asyncio.to_thread(lambda: {path: search(contents[blobs[path]]) for path in blobs})
    if not (texts := set[str]().union(*found.values())):
        return []
    grep = ("grep", "-I", "-h", "--fixed-strings", "-f", "-", commit)
    printed = await store.git(*grep, stdin="\n".join(texts).encode(), accept=(0, 1))
    public = {text for text in texts if text.encode() in printed}
    private = [set(file.lines) - public for file in concealed]
    return [
        path
        for path, held in found.items()
        if (held - public) & values or any(2 * len(held & own) > len(own) for own in private)
    ]


def _long_lines(content: bytes) -> list[str]:
    lines = (line.strip() for line in content.splitlines() if b"\0" not in line)
    return [line.decode(errors="replace") for line in lines if len(line) >= _SHORTEST_LINE]
