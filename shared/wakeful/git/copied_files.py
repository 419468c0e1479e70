"""Copies git-ignored files, such as .env, from the user's checkout into Wakeful's.

Each job reads them afresh, and never from a checkout in which a task has run.
"""

import asyncio
import hashlib
import os
import re
from collections.abc import Collection, Iterable
from itertools import islice
from pathlib import Path, PurePosixPath

import msgspec
from msgspec import Struct

from wakeful.domain.model import Sha
from wakeful.foundation.errors import InvalidError
from wakeful.foundation.lru_cache import LruCache
from wakeful.foundation.secret_values import find_secret_values
from wakeful.foundation.secrets import known_secrets
from wakeful.foundation.text import listed, quote
from wakeful.git.command import split_fields
from wakeful.git.copy_list import INCLUDE_FILE, find_matches, list_ignored, read_patterns
from wakeful.git.mirror import Mirror
from wakeful.settings import Settings

MAX_FILES = 500
MAX_BYTES = 20 * 1024 * 1024
_NARROW_IT = (
    f"Narrow the patterns in {INCLUDE_FILE} or the copy setting, in which !PATTERN leaves files "
    "out. Dependencies belong in setup, and large data in mount."
)
_DATABASE = re.compile(
    rb"^[^#\n]*\b((postgres|mysql|mariadb|mongodb)[\w+]*://|(POSTGRES|MYSQL|DB)_(HOST|SERVER) *=)",
    re.MULTILINE,
)

_secrets: LruCache[tuple[str, Sha], dict[str, str]] = LruCache()


class CopiedFile(Struct, frozen=True):
    path: str
    content: bytes
    executable: bool


