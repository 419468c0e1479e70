"""Validates and queries a project's remote, which is often the user's own checkout."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from wakeful.domain.model import Sha
from wakeful.foundation.errors import InvalidError, did_you_mean
from wakeful.foundation.text import quote
from wakeful.git.command import GitError, decode_line, git, split_fields
from wakeful.settings.forge_address import ForgeAddress

URL = re.compile(r"[a-z][a-z0-9+.-]*://|[^-/][^/]*:", re.IGNORECASE)
_LOGIN = re.compile(r"(https?://[^/]*|[a-z+]+://[^/]*:[^/]*)@", re.IGNORECASE)


def check_address(remote: str) -> str:
    """Return the address without trailing slashes. Raise if it is unsafe to store or use."""
    if _LOGIN.match(remote):
        raise InvalidError(
            "The repository's URL contains a login, which would be stored and shown. Remove it, "
            "and use git's credential helper or an SSH key."
        )
    if not remote.isprintable() or not (is_local(remote) or URL.match(remote)):
        raise InvalidError("The repository must be an absolute path or a git URL.")
    return remote.rstrip("/") or remote


def is_local(remote: str) -> bool:
    """Return whether the remote is a path on this machine rather than a URL."""
    return remote.startswith("/")


def is_missing(remote: str) -> bool:
    """Return whether the remote is a folder that holds no repository, as after a move."""
    return is_local(remote) and not any(os.path.lexists(f"{remote}/{n}") for n in (".git", "HEAD"))


def retry_delays(remote: str) -> tuple[float, ...]:
    """Return the seconds to wait before each retry of a failed fetch or push."""
    return (0.5, 2, 5) if is_local(remote) else (2, 10, 30, 60, 120, 300)


async def default_branch(remote: str, forge: ForgeAddress | None = None) -> str:
    """Return the name of the repository's main branch.

    In a checkout, HEAD is only the branch that the user happens to be on, so it is the last choice.
    """
    arguments = ("ls-remote", "--symref", "--", remote)
    listing = decode_line(await git(*arguments, cwd=Path("/"), as_user=True, forge=forge))
    branches = re.findall(r"^\w+\trefs/heads/(?!wakeful/)(.+)$", listing, re.MULTILINE)
    head = re.findall(r"^ref: refs/heads/(.+)\tHEAD$", listing, re.MULTILINE)
    origin = re.findall(r"^ref: refs/remotes/origin/(.+)\t.*/HEAD$", listing, re.MULTILINE)
    usual = ["main", "master"]
    is_checkout = is_local(remote) and Path(remote, ".git").exists()
    for name in [*origin, *usual, *head] if is_checkout else [*head, *usual]:
        if name in branches:
            return str(name)
    if not branches:
        raise GitError(f"{remote} has no commits on any branch. Make a first commit.")
    if len(branches) > 1:
        raise GitError(f"{remote} has no default branch. Name yours with --base.")
    return str(branches[0])


async def list_branches(remote: str, forge: ForgeAddress | None = None) -> list[str]:
    """Return the names of the repository's branches, without fetching them."""
    arguments = ("ls-remote", "--heads", "--", remote)
    listing = decode_line(await git(*arguments, cwd=Path("/"), as_user=True, forge=forge))
    return re.findall(r"^\w+\trefs/heads/(.+)$", listing, re.MULTILINE)


def find_base_problem(remote: str, name: str, branches: Collection[str]) -> str | None:
    """Return why this name cannot be base, or None if it is among the remote's `branches`."""
    if name in branches:
        return None
    advice = did_you_mean(name, branches) or " Set base to one of its branches."
    return f"base is {quote(name)}, but {remote} has no such branch.{advice}"


async def checked_out_at(remote: str, branch: str) -> str | None:
    """Return the folder in which a local remote has this branch checked out, if there is one."""
    if not is_local(remote) or not Path(remote).is_dir():
        return None
    if not _may_be_checked_out(Path(remote, ".git"), branch):
        return None
    folder = None
    listing = await git("worktree", "list", "--porcelain", cwd=Path(remote), as_user=True)
    for entry in decode_line(listing).splitlines():
        if entry.startswith("worktree "):
            folder = entry.removeprefix("worktree ")
        elif entry == f"branch refs/heads/{branch}":
            return folder
    return None


def _may_be_checked_out(git_directory: Path, branch: str) -> bool:
    """Rule out the usual case without running git: one worktree, which is on another branch."""
    try:
        head = (git_directory / "HEAD").read_bytes()
    except OSError:
        return True
    # A reftable repository keeps its real HEAD elsewhere.
    unclear = (git_directory / name for name in ("worktrees", "reftable"))
    return os.fsencode(branch) in head or any(map(Path.exists, unclear))


async def earlier_tips(remote: str, branch: str) -> list[Sha]:
    """Return the commits in the reflog of a local remote's branch, newest first."""
    if not is_local(remote):
        return []
    reflog = ("log", "--walk-reflogs", "-n200", "-z", "--format=%H", "--no-show-signature")
    return split_fields(
        await git(*reflog, f"refs/heads/{branch}", "--", cwd=Path(remote), as_user=True)
    )
