"""Deletes folders that a coder or a test has worked in, whatever permissions it left there."""

import asyncio
import shutil
import stat
from contextlib import suppress
from pathlib import Path
from uuid import uuid4


async def remove_folder(folder: Path) -> None:
    """Delete a folder and everything in it, including read-only parts, if it exists."""
    await asyncio.to_thread(remove_blocking, folder)


def remove_blocking(folder: Path) -> None:
    """Remove a folder in the calling thread. What cannot be deleted is left in place."""
    with suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
        if folder.exists():
            _make_writable(folder)
            shutil.rmtree(folder, ignore_errors=True)


def remove_path(path: Path) -> None:
    """Delete a file, a link or a folder, if it exists."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
    else:
        remove_blocking(path)


def move_to_trash(folder: Path, project_folder: Path) -> None:
    """Set a folder aside to be deleted later, since deleting installed packages takes seconds."""
    (project_folder / "trash").mkdir(exist_ok=True)
    folder.chmod(stat.S_IRWXU)
    folder.rename(project_folder / "trash" / uuid4().hex)


def _make_writable(folder: Path) -> None:
    with suppress(OSError):
        folder.chmod(stat.S_IRWXU)
        for entry in folder.iterdir():
            if entry.is_dir() and not entry.is_symlink():
                _make_writable(entry)
