"""Finds the tools on this machine that a project's commands may use."""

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
"""How long a result is reused, and so how long a newly installed program may go unnoticed."""


class HostTools(Struct, frozen=True):
    """What all of a project's sandboxes take from this machine."""

    path_folders: list[Path]
    """The folders of PATH, without those that hold the user's own source."""
    editable_paths: list[Path]
    """The repository's folders that are installed as editable, relative to its root."""
    index_variables: dict[str, str]
    table: MountTable | None
    """The mounts for the system and its tools, or None if commands run unconfined."""


_cache: LruCache[tuple[object, ...], HostTools] = LruCache(16)


async def inspect_host(settings: Settings, mirror: Mirror, *, confined: bool) -> HostTools:
    """Return this machine's tools. Finding them reads hundreds of folders, so it is cached."""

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
        # With these in the key, a credentials file that has just appeared is hidden at once.
        tuple(policy.secret_paths(mirror)) if confined else (),
    )
    return await _cache.get(key, lambda: asyncio.to_thread(inspect))
