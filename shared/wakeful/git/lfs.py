"""Keeps the content of Git LFS files beside a mirror, and moves it to and from the remote.

Git stores a pointer in place of each such file. The content lives in a folder, under its SHA-256.
Pointers and folders are handled here, and git-lfs is needed only to talk to a server.
"""

import asyncio
import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from wakeful.domain.model import Sha
from wakeful.foundation.text import listed
from wakeful.git.command import GitError, RemoteError, decode_line, git
from wakeful.git.object_store import ObjectStore, TreeEntry
from wakeful.git.remote import is_local
from wakeful.git.user_config import UserConfig, is_on

_MAX_POINTER_BYTES = 1024
_VERSION = "version https://git-lfs.github.com/spec/v1"
_POINTER = re.compile(
    rb"version https://(?:git-lfs|hawser)\.github\.com/spec/v1\s+"
    rb"oid sha256:([0-9a-f]{64})\s+size (\d+)\s*"
)
_PACKED_HEADER = re.compile(rb"lfs (\d+)\n")


class LfsPointer(NamedTuple):
    """Names the content of a file by its SHA-256 and size."""

    oid: str
    size: int

    def file_in(self, folder: Path) -> Path:
        return folder / "objects" / self.oid[:2] / self.oid[2:4] / self.oid

    def is_in(self, folder: Path) -> bool:
        file = self.file_in(folder)
        return file.is_file() and file.stat().st_size == self.size


