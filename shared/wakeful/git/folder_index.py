"""A temporary git index over a worktree, which uses nothing in the worktree's own git directory."""

import asyncio
import os
import re
import tempfile
from collections.abc import AsyncIterator, Collection, Iterable, Sequence
from contextlib import asynccontextmanager
from functools import cache
from pathlib import Path

from wakeful.domain.model import Sha
from wakeful.git.command import decode_line, split_fields
from wakeful.git.mirror import Mirror
from wakeful.git.user_config import is_on

_ALWAYS_IGNORED = (
    *("__pycache__/", "*.py[co]", "*.egg-info/", ".venv/", ".tox/", ".nox/", ".hypothesis/"),
    *(".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".coverage", ".coverage.*", "htmlcov/"),
    *("node_modules/", ".nyc_output/", ".DS_Store"),
    *(".aider.chat.*", ".aider.input.*", ".aider.tags.*"),
)
"""Files that tools generate. They are ignored even if no .gitignore lists them."""


class FolderIndex:
    """A temporary git index over a folder, which stores its objects in the mirror."""

    def __init__(
        self, mirror: Mirror, folder: Path, file: Path, config: Sequence[tuple[str, str]]
    ) -> None:
        self._config = config
        self._mirror = mirror
        self._folder = folder
        self._variables = {"GIT_WORK_TREE": str(folder), "GIT_INDEX_FILE": str(file)}

    async def git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        return await self._mirror.store.git(
            *arguments, stdin=stdin, variables=self._variables, config=self._config
        )

    async def update(self, *options: str, paths: Iterable[str]) -> None:
        if names := b"".join(os.fsencode(path) + b"\0" for path in paths):
            await self.git("update-index", "-z", *options, "--stdin", stdin=names)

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
        """Return the untracked files, including those in nested repositories but not worktrees.

        Git lists a nested repository as one folder until the index has an entry inside it. So each
        gets a placeholder entry, which is removed at the end.
        """
        folders = tuple(left_out_folders)
        placeholders: list[str] = []

        @cache
        def is_in_worktree(folder: str) -> bool:
            return bool(folder) and (
                is_in_worktree(folder.rpartition("/")[0]) or _is_worktree(self._folder / folder)
            )

        while True:
            paths = [path for path in await self.list_untracked() if not path.startswith(folders)]
            paths = [path for path in paths if not is_in_worktree(path.rpartition("/")[0])]
            nested = [f"{path}.wakeful-placeholder" for path in paths if path.endswith("/")]
            if set(nested) <= set(placeholders):
                await self.update("--force-remove", paths=placeholders)
                return paths
            empty = decode_line(await self.git("hash-object", "--stdin"))
            entries = b"".join(os.fsencode(f"100644 {empty}\t{path}\0") for path in nested)
            await self.git("update-index", "-z", "--index-info", stdin=entries)
            placeholders += nested


@asynccontextmanager
async def open_index(
    mirror: Mirror, commit: Sha | None, folder: Path
) -> AsyncIterator[FolderIndex]:
    """Yield an index over the folder. It starts with the commit's files, or empty for None."""
    user = await mirror.store.user_config()
    # A submodule's parent folder is inside the checkout, where nothing of ours may be.
    place = mirror.path if mirror.pinned or not commit else folder.parent
    with tempfile.TemporaryDirectory(prefix="index-", dir=place) as scratch:
        Path(scratch, "ignore").write_bytes(user.ignore_rules)
        config = [("core.excludesFile", f"{scratch}/ignore")]
        if is_on(user.get("core.autocrlf")):
            config += [("core.autocrlf", "input"), ("core.safecrlf", "false")]
        index = FolderIndex(mirror, folder, Path(scratch, "index"), config)
        await index.git("read-tree", commit or "--empty")
        yield index


def _is_worktree(folder: Path) -> bool:
    """Return whether `git worktree add` made the folder."""
    link = folder / ".git"
    if link.is_symlink() or not link.is_file():
        return False
    with link.open("rb") as file:
        return bool(re.fullmatch(rb"gitdir: .*/worktrees/[^/]+", file.read(8192)))
