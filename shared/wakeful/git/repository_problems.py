"""Checks, before a run, that a commit can be checked out and stored as the user's git would."""

import shutil
import tempfile
from pathlib import Path

from msgspec import Struct

from wakeful.domain.model import Sha
from wakeful.git import submodules
from wakeful.git.checkout import check_out
from wakeful.git.checkout_pool import keep_as_spare
from wakeful.git.command import GitError
from wakeful.git.filter_config import LFS, is_configured
from wakeful.git.mirror import Mirror
from wakeful.git.remote import is_local


class RepositoryProblems(Struct, frozen=True):
    """What `find_repository_problems` found. Each text gives the cause, and what to do."""

    refusal: str | None = None
    warnings: list[str] = []


async def find_repository_problems(mirror: Mirror, commit: Sha, folder: Path) -> RepositoryProblems:
    """Check the commit out in a new folder inside `folder`, and try each of its filters."""
    for file in submodules.unavailable_files(mirror):
        file.unlink(missing_ok=True)
    tree = Path(tempfile.mkdtemp(dir=folder), "tree")
    warnings = []
    try:
        await check_out(mirror, commit, tree)
        keep_as_spare(mirror, tree)
        if await mirror.filters.are_used():
            warnings = await mirror.filters.try_cleaning(commit)
            uses_lfs = any(f.filter == LFS for f in (await mirror.filters.files(commit)).values())
            uses_lfs = uses_lfs and is_configured(LFS, await mirror.store.user_config())
            if uses_lfs and not is_local(mirror.remote) and not shutil.which("git-lfs"):
                return RepositoryProblems("This repository uses Git LFS. Install git-lfs.")
    except GitError as error:
        return RepositoryProblems(str(error))
    warnings += [file.read_text(errors="replace") for file in submodules.unavailable_files(mirror)]
    return RepositoryProblems(warnings=warnings)
