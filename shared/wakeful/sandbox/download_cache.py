"""The cache of downloaded packages that a project's sandboxes share.

Only the setup command, run on base, writes to it. Every other command gets its own overlay or copy.
That includes gates, since they run the coder's code too: a build script in one review must not
affect the next.
"""

import hashlib
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from wakeful.domain.model import Sha
from wakeful.foundation.locks import lock
from wakeful.git.mirror import Mirror
from wakeful.git.removal import remove_folder
from wakeful.sandbox import bubblewrap, process
from wakeful.sandbox.mount_table import Mount, MountTable
from wakeful.sandbox.package_indexes import config_folder
from wakeful.sandbox.process import Launch

_PNPM_STORE = "pnpm-store"


def cache_variables(home: Path) -> dict[str, str]:
    """Return variables that point at ~/.cache for the tools that keep their downloads elsewhere."""
    folders = {
        "npm_config_cache": "npm",
        "pnpm_config_store_dir": _PNPM_STORE,
        "YARN_GLOBAL_FOLDER": "yarn-berry",
        "GOMODCACHE": "go-modules",
        "CARGO_HOME": "cargo",
        "GRADLE_USER_HOME": "gradle",
    }
    if not (home / ".local/share/uv/python").exists():
        folders["UV_PYTHON_INSTALL_DIR"] = "pythons"
    return {name: str(home / ".cache" / folder) for name, folder in folders.items()}


def mount_pnpm_config(table: MountTable, home: Path, private: Path) -> None:
    """Add a config file that points pnpm's store at the cache.

    A variable will not do: pnpm before 11 reads only npm's, and npm warns of those it does not
    know.
    """
    (private / "pnpmrc").write_text(f"store-dir={home / '.cache' / _PNPM_STORE}\n")
    # Only some commands inherit XDG_CONFIG_HOME, so the file goes in both places.
    for folder in (home.resolve() / ".config", config_folder()):
        if table.is_private(folder / "pnpm/rc"):
            table.put(folder / "pnpm/rc", Mount("read", private / "pnpmrc"))


class DownloadCache:
    """One project's shared downloads, which a sandbox sees as ~/.cache."""

    def __init__(self, mirror: Mirror) -> None:
        self._folder = mirror.path.parent / "caches"
        self._downloads = self._folder / "downloads"
        self._marker = self._folder / "filled"

    def is_filled(self, base: Sha, setup: str) -> bool:
        """Return whether the cache was last filled by this setup command on this commit."""
        return self._marker.exists() and self._marker.read_text() == _key(base, setup)

    def mark_filled(self, base: Sha, setup: str) -> None:
        self._marker.write_text(_key(base, setup))

    @asynccontextmanager
    async def lock_for_filling(self) -> AsyncIterator[tuple[Path, Mount]]:
        """Lock the cache, and yield a temporary folder and a writable mount of the downloads."""
        self._downloads.mkdir(parents=True, exist_ok=True)
        folder = self._folder / "filling"
        async with lock(self._folder / "lock"):
            await remove_folder(folder)
            try:
                yield folder, Mount("private", self._downloads)
            finally:
                await remove_folder(folder)

    async def private_mount(self, private: Path) -> Mount:
        """Return a mount of the downloads whose changes all go to a folder under `private`.

        It is an overlay where the machine supports that, and otherwise a copy. It is an empty
        folder if the cache has never been filled.
        """
        layer, copy = private / "cache-layer", private / "cache"
        if not copy.exists() and self._marker.exists():
            if layer.exists() or await bubblewrap.supports_overlay(private):
                layer.mkdir(exist_ok=True)
                return Mount("overlay", layer, self._downloads)
            await self._copy_to(copy)
        copy.mkdir(exist_ok=True)
        return Mount("private", copy)

    async def _copy_to(self, copy: Path) -> None:
        partial = copy.with_suffix(".partial")
        await remove_folder(partial)
        command = ["cp", "-a", "--reflink=auto", str(self._downloads), str(partial)]
        async with lock(self._folder / "lock"):
            result = await process.run(Launch(command, self._folder, os.environ), timeout=None)
        # Use only a complete copy, since package managers trust whatever entries they find.
        if result.status == 0:
            partial.rename(copy)


def _key(base: Sha, setup: str) -> str:
    return hashlib.sha256(os.fsencode(f"{base} {setup}")).hexdigest()
