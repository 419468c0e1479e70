"""Finds the text that a filter such as git-crypt keeps out of the repository, and copies of it."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Mapping
from itertools import islice
from pathlib import PurePosixPath
from typing import NamedTuple

from wakeful.domain.model import Sha
from wakeful.foundation.lru_cache import LruCache
from wakeful.foundation.secret_values import find_random_words, find_secret_values
from wakeful.foundation.secrets import known_secrets
from wakeful.git.object_store import ObjectStore

_SHORTEST_LINE = 12
_MAX_FILE_BYTES = 1024 * 1024
_MOST_HIDDEN_LINES = 2000
"""Each hidden line slows every log, so only this many are taken from one commit."""

_hidden_blobs: LruCache[Sha, None] = LruCache(16384)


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


async def hide_concealed(
    store: ObjectStore,
    blobs: Mapping[str, tuple[Sha, Sha]],
    base_tip: Callable[[], Awaitable[Sha | None]],
) -> None:
    """Add what each path's stored blob conceals of its clear one to the known secrets.

    Lines are hidden too, because a finding or a summary may reach a pull request. So that failures
    stay readable, a line is left alone if it has no letter or digit, or if base shows it anyway.
    """
    new = {path: pair for path, pair in blobs.items() if pair[0] not in _hidden_blobs}
    values, lines = dict[str, str](), dict[str, str]()
    for path, concealed in (await find_concealed(store, new)).items():
        values |= concealed.values
        lines |= {line: path for line in concealed.lines if any(map(str.isalnum, line))}
    if lines and (base := await base_tip()):
        public = await _find_public_lines(store, base, lines)
        lines = {line: path for line, path in lines.items() if line not in public}
    lines = dict(islice(lines.items(), _MOST_HIDDEN_LINES))
    tokens = {word: path for line, path in lines.items() for word in find_random_words(line)}
    known_secrets.add(tokens | values)
    known_secrets.add(lines, in_pieces=False)
    for clear, _ in new.values():
        _hidden_blobs.put(clear, None)


async def _find_public_lines(store: ObjectStore, base: Sha, lines: Mapping[str, str]) -> set[str]:
    """Return the lines that base stores readably, in a file of the same kind as their paths."""
    kinds = {PurePosixPath(path).suffix for path in set(lines.values())}
    entries = (await store.entries(base)).items()
    alike = (e.id for p, e in entries if e.mode != "160000" and PurePosixPath(p).suffix in kinds)
    sizes = await store.sizes(alike)
    texts = await store.read_blobs(blob for blob in sizes if sizes[blob] <= _MAX_FILE_BYTES)
    return await asyncio.to_thread(
        lambda: {line for text in texts.values() for line in _long_lines(text) if line in lines}
    )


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
    public = await store.find_texts(commit, set[str]().union(*found.values()))
    private = [set(file.lines) - public for file in concealed]
    return [
        path
        for path, held in found.items()
        if (held - public) & values or any(2 * len(held & own) > len(own) for own in private)
    ]


def _long_lines(content: bytes) -> list[str]:
    lines = (line.strip() for line in content.splitlines() if b"\0" not in line)
    return [line.decode(errors="replace") for line in lines if len(line) >= _SHORTEST_LINE]
