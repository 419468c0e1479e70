"""Fast-forwards base in the user's own repository. Only a person's merge may call this."""

from pathlib import Path

from wakeful.domain.model import Sha
from wakeful.foundation.errors import ConflictError
from wakeful.foundation.text import listed
from wakeful.git.command import GitError, decode_line, git, split_fields
from wakeful.git.remote import checked_out_at


async def uncommitted_files(checkout: Path) -> list[str]:
    """Return the tracked files that differ from HEAD. This writes nothing, not even the index."""
    status = ("status", "--porcelain", "--untracked-files=no", "--no-renames", "-z")
    listing = await git("--no-optional-locks", *status, cwd=checkout, as_user=True)
    return [entry[len("XY ") :] for entry in split_fields(listing)]


async def require_clean_checkout(remote: str, base: str) -> Path | None:
    """Return the folder in which base is checked out, if any. Raise unless it is clean."""
    folder = await checked_out_at(remote, base)
    if folder and (files := await uncommitted_files(Path(folder))):
        raise ConflictError(
            f"{folder} has uncommitted changes, so nothing is merged: {listed(files, 5)}. "
            "Commit or stash them first."
        )
    return Path(folder) if folder else None


async def fast_forward(remote: str, base: str, commit: Sha) -> list[str]:
    """Fast-forward base to the commit, and return a line for each new commit, oldest first."""
    branch, repository = f"refs/heads/{base}", Path(remote)
    log = ("log", "--reverse", "--no-show-signature", "--format=%h %s", f"{branch}..{commit}", "--")
    if not (gained := decode_line(await git(*log, cwd=repository, as_user=True))):
        return []
    try:
        # Check again: the tests may have taken minutes, and the user may have edited files since.
        if checkout := await require_clean_checkout(remote, base):
            flags = ("--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore")
            await git("merge", "--quiet", *flags, commit, cwd=checkout, as_user=True)
        else:
            # A fetch moves a branch only forward, and not while it is being rebased or bisected.
            flags = ("--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules")
            await git("fetch", *flags, ".", f"{commit}:{branch}", cwd=repository, as_user=True)
    except GitError as error:
        raise ConflictError(f"Nothing was merged, and {base} is unchanged. {error}") from None
    return gained.split("\n")
