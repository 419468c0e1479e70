"""What a run would find for the settings that nobody has set."""

import asyncio

from wakeful.coders import choose
from wakeful.foundation.errors import InvalidError
from wakeful.settings import Settings
from wakeful.toolchain import Toolchain, find_toolchain
from wakeful_cli.client.repository import Repository


def detect_coder(settings: Settings) -> str | None:
    try:
        return choose(settings).name
    except InvalidError:
        return None


def detect_toolchain(repository: Repository, settings: Settings) -> Toolchain | None:
    """None where base has no commit, or no test command is found."""
    try:
        with repository.shallow_mirror(repository.resolve_base(settings.base)) as (mirror, commit):
            return asyncio.run(find_toolchain(mirror, commit, settings))
    except InvalidError:
        return None
