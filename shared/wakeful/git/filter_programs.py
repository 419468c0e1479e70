"""Runs the clean and smudge filters that the user has configured, such as git-crypt.

A filter runs with the user's git directory, where its settings and keys are. Its working directory
is a copy of base, so a filter that is a script in the repository is never a task's version of it.
With bubblewrap it has no network, and can write only to that copy and the mirror's objects.
"""

import os
import shutil
import sys
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from wakeful.domain.model import Sha
from wakeful.foundation.lru_cache import LruCache
from wakeful.git.command import GitError, decode_line, git
from wakeful.git.object_store import ObjectStore, TreeEntry
from wakeful.git.removal import remove_folder

_BUBBLEWRAP = (
    *("bwrap", "--unshare-all", "--die-with-parent", "--cap-drop", "ALL"),
    *("--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev"),
)
_PLAIN_INDEX = ("core.bare", "core.sparseCheckout", "core.splitIndex", "index.sparse")

_bubblewrap_works: LruCache[str | None, bool] = LruCache()


@dataclass(frozen=True)
class FilterProgram:
    """One configured filter, ready to convert the files of one tree."""

    _name: str
    _store: ObjectStore
    _scratch: Path
    _variables: dict[str, str]
    _config: list[tuple[str, str]]
    _wrapper: list[str]

    async def smudge(self, files: Mapping[str, TreeEntry]) -> dict[str, Sha]:
        """Return a blob with what a checkout would hold, for each file."""
        output, listed = self._scratch / "output", os.fsencode("\0".join(files))
        await self._git("checkout-index", f"--prefix={output}/", "-z", "--stdin", stdin=listed)
        return await self._store.add_files({path: output / path for path in files})

    async def clean(self, path: str, blob: Sha) -> Sha:
        """Return the blob that `git add` would store, for a file with this content."""
        content = await self._store.git("cat-file", "blob", blob)
        command = ("hash-object", "-w", "--stdin", f"--path={path}")
        return decode_line(await self._git(*command, stdin=content))

    async def _git(self, *arguments: str, stdin: bytes) -> bytes:
        try:
            return await git(
                *arguments,
                cwd=self._scratch / "base",
                stdin=stdin,
                variables=self._variables,
                as_user=True,
                config=self._config,
                wrapper=self._wrapper,
            )
        except GitError as error:
            said, user = str(error), await self._store.user_config()
        # Git quotes the filter's command, which may hold a key.
        for command in user.matching(r"filter\..+\.(clean|smudge|process)").values():
            said = said.replace(f"'{command}'", self._name)
        limits = " If it needs the network or writes to your files, set sandbox = off."
        raise GitError(
            f'The git filter "{self._name}" failed. It runs in a copy of base, which has no '
            "untracked files, so git's configuration must give such a program by its absolute "
            f"path.{limits if self._wrapper else ''} {said}"
        )


@asynccontextmanager
async def open_filter(
    store: ObjectStore, name: str, tree: Sha, *, base: Sha, sandbox: str
) -> AsyncIterator[FilterProgram]:
    """Prepare to run a filter on the files of `tree`. `sandbox` is the setting of that name."""
    user = await store.user_config()
    confined = sandbox != "off" and await _can_confine()
    if sandbox == "required" and not confined:
        raise GitError(
            f'The sandbox is required, but only bubblewrap can confine the git filter "{name}", '
            "and it does not work here. To run the filter as your own git does, set sandbox = auto."
        )
    scratch = Path(tempfile.mkdtemp(prefix="filter-", dir=store.path))
    try:
        for folder in ("base", "tmp"):
            (scratch / folder).mkdir()
        (scratch / "attributes").write_bytes(user.global_attributes)
        place = {"GIT_WORK_TREE": f"{scratch}/base", "GIT_INDEX_FILE": f"{scratch}/index"}
        # Git reads attributes from the working directory, so those alone come from `tree`.
        dropped = dict.fromkeys(attribute_files(await store.entries(base)))
        files = await store.edit_tree(base, dropped | attribute_files(await store.entries(tree)))
        await store.git("read-tree", "--reset", "-u", files, variables=place)
        await store.git("read-tree", tree, variables=place)
        # Unless a filter is required, git stores the clear text when it fails.
        config = [(f"filter.{name}.required", "true"), *((key, "false") for key in _PLAIN_INDEX)]
        config += [("core.attributesFile", f"{scratch}/attributes")]
        variables = place | {"GIT_DIR": str(user.git_directory or store.path)}
        variables["GIT_OBJECT_DIRECTORY"] = str(store.path / "objects")
        variables["TMPDIR"] = f"{scratch}/tmp"
        writable = [str(scratch), str(store.path / "objects")]
        wrapper = [*_BUBBLEWRAP, *(word for path in writable for word in ("--bind", path, path))]
        yield FilterProgram(name, store, scratch, variables, config, wrapper if confined else [])
    finally:
        await remove_folder(scratch)


def attribute_files(entries: Mapping[str, TreeEntry]) -> dict[str, TreeEntry]:
    """Return the .gitattributes files among a tree's entries."""
    return {path: e for path, e in entries.items() if f"/{path}".endswith("/.gitattributes")}


async def _can_confine() -> bool:
    async def probe() -> bool:
        try:
            return bool(await git("version", cwd=Path("/"), wrapper=_BUBBLEWRAP))
        except (GitError, FileNotFoundError):
            return False

    return sys.platform == "linux" and await _bubblewrap_works.get(shutil.which("bwrap"), probe)
