"""The objects of a mirror, and the git commands that read and add to them.

Filters, Git LFS and partial clones work on these, and `mirror` is built on them all.
"""

import io
import os
import tempfile
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from wakeful.domain.model import Sha
from wakeful.git.command import decode_line, git, split_fields
from wakeful.git.remote import is_local
from wakeful.git.user_config import UserConfig, read_user_config
from wakeful.settings.forge_address import ForgeAddress


class TreeEntry(NamedTuple):
    """A file, link or submodule in a tree."""

    mode: str
    id: Sha


class ObjectStore:
    """A mirror's git directory, together with the places that its objects come from."""

    def __init__(
        self, path: Path, remote: str, forge: ForgeAddress | None, user_repository: str | None
    ) -> None:
        self.path = path
        self.remote = remote
        self.forge = forge
        self._user_repository = user_repository
        self.partial_marker = path / "partial"
        """Exists if the mirror was made from a partial clone, and so may lack objects."""

    @property
    def user_repository(self) -> Path | None:
        folder = self.remote if is_local(self.remote) else self._user_repository
        return Path(folder) if folder and Path(folder).is_dir() else None

    @property
    def identity(self) -> tuple[Path, int]:
        """A key for caches. The change time tells this mirror from an earlier one at its path."""
        return self.path, (self.path / "info/attributes").stat().st_ctime_ns

    async def user_config(self) -> UserConfig:
        return await read_user_config(self.user_repository)

    async def promisor_config(self) -> list[tuple[str, str]]:
        """Return the settings with which git downloads a missing object as the user's would."""
        if not self.partial_marker.exists():
            return []
        user = await self.user_config()
        url = user.promisor_url or self.remote
        remote = {"url": url, "promisor": "true", "partialclonefilter": "blob:none"}
        return [*user.transport, *((f"remote.promisor.{k}", v) for k, v in remote.items())]

    async def git(
        self,
        *arguments: str,
        stdin: bytes = b"",
        variables: Mapping[str, str] | None = None,
        accept: Collection[int] = (0,),
        config: Sequence[tuple[str, str]] = (),
    ) -> bytes:
        """Run a git command in the mirror. It must not move a ref, since no lock is held."""
        config = [*await self.promisor_config(), *config]
        environment = {"GIT_DIR": str(self.path), **(variables or {})}
        cwd = Path(environment.get("GIT_WORK_TREE", self.path))
        return await git(
            *arguments, cwd=cwd, stdin=stdin, variables=environment, accept=accept, config=config
        )

    async def entries(self, tree: Sha) -> dict[str, TreeEntry]:
        """Return every file, link and submodule of a tree or commit."""
        listing = split_fields(await self.git("ls-tree", "-r", "-z", tree))
        lines = (line.split("\t", 1) for line in listing)
        return {path: TreeEntry(*header.split()[::2]) for header, path in lines}

    async def read_blobs(self, blobs: Iterable[Sha]) -> dict[Sha, bytes]:
        if not (request := "".join(f"{blob}\n" for blob in set(blobs))):
            return {}
        stream = io.BytesIO(await self.git("cat-file", "--batch", stdin=request.encode()))
        contents = {}
        while header := stream.readline().split():
            contents[header[0].decode()] = stream.read(int(header[2]) + 1)[:-1]
        return contents

    async def sizes(self, blobs: Iterable[Sha]) -> dict[Sha, int]:
        if not (request := "".join(f"{blob}\n" for blob in set(blobs))):
            return {}
        check = "--batch-check=%(objectname) %(objectsize)"
        words = decode_line(await self.git("cat-file", check, stdin=request.encode())).split()
        return dict(zip(words[::2], map(int, words[1::2]), strict=True))

    async def find_texts(self, commit: Sha, texts: Collection[str]) -> set[str]:
        """Return the texts, each one line at most, that stand in a text file of the commit."""
        if not texts:
            return set()
        grep = ("grep", "-I", "-h", "--fixed-strings", "-f", "-", commit)
        printed = await self.git(*grep, stdin="\n".join(texts).encode(), accept=(0, 1))
        return {text for text in texts if text.encode() in printed}

    async def add_files(self, files: Mapping[str, Path]) -> dict[str, Sha]:
        """Store each file byte for byte, and return its blob under the same key."""
        if not files:
            return {}
        listed = os.fsencode("".join(f"{quote_path(str(file))}\n" for file in files.values()))
        command = ("hash-object", "-w", "--no-filters", "--stdin-paths")
        blobs = await self.git(*command, stdin=listed, config=[("core.compression", "1")])
        return dict(zip(files, decode_line(blobs).split(), strict=True))

    async def edit_tree(self, tree: Sha | None, edits: Mapping[str, TreeEntry | None]) -> Sha:
        """Return `tree`, or else an empty one, with these entries set, or removed where None."""
        with tempfile.TemporaryDirectory() as scratch:
            index = {"GIT_INDEX_FILE": f"{scratch}/index", "GIT_WORK_TREE": scratch}
            if tree:
                await self.git("read-tree", tree, variables=index)
            if removed := "".join(f"{path}\0" for path in edits if not edits[path]):
                remove = ("update-index", "-z", "--force-remove", "--stdin")
                await self.git(*remove, stdin=os.fsencode(removed), variables=index)
            if added := "".join(f"{e.mode} {e.id}\t{path}\0" for path, e in edits.items() if e):
                add = ("update-index", "-z", "--index-info")
                await self.git(*add, stdin=os.fsencode(added), variables=index)
            return decode_line(await self.git("write-tree", variables=index))


def quote_path(path: str) -> str:
    """Quote a path as C does, which is how git reads one from a line of text."""
    return '"' + path.translate({34: '\\"', 92: "\\\\", 10: "\\n", 13: "\\r"}) + '"'
