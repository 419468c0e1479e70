"""Keeps the files that setup made on base, and gives checkouts private copies of them.

Each installation is a folder in the project's `installations` folder, which no sandbox sees. In its
`files`, `tree` holds what setup added to the checkout, and `home` is setup's private home folder.
It gets its name only when it is complete, and it never changes afterwards. A job that has to
install for a commit of its own keeps the result in the same way, in its own folder.
"""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from wakeful.domain.model import Sha
from wakeful.git import file_fingerprints
from wakeful.git.checkout_pool import INSTALLATION_SECONDS
from wakeful.git.folder_copies import Original
from wakeful.git.removal import move_to_trash, remove_path
from wakeful.sandbox import relocation
from wakeful.sandbox.setup_inputs import Difference, SetupInputs

MAX_INSTALLATIONS = 2
"""How many a project keeps. Two services on one host may differ in their tools."""


class _Record(Struct, frozen=True):
    commit: Sha
    booted: float
    inputs: SetupInputs
    entries: list[bytes]
    """The outermost paths that setup added to the checkout, and the files that it edited."""
    built_in: bytes
    """The path of base's checkout, from the project's folder."""
    mentions: list[bytes]
    """The paths in `files` that contain `built_in`."""


class Installation:
    """The result of one run of setup."""

    def __init__(self, project_folder: Path, folder: Path, record: _Record) -> None:
        self.commit = record.commit
        self._project_folder = project_folder
        self._record = record
        self._original = Original(project_folder, folder / "files", folder.name)
        self._unusable = folder / "unusable"

    @property
    def has_files(self) -> bool:
        return bool(self._record.entries) and not self._unusable.exists()

    def mark_unusable(self) -> None:
        """Stop lending the files, because setup cannot run on top of them."""
        with suppress(OSError):
            self._unusable.touch()

    def compare(self, tree: Path) -> Difference | None:
        """Return why the files are not all that a new checkout needs, or None if they are."""
        inputs = self._record.inputs
        for entry in set(self._record.entries) - inputs.paths:
            name = os.fsdecode(entry)
            if not _has_real_parent(tree, name) or os.path.lexists(tree / name):
                return Difference("install", "the checkout differs where setup puts its files")
        return inputs.compare(tree)

    def copy_into(self, tree: Path, home: Path) -> None:
        """Give the files to a checkout that `compare` accepts, or raise OSError and leave it as is.

        A home folder that exists already, from a coder's earlier round, is not replaced.
        """
        record, aside = self._record, _displaced_folder(tree)
        remove_path(aside)
        aside.mkdir()
        places = {f"tree/{name}": tree / name for name in map(os.fsdecode, record.entries)}
        roots = {"tree": tree, "home": aside / "home" if home.exists() else home}
        if (self._original.folder / "home").exists():
            home.parent.mkdir(exist_ok=True)
            places["home"] = roots["home"]
        here = os.fsencode(os.path.relpath(tree, self._project_folder))
        for number, name in enumerate(sorted(record.inputs.edited)):
            (tree / os.fsdecode(name)).rename(aside / str(number))
        try:
            self._original.lend(tree, "installation", places)
            for mention in map(os.fsdecode, record.mentions):
                root, _, inside = mention.partition("/")
                relocation.replace_path(roots[root] / inside, record.built_in, here)
        except OSError:
            self.remove_from(tree)
            raise

    def remove_from(self, tree: Path) -> None:
        """Take the files out of a checkout again, and put back those that they replaced."""
        for name in map(os.fsdecode, self._record.entries):
            if _has_real_parent(tree, name):
                remove_path(tree / name)
        for number, edited in enumerate(sorted(self._record.inputs.edited)):
            if _has_real_parent(tree, name := os.fsdecode(edited)):
                (_displaced_folder(tree) / str(number)).rename(tree / name)


class InstallationStore:
    """A project's installations for one key, a digest of setup's inputs other than the files."""

    def __init__(self, project_folder: Path, key: str) -> None:
        self._project_folder = project_folder
        self._folder = project_folder / "installations"
        self._key = key

    def load(self) -> Installation | None:
        """Return the newest installation, unless it is too old or cannot be trusted."""
        for folder in sorted(self._folder.glob(f"*-{self._key}"), reverse=True)[:1]:
            with suppress(OSError, msgspec.DecodeError):
                record = msgspec.msgpack.decode((folder / "record").read_bytes(), type=_Record)
                is_recent = time.time() - folder.stat().st_mtime < INSTALLATION_SECONDS
                if is_recent and file_fingerprints.is_this_boot(record.booted):
                    return Installation(self._project_folder, folder, record)
        return None

    def keep(
        self,
        commit: Sha,
        inputs: SetupInputs,
        tree: Path,
        home: Path,
        entries: list[bytes],
        take: Callable[[Path, Path], object] = Path.rename,
    ) -> Installation:
        """Move or copy a checkout's entries into a new installation, and drop older ones.

        The caller holds the store's lock, and removes the checkout's parent folder.
        """
        draft = tree.with_name("installation")
        remove_path(draft)
        (files := draft / "files").mkdir(parents=True)
        for name in map(os.fsdecode, entries):
            relocation.anchor_outward_links(tree, name)
            (files / "tree" / name).parent.mkdir(parents=True, exist_ok=True)
            take(tree / name, files / "tree" / name)
        if entries and home.exists():
            take(home, files / "home")
        built_in = os.fsencode(tree.relative_to(self._project_folder))
        mentions = relocation.find_mentions(files, built_in)
        record = _Record(commit, file_fingerprints.boot_time(), inputs, entries, built_in, mentions)
        (draft / "record").write_bytes(msgspec.msgpack.encode(record))
        self._folder.mkdir(exist_ok=True)
        earlier = sorted(self._folder.iterdir(), reverse=True)
        kept = [old for old in earlier if not old.name.endswith(self._key)][: MAX_INSTALLATIONS - 1]
        for old in set(earlier) - set(kept):
            Original(self._project_folder, old / "files", old.name).discard_copies()
            with suppress(FileNotFoundError):
                move_to_trash(old, self._project_folder)
        folder = draft.rename(self._folder / f"{time.time_ns()}-{self._key}")
        return Installation(self._project_folder, folder, record)


def discard_installations(project_folder: Path) -> None:
    """Make the next checkout install on base again."""
    for folder in list(project_folder.glob("installations/*")):
        with suppress(OSError):
            move_to_trash(folder, project_folder)


def _displaced_folder(tree: Path) -> Path:
    """Return the folder for a checkout's own versions of the files that setup edits."""
    return tree.with_name(f"{tree.name}.displaced")


def _has_real_parent(tree: Path, name: str) -> bool:
    """Return whether a path of the checkout is in a folder, with no link on the way to it."""
    parent = Path(name).parent
    return (tree / parent).is_dir() and (tree / parent).resolve() == tree.resolve() / parent
