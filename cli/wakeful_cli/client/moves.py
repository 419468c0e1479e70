"""Recognises a repository whose folder has been moved or renamed.

When a repository is registered, its path is noted in a file in its git directory. A clone lacks
that file. A copy has it, but so does the original at the noted path. After a move, the original is
gone.
"""

import fcntl
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from wakeful.foundation.errors import ConflictError, InvalidError
from wakeful.git.remote import is_missing
from wakeful.schemas.request_bodies import Move
from wakeful.schemas.response_bodies import ProjectView
from wakeful_cli.client.api import ApiClient, path
from wakeful_cli.client.repository import Repository, locate

PATHS_FILE = "wakeful-paths"
"""Lists the paths that the repository has had, oldest first. Another home may know an old one."""


def note_path(repository: Repository) -> None:
    """Note the repository's path in its git directory, unless that is read-only."""
    folder, noted = repository.alias or repository.remote, _noted_paths(repository)
    if repository.git_directory and noted[-1:] != [folder]:
        kept = [old for old in noted if old != folder and _has_moved_from(old)]
        with suppress(OSError):
            lines = "".join(f"{line}\n" for line in [*kept, folder])
            (repository.git_directory / PATHS_FILE).write_text(lines, encoding="utf-8")


def follow_move(api: ApiClient, repository: Repository, name: str | None) -> ProjectView | None:
    """If the repository has moved here, tell the api, and return its project.

    If the user gives the `name` of a project whose folder is gone, no noted path is needed.
    """
    if repository.git_directory is None or repository.forge:
        return None
    for old in reversed(_noted_paths(repository)):
        if old == repository.remote or not _has_moved_from(old):
            break
        for view in api.each(path("projects"), ProjectView, {"repo": old}):
            if name in (None, view.name):
                return _move(api, view, old, repository)
    # A remote stack's folder may only be missing on this machine.
    for view in api.each(path("projects"), ProjectView) if name and api.is_local else ():
        if view.name == name and is_missing(view.repo):
            return _move(api, view, view.repo, repository)
    return None


@contextmanager
def following_moves(api: ApiClient, repository: Repository | None) -> Iterator[Callable[[], None]]:
    """Hold the repository's folder open, and yield a function that reports any move to the api.

    The system knows where an open folder is, for as long as it stays on its file system.
    """
    known = repository and (repository.alias or repository.remote)
    if not (known and repository and repository.git_directory and Path(known).is_dir()):
        yield lambda: None
        return
    descriptor = os.open(known, os.O_RDONLY)

    def report_move() -> None:
        nonlocal known
        # If this fails, the services say that the repository is missing, and wait.
        with suppress(OSError, InvalidError, ConflictError):
            current = _path_of(descriptor)
            if current != known and not is_missing(current):
                old, known = str(known), current
                for view in api.each(path("projects"), ProjectView, {"repo": old}):
                    _move(api, view, old, locate(current))

    try:
        yield report_move
    finally:
        os.close(descriptor)


def _move(api: ApiClient, view: ProjectView, old: str, repository: Repository) -> ProjectView:
    body = Move(old=old, new=repository.remote)
    moved = api.post(path("projects", view.name, "move"), ProjectView, body)
    note_path(repository)
    return moved


def _noted_paths(repository: Repository) -> list[str]:
    if repository.git_directory:
        with suppress(OSError, ValueError):
            lines = (repository.git_directory / PATHS_FILE).read_text(encoding="utf-8").splitlines()
            return [line for line in lines if line.startswith("/") and line.isprintable()]
    return []


def _has_moved_from(old: str) -> bool:
    """Return whether the repository that was registered at this path is no longer there."""
    if is_missing(old):
        return True
    try:
        there = locate(old)
    except InvalidError:
        return False
    return there.remote != old or old not in _noted_paths(there)


def _path_of(descriptor: int) -> str:
    """Return the present path of an open folder."""
    if sys.platform == "darwin":
        found = fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024))
        return os.fsdecode(found.partition(b"\0")[0])
    return str(Path(f"/proc/self/fd/{descriptor}").readlink())
