"""Detects the coder and the toolchain as a run would, for `init` and `project show`."""

import asyncio

from wakeful.coders import choose_coder
from wakeful.foundation.errors import InvalidError
from wakeful.settings import Settings
from wakeful.toolchain import Toolchain, find_toolchain
from wakeful_cli.client.repository import Repository


def detect_coder(settings: Settings) -> str | None:
    """Return the name of the coder that a run would use, or None if there is none."""
    try:
        return choose_coder(settings).name
    except InvalidError:
        return None


def detect_toolchain(repository: Repository, settings: Settings) -> Toolchain | None:
    """Return the setup and test commands, or None if base has no commit or no test command."""
    try:
        with repository.shallow_mirror(repository.resolve_base(settings.base)) as (mirror, commit):
            return asyncio.run(find_toolchain(mirror, commit, settings))
    except InvalidError:
        return None
