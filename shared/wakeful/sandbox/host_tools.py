"""What this machine has installed, as a project's commands may use it."""

import asyncio
import os
import time
from pathlib import Path

from msgspec import Struct

from wakeful.foundation.lru_cache import LruCache
from wakeful.git.mirror import Mirror
from wakeful.sandbox import policy
from wakeful.sandbox.editable_installs import editable_folders, is_users_work, local_checkout
from wakeful.sandbox.mount_table import MountTable
from wakeful.sandbox.package_indexes import pip_index_for_uv
from wakeful.sandbox.program_folders import search_path
from wakeful.settings import Settings

_SECONDS = 10
"""How long a program that is installed meanwhile may go unseen."""


class Host(Struct, frozen=True):
    programs: list[Path]
    """The folders of PATH."""
    editable: list[Path]
    index_variables: dict[str, str]
    view: MountTable | None
    """None where there is no sandbox."""


_surveyed: LruCache[tuple[object, ...], Host] = LruCache(16)


async def survey(settings: Settings, mirror: Mirror, *, confined: bool) -> Host:
    """It reads hundreds of folders, so checkouts that follow each other closely share one."""

    def look() -> Host:
        checkout = local_checkout(mirror.remote)
        programs = [folder for folder in search_path() if not is_users_work(folder, checkout)]
        named = [path.parent for path in policy.scripts(settings)]
        editable = editable_folders(mirror.remote, [*programs, *named])
        view = policy.tools_view(settings, mirror, programs) if confined else None
        return Host(programs, editable, pip_index_for_uv(), view)

    key = (
        *(mirror.path, mirror.remote, settings, confined, time.monotonic() // _SECONDS),
        tuple(os.environb.items()),
        # A login that has just been made is hidden at once.
        tuple(policy.secrets(mirror)) if confined else (),
    )
    return await _surveyed.get(key, lambda: asyncio.to_thread(look))
