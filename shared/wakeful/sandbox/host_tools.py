"""What this machine has installed, as a project's commands may use it."""

import asyncio
import os
import time
from pathlib import Path

from msgspec import Struct

from wakeful.foundation.lru_cache import LruCache
from wakeful.git.mirror import Mirror
from wakeful.sandbox import policy
from wakeful.sandbox.editable_installs import editable_folders, is_user_source, local_checkout
from wakeful.sandbox.mount_table import MountTable
from wakeful.sandbox.package_indexes import pip_index_for_uv
from wakeful.sandbox.program_folders import search_path
from wakeful.settings import Settings

_CACHE_SECONDS = 10
"""How long a program that is installed meanwhile may go unseen."""


class HostTools(Struct, frozen=True):
    path_folders: list[Path]
    """The folders of PATH."""
    editable_paths: list[Path]
    index_variables: dict[str, str]
    table: MountTable | None
    """None where there is no sandbox."""


_cache: LruCache[tuple[object, ...], HostTools] = LruCache(16)


async def inspect_host(settings: Settings, mirror: Mirror, *, confined: bool) -> HostTools:
    """It reads hundreds of folders, so checkouts that follow each other closely share one."""

    def inspect() -> HostTools:
        checkout = local_checkout(mirror.remote)
        path_folders = [folder for folder in search_path() if not is_user_source(folder, checkout)]
        script_folders = [path.parent for path in policy.script_paths(settings)]
        editable_paths = editable_folders(mirror.remote, [*path_folders, *script_folders])
        table = policy.tool_mounts(settings, mirror, path_folders) if confined else None
        return HostTools(path_folders, editable_paths, pip_index_for_uv(), table)

    key = (
        *(mirror.path, mirror.remote, settings, confined, time.monotonic() // _CACHE_SECONDS),
        tuple(os.environb.items()),
        # A login that has just been made is hidden at once.
        tuple(policy.secret_paths(mirror)) if confined else (),
    )
    return await _cache.get(key, lambda: asyncio.to_thread(inspect))
