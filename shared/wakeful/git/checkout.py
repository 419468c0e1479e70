"""Makes the checkouts that coders and gates work in.

Each checkout has a git directory of its own, which borrows the mirror's objects. So no git command
that runs in it can harm the mirror or the user's repository. Where it can, a new checkout starts
from the files of a used one: see `checkout_pool`.
"""

import asyncio
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from wakeful.domain.model import Sha
from wakeful.foundation.text import safe_name
from wakeful.git import file_fingerprints
from wakeful.git.checkout_pool import take_spare
from wakeful.git.command import git
from wakeful.git.file_fingerprints import Fingerprint, Fingerprints
from wakeful.git.mirror import Mirror
from wakeful.git.removal import remove_blocking

A = TypeVar("A")
T = TypeVar("T")

_IDENTITY = "[user]\n\tname = Wakeful\n\temail = wakeful@localhost\n[commit]\n\tgpgSign = false\n"
_PROBED_CONFIG = re.compile(
    r"^\t(?:repositoryformatversion|filemode|symlinks|ignorecase|precomposeunicode) = \w+\n", re.M
)
"""The lines of the mirror's config that `git clone` worked out, mostly by testing the disk."""


def task_branch_name(key: str) -> str:
    """Return the name of the branch that a task's worktree is on."""
    return f"wakeful/task/{safe_name(key)}"


async def check_out(
    mirror: Mirror, commit: Sha, folder: Path, branch: str = "wakeful/gates"
) -> None:
    """Make `folder`, which must not exist, a checkout of the commit.

    Its fingerprints are stored beside it, so the caller cleans up by removing the parent folder.
    """

    def prepare(reuse: bool) -> Fingerprints | None:
        folder.parent.mkdir(parents=True, exist_ok=True)
        file_fingerprints.path_for(folder).unlink(missing_ok=True)
        spare = take_spare(mirror.path.parent, folder) if reuse else None
        _make_git_directory(mirror, commit, folder / ".git", branch)
        if spare:
            (folder / ".git/index").write_bytes(spare.index)
        return spare

    def finish(spare: Fingerprints | None) -> bool:
        """Record the fingerprints, or else delete a checkout that must be made from scratch.

        A .gitattributes file can change how other files are written, and git does not rewrite
        those that it finds in place. So a spare is of no use if its attributes differ.
        """
        entries = file_fingerprints.scan(folder)
        if spare and _gitattributes(spare.entries) != _gitattributes(entries):
            remove_blocking(folder)
            return False
        file_fingerprints.write(folder, commit, entries)
        return True

    for reuse in (True, False):
        spare = await _run_to_completion(prepare, reuse)
        await git("read-tree", "--reset", "-u", commit, cwd=folder)
        if await _run_to_completion(finish, spare):
            return


async def _run_to_completion(work: Callable[[A], T], argument: A) -> T:
    """Run `work` in a thread, and wait even if cancelled: the caller next removes the folder."""
    running = asyncio.get_running_loop().run_in_executor(None, work, argument)
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        await asyncio.wait([running])
        raise


def _gitattributes(entries: dict[bytes, Fingerprint]) -> dict[bytes, Fingerprint]:
    return {path: entries[path] for path in entries if path.endswith(b".gitattributes")}


def _make_git_directory(mirror: Mirror, commit: Sha, git_directory: Path, branch: str) -> None:
    """Write a git directory without running git. `man gitrepository-layout` has the format."""
    config = "[core]\n" + "".join(_PROBED_CONFIG.findall((mirror.path / "config").read_text()))
    config = re.sub(r"(?<=formatversion = )\d", "1" if len(commit) == 64 else "0", config)
    if len(commit) == 64:
        config += "[extensions]\n\tobjectformat = sha256\n"
    files = {
        "config": config + _IDENTITY,
        "HEAD": f"ref: refs/heads/{branch}\n",
        f"refs/heads/{branch}": f"{commit}\n",
        "packed-refs": os.fsdecode(mirror.packed_tags()),
        "objects/info/alternates": f"{mirror.path / 'objects'}\n",
    }
    if (mirror.path / "shallow").exists():
        files["shallow"] = (mirror.path / "shallow").read_text()
    for name, text in files.items():
        (git_directory / name).parent.mkdir(parents=True, exist_ok=True)
        (git_directory / name).write_bytes(os.fsencode(text))
