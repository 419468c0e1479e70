"""Checkouts: a git directory of their own over the mirror's objects, so git can harm nothing.

One that is done with becomes a spare. Of a spare, only files that provably nobody has touched
reach the next checkout. Its git directory never does.
"""

import asyncio
import os
import re
import shutil
import stat
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar
from uuid import uuid4

from wakeful.domain.model import Sha
from wakeful.foundation.text import token
from wakeful.git import file_fingerprints
from wakeful.git.command import git
from wakeful.git.file_fingerprints import Fingerprint, Fingerprints
from wakeful.git.mirror import Mirror

A = TypeVar("A")
T = TypeVar("T")

SPARE_SECONDS = 3600
"""How long a spare is kept for a project that makes no checkout."""

_IDENTITY = "[user]\n\tname = Wakeful\n\temail = wakeful@localhost\n[commit]\n\tgpgSign = false\n"
_FILE_SYSTEM_SETTINGS = re.compile(
    r"^\t(?:repositoryformatversion|filemode|symlinks|ignorecase|precomposeunicode) = \w+\n", re.M
)


def branch_of(key: str) -> str:
    """The branch that a task's worktree is on."""
    return f"wakeful/task/{token(key)}"


async def check_out(
    mirror: Mirror, commit: Sha, folder: Path, branch: str = "wakeful/gates"
) -> None:
    """Make `folder`, which must not exist, a checkout of the commit.

    What else this needs is kept beside it, so the caller removes the folder above.
    """

    def prepare(reuse: bool) -> Fingerprints | None:
        folder.parent.mkdir(parents=True, exist_ok=True)
        file_fingerprints.path_for(folder).unlink(missing_ok=True)
        reused = _take_spare(mirror.path.parent, folder) if reuse else None
        _make_git_directory(mirror, commit, folder / ".git", branch)
        if reused:
            (folder / ".git/index").write_bytes(reused.index)
        return reused

    def record_fingerprints(reused: Fingerprints | None) -> bool:
        entries = file_fingerprints.take(folder)
        # Other attributes can change how a file is written, and git leaves those that it has.
        if reused and _gitattributes(reused.entries) != _gitattributes(entries):
            remove_blocking(folder)
            return False
        file_fingerprints.write(folder, commit, entries)
        return True

    for reuse in (True, False):
        reused = await _finish_in_thread(prepare, reuse)
        await git("read-tree", "--reset", "-u", commit, cwd=folder)
        if await _finish_in_thread(record_fingerprints, reused):
            return


def retire(mirror: Mirror, folder: Path) -> None:
    """Offer a checkout in which nothing runs any more as a spare. The caller removes the rest."""
    staging = folder.with_name(f"{folder.name}.leaving")
    with suppress(OSError):
        staging.mkdir()
        file_fingerprints.path_for(folder).rename(file_fingerprints.path_for(staging / "tree"))
        folder.rename(staging / "tree")
        (spares := _spares(mirror.path.parent)).mkdir(exist_ok=True)
        staging.rename(spares / f"{time.time_ns()}-{uuid4().hex[:8]}")


async def remove_old_spares(project_folder: Path) -> None:
    """Also all that was swept out of spares."""
    for spare in _spares(project_folder).glob("*"):
        with suppress(OSError):
            if time.time() - spare.stat().st_mtime > SPARE_SECONDS:
                _move_to_trash(spare, project_folder)
    for folder in project_folder.glob("trash/*"):
        await remove(folder)


async def remove(folder: Path) -> None:
    """Delete a folder and all in it, read-only parts too. One that is not there is no error."""
    await asyncio.to_thread(remove_blocking, folder)


async def _finish_in_thread(work: Callable[[A], T], argument: A) -> T:
    """Waits for it even when cancelled, because the caller next removes the folder."""
    running = asyncio.get_running_loop().run_in_executor(None, work, argument)
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        await asyncio.wait([running])
        raise


def _spares(project_folder: Path) -> Path:
    return project_folder / "spares"


