"""The checks of this machine that `run` and `doctor` make before any money is spent."""

import asyncio
import os
import re
import shlex
from pathlib import Path

from msgspec import Struct

from wakeful.coders import choose_coder
from wakeful.coders.presets.preset import Preset
from wakeful.coders.trial import try_coder
from wakeful.foundation.errors import InvalidError
from wakeful.foundation.secrets import known_secrets
from wakeful.foundation.text import listed
from wakeful.git.base_branch import uncommitted_files
from wakeful.git.checkout import check_out
from wakeful.sandbox import Sandbox, explain_unconfined, sandbox_problem
from wakeful.sandbox.backends import apparmor
from wakeful.settings import Settings
from wakeful_cli.client.repository import SETTINGS_FILE, Repository, run_git

# The first version with `merge-tree --write-tree`, which landing uses.
OLDEST_GIT = (2, 38)
_UNCONFINED = "Coders and tests can read and change whatever you can."


def check_git() -> str:
    """Return git's version string, or raise if git is too old."""
    banner = run_git(Path("/"), "--version")
    if tuple(map(int, re.findall(r"\d+", banner)[:2])) < OLDEST_GIT:
        oldest = ".".join(map(str, OLDEST_GIT))
        raise InvalidError(f"This is {banner}, and Wakeful needs {oldest} or later. Upgrade git.")
    return banner


def check_sandbox(settings: Settings) -> str | None:
    """Return a warning if commands will run without a sandbox, or raise if one is required."""
    reason = asyncio.run(explain_unconfined(settings))
    return reason and f"{reason} {_UNCONFINED}"


def sandbox_remedy(settings: Settings) -> list[list[str]]:
    """Return the commands that would let a sandbox start, if one is wanted and cannot."""
    is_lacking = settings.sandbox != "off" and asyncio.run(sandbox_problem())
    return apparmor.remedy_steps() if is_lacking else []


class WorkingCoder(Struct, frozen=True):
    """A coder that has passed `check_coder`."""

    name: str
    hidden: list[Path]
    """The files that its hooks name, and that the sandbox hides."""
    trial: str | None
    """What its tiny edit cost, as a sentence, if it was given one."""


def check_coder(
    repository: Repository, base: str, settings: Settings, *, try_edit: bool = False
) -> WorkingCoder:
    """Raise unless the coder is installed and logged in inside its sandbox.

    With `try_edit`, it must also make a tiny edit there, which costs money.
    """
    coder = choose_coder(settings)
    known_secrets.add_variables(os.environ)
    with repository.shallow_mirror(base) as (mirror, commit):
        tree, scratch = mirror.path.with_name("tree"), mirror.path.with_name("scratch")

        async def check() -> WorkingCoder:
            await check_out(mirror, commit, tree, as_stored=True)
            sandbox = Sandbox(
                settings=settings,
                role="coder",
                mirror=mirror,
                tree=tree,
                scratch=scratch,
                base=commit,
            )
            if problem := await coder.problem(sandbox):
                raise InvalidError(problem)
            hidden = await coder.hidden_paths(sandbox) if isinstance(coder, Preset) else []
            try:
                trial = await try_coder(coder, sandbox, settings) if try_edit else None
            except InvalidError as error:
                raise InvalidError(f"{error}\n{explain_hidden(hidden)}".strip()) from error
            return WorkingCoder(coder.name, hidden, trial)

        return asyncio.run(check())


def explain_hidden(paths: list[Path]) -> str:
    """Return the warning about files that hooks cannot see, or "" if there are none."""
    if not paths:
        return ""
    return (
        f"The coder's hooks or settings name files that the sandbox hides: "
        f"{listed(list(map(str, paths)))}. A hook that fails can deny every tool call. To show a "
        f"file, give --mount {shlex.quote(f'{paths[0]}:ro')}"
    )


def check_checkout(repository: Repository, base: str, backlog: Path | None = None) -> list[str]:
    """Return warnings about work in the user's checkout that coders will not see.

    Coders start from base, so they miss uncommitted changes, unpushed commits and other branches.
    """
    checkout = repository.checkout
    if checkout is None:
        return []
    warnings = []
    # These two are read from the checkout, so their edits do count.
    read_from_checkout = {SETTINGS_FILE, backlog and repository.source_name(backlog)}
    if files := [
        name for name in asyncio.run(uncommitted_files(checkout)) if name not in read_from_checkout
    ]:
        names = listed(files, 5)
        warnings.append(f"Coders start from {base}, and will not see uncommitted changes: {names}")
    if repository.forge:
        unpushed = (f"refs/heads/{base}", "--not", "--remotes")
        if run_git(checkout, "rev-list", "--ignore-missing", "-1", *unpushed):
            warnings.append(f"Coders start from the forge's {base}. Yours has commits to push.")
    branch = run_git(checkout, "branch", "--show-current")
    if branch and branch != base and not branch.startswith("wakeful/"):
        not_on_base = ("HEAD", f"^refs/heads/{base}")
        if run_git(checkout, "rev-list", "--ignore-missing", "-1", *not_on_base):
            warnings.append(
                f"You are on {branch}, whose commits coders will not see: they start from {base}. "
                f"To build on it, give --base {shlex.quote(branch)}"
            )
    return warnings