class CopiedFiles(Struct, frozen=True):
    """The files to copy, as they were when the job began."""

    files: tuple[CopiedFile, ...] = ()
    digest: str = ""
    """Changes whenever a file does, and so belongs in the key of any cached result."""
    secrets: dict[str, str] = {}
    """The name of each secret in the files, by its value."""
    warnings: tuple[str, ...] = ()

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(file.path for file in self.files)

    def write_into(self, tree: Path) -> None:
        """Add the files to a new checkout. Nothing is overwritten, and no link is followed."""
        for file in self.files:
            if (path := _locate(tree, file.path)) and not os.path.lexists(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch(0o700 if file.executable else 0o600, exist_ok=False)
                path.write_bytes(file.content)

    def are_intact_in(self, tree: Path) -> bool:
        """Return whether a used checkout still has these very files."""
        return all(
            (path := _locate(tree, file.path))
            and not path.is_symlink()
            and os.access(path, os.R_OK)
            and path.is_file()
            and path.stat().st_size == len(file.content)
            and path.read_bytes() == file.content
            for file in self.files
        )


NO_COPIED_FILES = CopiedFiles()


async def load_copied_files(mirror: Mirror, settings: Settings, base: Sha) -> CopiedFiles:
    """Read the files from the user's checkout, and hide their secrets in all that is stored next.

    Raise InvalidError if they cannot be read, or exceed a limit.
    """
    checkout = mirror.user_repository
    if checkout is None or not (checkout / ".git").exists():
        return await _without_checkout(mirror, settings, base)
    try:
        if not (patterns := read_patterns(checkout, settings.copy)):
            return NO_COPIED_FILES
        matches = find_matches(checkout, await list_ignored(checkout), patterns)
        files, left_out = await asyncio.to_thread(_read_files, checkout.resolve(), matches)
    except OSError as error:
        problem = f"{error.filename} is to be copied, but cannot be read: {error.strerror}."
        raise InvalidError(f"{problem} {_NARROW_IT}") from None
    warnings = []
    if left_out:
        reason = "Only files, and links to files inside your checkout, are copied."
        warnings.append(f"{reason} These are left out: {listed(list(map(quote, left_out)))}")
    if settings.copy and not files and not left_out:
        warnings.append(f"The copy setting matches no file that git ignores in {checkout}.")
    if live := [f.path for f in files if "test" not in f.path and _DATABASE.search(f.content)]:
        warnings.append(
            f"A database server is named in {listed(list(map(quote, live)))}. Coders and tests can "
            "empty that database or migrate it, and nothing migrates it for a task's new schema. "
            "Have the test command make a database of its own."
        )
    described = [(os.fsencode(file.path), file.content, file.executable) for file in files]
    digest = hashlib.sha256(msgspec.msgpack.encode(described)).hexdigest() if files else ""
    secrets = await _secrets.get((digest, base), lambda: _find_secrets(mirror, base, files))
    known_secrets.add(secrets)
    return CopiedFiles(tuple(files), digest, secrets, tuple(warnings))


async def drop_copied_files(mirror: Mirror, tree: Sha, base: Sha, paths: Collection[str]) -> Sha:
    """Return `tree` without the copied files that it adds to `base`, whatever git ignores there."""
    if not paths:
        return tree
    options = ("-r", "-z", "--name-only", "--diff-filter=A")
    added = set(split_fields(await mirror.git("diff-tree", *options, base, tree))) & set(paths)
    return await mirror.store.edit_tree(tree, dict.fromkeys(added)) if added else tree


async def _without_checkout(mirror: Mirror, settings: Settings, base: Sha) -> CopiedFiles:
    problem = "the machine that runs Wakeful's services does not have your checkout"
    advice = "Run Wakeful from your clone, or give the tests what they need with env or mount."
    if settings.copy:
        raise InvalidError(f"The copy setting names files, but {problem}. Unset it. {advice}")
    if await mirror.git("ls-tree", base, "--", INCLUDE_FILE):
        return CopiedFiles(warnings=(f"{INCLUDE_FILE} is not used, because {problem}. {advice}",))
    return NO_COPIED_FILES


def _read_files(checkout: Path, matches: Iterable[str]) -> tuple[list[CopiedFile], list[str]]:
    """Return the files, and the paths that are no file or lead out of the checkout."""
    paths = list(islice(matches, MAX_FILES + 1))
    if len(paths) > MAX_FILES:
        examples = f"such as {quote(paths[MAX_FILES // 2])}"
        raise InvalidError(f"Over {MAX_FILES} files are to be copied, {examples}. {_NARROW_IT}")
    sources = {}
    for path in paths:
        real = Path(os.path.realpath(checkout / path))
        inside = real.is_relative_to(checkout) and ".git" not in real.relative_to(checkout).parts
        if inside and real.is_file():
            sources[path] = real
    sizes = {path: real.stat().st_size for path, real in sources.items()}
    if sum(sizes.values()) > MAX_BYTES:
        largest = f"The largest is {quote(max(sizes, key=sizes.__getitem__))}."
        raise InvalidError(f"Over {MAX_BYTES >> 20} MB are to be copied. {largest} {_NARROW_IT}")
    files = [
        CopiedFile(path, real.read_bytes(), os.access(real, os.X_OK))
        for path, real in sources.items()
    ]
    return files, [path for path in paths if path not in sources]


async def _find_secrets(mirror: Mirror, base: Sha, files: list[CopiedFile]) -> dict[str, str]:
    """Return the files' secrets. A value that base contains, such as a default, is not one."""
    found: dict[str, str] = {}
    for file in files:
        found = await asyncio.to_thread(find_secret_values, file.path, file.content) | found
    committed = await mirror.store.find_texts(base, found)
    return {value: name for value, name in found.items() if value not in committed}


def _locate(tree: Path, name: str) -> Path | None:
    """Return a file's place in a checkout, or None if a link or a file stands in for a folder."""
    for folder in reversed(PurePosixPath(name).parents[:-1]):
        path = tree / folder
        if path.is_symlink() or (path.exists() and not path.is_dir()):
            return None
    return tree / name