class Lfs:
    """The LFS content of one mirror."""

    def __init__(self, store: ObjectStore) -> None:
        self._store = store
        self._folder = store.path / "lfs"

    async def smudge(self, files: Mapping[str, TreeEntry], base: Sha) -> dict[str, Sha]:
        """Return a blob with the content of each file that is a pointer, downloading if need be.

        Content that the user's settings do not download is left out, unless this machine has it.
        """
        user = await self._store.user_config()
        by_blob = await self._pointers(entry.id for entry in files.values())
        pointers = {path: by_blob[entry.id] for path, entry in files.items() if entry.id in by_blob}
        if missing := [path for path in pointers if not self._find(pointers[path], user)]:
            settings = await self._settings(user, base)
            commands = user.matching(r"filter\.lfs\.(smudge|process)").values()
            skips = any("--skip" in command for command in commands)
            skips = skips or is_on(os.environ.get("GIT_LFS_SKIP_SMUDGE"))
            cause = "" if skips else await self._download({p: files[p] for p in missing}, settings)
            selects = any(settings.get(name) for name in ("lfs.fetchinclude", "lfs.fetchexclude"))
            allowed = skips or is_on(settings.get("lfs.skipdownloaderrors"))
            missing = [path for path in missing if not self._find(pointers[path], user)]
            if missing and not allowed and (cause or not selects):
                raise GitError(
                    f"Git LFS has no content for {listed(missing, 5)}. Run `git lfs fetch` in "
                    "your clone, or commit the files again. To leave them as pointers, run there: "
                    f"git config lfs.skipDownloadErrors true\n{cause}".rstrip()
                )
        found = {path: self._find(pointer, user) for path, pointer in pointers.items()}
        return await self._store.add_files({path: file for path, file in found.items() if file})

    async def clean(self, files: Mapping[str, TreeEntry]) -> dict[str, Sha]:
        """Keep the content of each file, and return a blob with its pointer.

        As with git-lfs, an empty file or a pointer is stored as it is, so those are left out.
        """
        contents = await self._store.read_blobs(entry.id for entry in files.values())
        with tempfile.TemporaryDirectory() as scratch:
            pointers = {}
            for path, entry in files.items():
                if (content := contents[entry.id]) and not _parse(content):
                    oid, size = await asyncio.to_thread(self._keep, content)
                    pointers[path] = Path(scratch, oid)
                    pointers[path].write_text(f"{_VERSION}\noid sha256:{oid}\nsize {size}\n")
            return await self._store.add_files(pointers)

    async def dangling(self, files: Mapping[str, TreeEntry]) -> list[str]:
        """Return the files that are pointers to content which is not on this machine."""
        user = await self._store.user_config()
        pointers = await self._pointers(entry.id for entry in files.values())
        absent = {blob for blob, pointer in pointers.items() if not self._find(pointer, user)}
        return [path for path, entry in files.items() if entry.id in absent]

    async def pack(self, commit: Sha, prerequisite: Sha) -> bytes:
        """Return the content that the commits after `prerequisite` add, to go before a bundle."""
        added = await self._added_by(commit, f"^{prerequisite}")
        files = (pointer.file_in(self._folder) for pointer in added)
        return b"".join(b"lfs %d\n%b" % (file.stat().st_size, file.read_bytes()) for file in files)

    def unpack(self, data: bytes) -> bytes:
        """Keep the content that `pack` put at the start of `data`, and return the rest."""
        start = 0
        while header := _PACKED_HEADER.match(data, start):
            start = header.end() + int(header[1])
            self._keep(data[header.end() : start])
        return data[start:]

    async def upload(self, commit: Sha, base: Sha) -> None:
        """Give the remote the content that the commit needs and its branches do not."""
        if not (added := await self._added_by(commit, "--not", "--branches")):
            return
        user = await self._store.user_config()
        if not is_local(self._store.remote):
            settings = await self._settings(user, base)
            for first in range(0, len(added), 1000):
                oids = [pointer.oid for pointer in added[first : first + 1000]]
                await self._run(settings, "push", "--object-id", "source", *oids)
            return
        if not (folder := _user_folder(user)):
            raise RemoteError(f"{self._store.remote} is not a git repository.")
        try:
            for pointer in added:
                if not pointer.is_in(folder):
                    content = pointer.file_in(self._folder).read_bytes()
                    await asyncio.to_thread(_write, pointer.file_in(folder), content)
        except OSError as error:
            raise RemoteError(f"The Git LFS content could not be stored. {error}") from None

    @property
    def has_content(self) -> bool:
        return self._folder.exists()

    def _find(self, pointer: LfsPointer, user: UserConfig) -> Path | None:
        folders = filter(None, (self._folder, _user_folder(user)))
        return next((pointer.file_in(folder) for folder in folders if pointer.is_in(folder)), None)

    def _keep(self, content: bytes) -> LfsPointer:
        pointer = LfsPointer(hashlib.sha256(content).hexdigest(), len(content))
        if not pointer.is_in(self._folder):
            _write(pointer.file_in(self._folder), content)
        return pointer

    async def _pointers(self, objects: Iterable[Sha]) -> dict[Sha, LfsPointer]:
        sizes = await self._store.sizes(objects)
        small = await self._store.read_blobs(b for b in sizes if sizes[b] < _MAX_POINTER_BYTES)
        return {blob: pointer for blob in small if (pointer := _parse(small[blob]))}

    async def _added_by(self, *revisions: str) -> list[LfsPointer]:
        """Return the pointers that are new in these commits, and whose content is kept here."""
        if not self.has_content:
            return []
        walk = ("rev-list", "--objects", "--no-object-names", "--missing=allow-any")
        objects = decode_line(await self._store.git(*walk, *revisions)).split()
        pointers = await self._pointers(objects)
        return sorted({pointer for pointer in pointers.values() if pointer.is_in(self._folder)})

    async def _settings(self, user: UserConfig, base: Sha) -> dict[str, str]:
        """Return the settings for git-lfs: those of base's .lfsconfig, and then the user's."""
        query = ("config", f"--blob={base}:.lfsconfig", "--no-includes", "-z", "--get-regexp")
        # As in git-lfs, a committed file cannot set anything that runs a program.
        safe = r"^(lfs\.(url|pushurl|fetch(in|ex)clude|skipdownloaderrors)|remote\.origin\.lfsurl)$"
        listing = os.fsdecode(await self._store.git(*query, safe, accept=(0, 1, 128)))
        settings = dict(entry.partition("\n")[::2] for entry in listing.split("\0") if entry)
        settings |= user.matching(r"lfs\..+|remote\.origin\.lfs(push)?url")
        remote = self._store.remote
        settings["remote.source.url"] = (is_local(remote) and user.remote_url()) or remote
        if "lfs.storage" in settings:
            settings["lfs.storage"] = str(self._folder)
        return {name.replace("remote.origin.", "remote.source."): v for name, v in settings.items()}

    async def _download(self, files: Mapping[str, TreeEntry], settings: dict[str, str]) -> str:
        """Download the content of these files. Return what went wrong, or an empty string."""
        tree = await self._store.edit_tree(None, files)
        commit = decode_line(await self._store.git("commit-tree", "-m", "Missing files", tree))
        try:
            await self._run(settings | {"lfs.fetchrecentalways": "no"}, "fetch", "source", commit)
        except RemoteError as error:
            return str(error)
        return ""

    async def _run(self, settings: Mapping[str, str], *arguments: str) -> None:
        if not shutil.which("git-lfs"):
            raise RemoteError("This repository uses Git LFS, and git-lfs is not installed.")
        store, user = self._store, await self._store.user_config()
        try:
            await git(
                *("lfs", *arguments),
                cwd=store.path,
                variables={"GIT_DIR": str(store.path)},
                as_user=True,
                forge=store.forge,
                config=[*user.transport, *settings.items()],
            )
        except GitError as error:
            raise RemoteError(str(error)) from None


def _parse(content: bytes) -> LfsPointer | None:
    match = _POINTER.fullmatch(content) if len(content) < _MAX_POINTER_BYTES else None
    return LfsPointer(match[1].decode(), int(match[2])) if match else None


def _user_folder(user: UserConfig) -> Path | None:
    return user.common_directory and user.common_directory / (user.get("lfs.storage") or "lfs")


def _write(file: Path, content: bytes) -> None:
    """Write a file so that it is either whole or missing, even after a power cut."""
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.parents[3] / f"incoming-{uuid4().hex}"
    with draft.open("xb") as stream:
        stream.write(content)
        stream.flush()
        os.fsync(stream.fileno())
    draft.replace(file)