def _move_to_trash(folder: Path, project_folder: Path) -> None:
    """Deleting what setup installed can take seconds, which no checkout should wait for."""
    (project_folder / "trash").mkdir(exist_ok=True)
    folder.chmod(stat.S_IRWXU)
    folder.rename(project_folder / "trash" / uuid4().hex)


def _take_spare(project_folder: Path, folder: Path) -> Fingerprints | None:
    """Move the latest spare to `folder`, less all that is not as its stamps have it."""
    staging = folder.with_name(f"{folder.name}.arriving")
    tree = staging / "tree"
    remove_blocking(staging)
    for spare in sorted(_spares(project_folder).glob("[0-9]*"), reverse=True):
        try:
            # Of all who try this at once, one succeeds.
            spare.rename(staging)
        except OSError:
            continue
        with suppress(OSError):
            recorded = file_fingerprints.read(tree)
            if (
                recorded
                and not _is_working_directory(tree)
                and _remove_changed(tree, recorded, project_folder)
            ):
                tree.rename(folder)
                remove_blocking(staging)
                return recorded
        _move_to_trash(staging, project_folder)
        break
    return None


def _is_working_directory(tree: Path) -> bool:
    """A shell or a daemon that stands in a folder follows it wherever it is moved."""
    inside = f"{tree.resolve()}/"
    for process in filter(str.isdecimal, os.listdir("/proc")):  # noqa: PTH208
        with suppress(OSError):
            if f"{os.readlink(f'/proc/{process}/cwd')}/".startswith(inside):  # noqa: PTH115
                return True
    return False


def _remove_changed(tree: Path, recorded: Fingerprints, project_folder: Path) -> bool:
    """False if something cannot be removed."""
    current = recorded.look(tree)
    changed = [
        path for path, fingerprint in current.items() if recorded.entries.get(path) != fingerprint
    ]
    if b"" in changed:
        return False
    for path in (tree / os.fsdecode(path) for path in [*changed, b".git"]):
        if path.is_symlink() or not path.is_dir():
            path.unlink(missing_ok=True)
        elif path == tree / ".git":
            remove_blocking(path)
        else:
            _move_to_trash(path, project_folder)
        if os.path.lexists(path):
            return False
    # Git makes again the folders that it needs, and would not remove one that is empty already.
    folders = current.keys() - {b"", *changed}
    for name in sorted((name for name in folders if stat.S_ISDIR(current[name][0])), reverse=True):
        with suppress(OSError):
            (tree / os.fsdecode(name)).rmdir()
    return True


def _gitattributes(entries: dict[bytes, Fingerprint]) -> dict[bytes, Fingerprint]:
    return {
        path: fingerprint
        for path, fingerprint in entries.items()
        if path.endswith(b".gitattributes")
    }


def _make_git_directory(mirror: Mirror, commit: Sha, git_directory: Path, branch: str) -> None:
    """As gitrepository-layout describes it, with what the mirror's clone found out of the disk."""
    config = "[core]\n" + "".join(
        _FILE_SYSTEM_SETTINGS.findall((mirror.path / "config").read_text())
    )
    config = re.sub(r"(?<=formatversion = )\d", "1" if len(commit) == 64 else "0", config)
    if len(commit) == 64:
        config += "[extensions]\n\tobjectformat = sha256\n"
    files = {
        "config": config + _IDENTITY,
        "HEAD": f"ref: refs/heads/{branch}\n",
        f"refs/heads/{branch}": f"{commit}\n",
        "objects/info/alternates": f"{mirror.path / 'objects'}\n",
    }
    if (mirror.path / "shallow").exists():
        files["shallow"] = (mirror.path / "shallow").read_text()
    for name, text in files.items():
        (git_directory / name).parent.mkdir(parents=True, exist_ok=True)
        (git_directory / name).write_bytes(os.fsencode(text))


def remove_blocking(folder: Path) -> None:
    with suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
        if folder.exists():
            _make_writable(folder)
            shutil.rmtree(folder, ignore_errors=True)


def _make_writable(folder: Path) -> None:
    with suppress(OSError):
        folder.chmod(stat.S_IRWXU)
        for entry in folder.iterdir():
            if entry.is_dir() and not entry.is_symlink():
                _make_writable(entry)
