"""Says whether the user's git runs a filter, and what they can do where it does not."""

import re
import shlex
from collections.abc import Collection

from wakeful.foundation.text import listed
from wakeful.git.command import GitError
from wakeful.git.user_config import UserConfig, is_on

LFS = "lfs"


def is_configured(name: str, user: UserConfig) -> bool:
    """Return whether the user's git runs the filter. Without a checkout, Git LFS always counts."""
    commands = user.matching(rf"filter\.{re.escape(name)}\.(clean|smudge|process)")
    has_checkout = user.repository and not is_on(user.get("core.bare"))
    return any(commands.values()) or (name == LFS and not has_checkout)


def require_usable(name: str, files: Collection[str], user: UserConfig) -> None:
    """Raise if these files should be converted and cannot be.

    Where the user's git skips a filter, they work on the files as stored, and so can a task. But a
    locked repository is probably a mistake, and without a clone it is not known what they do.
    """
    if is_configured(name, user):
        if name == LFS and user.matching(r"lfs\.extension\..+"):
            raise GitError(
                "Git LFS extensions are not supported, and your git config sets one. Run Wakeful "
                "from a clone whose configuration has no lfs.extension."
            )
        return
    is_needed = name.startswith("git-crypt") or not user.repository
    if is_on(user.get(setting := f"filter.{name}.required") or ("true" if is_needed else "")):
        scope = [] if user.repository else ["--global"]
        opt_out = shlex.join(["git", "config", *scope, setting, "false"])
        problem, advice = describe_missing(name, files, user)
        raise GitError(f"{problem} {advice}\nTo work on the other files without it, run: {opt_out}")


def describe_missing(name: str, files: Collection[str], user: UserConfig) -> tuple[str, str]:
    """Say that a filter is not configured, and how to put that right."""
    if not user.repository:
        advice = "This machine has no clone of yours. Run Wakeful from one in which it works."
    elif name == LFS:
        advice = f"Run `git lfs install` and `git lfs pull` in {user.repository}."
    elif name.startswith("git-crypt"):
        advice = f"The repository is locked: run `git-crypt unlock` in {user.repository}."
    else:
        advice = (
            f"Set it up in {user.repository}. If those files may be stored unfiltered, run there: "
            + shlex.join(["git", "config", f"filter.{name}.clean", "cat"])
        )
    names = listed(files, 3)
    return f'The git filter "{name}" is not configured, and is needed for {names}.', advice
