"""Downloads that a project's sandboxes share.

Only setup on base writes them. Every other command has a layer or a copy of its own, because
gates run the coder's code too: a build script in one review must not reach the next.
"""

import hashlib
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from wakeful.domain.model import Sha
from wakeful.foundation.locks import lock
from wakeful.git.mirror import Mirror
from wakeful.git.removal import remove
from wakeful.sandbox import bubblewrap, process
from wakeful.sandbox.mount_table import Mount, MountTable
from wakeful.sandbox.package_indexes import config_folder
from wakeful.sandbox.process import Launch

_PNPM_STORE = "pnpm-store"


def cache_variables(home: Path) -> dict[str, str]:
    """Sends to ~/.cache the tools that keep their downloads elsewhere."""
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
    """pnpm before 11 reads only npm's variables, and npm warns of one that it does not know."""
    (private / "pnpmrc").write_text(f"store-dir={home / '.cache' / _PNPM_STORE}\n")
    # XDG_CONFIG_HOME reaches only some commands.
    for folder in (home.resolve() / ".config", config_folder()):
        if table.is_private(folder / "pnpm/rc"):
            table.put(folder / "pnpm/rc", Mount("read", private / "pnpmrc"))


class DownloadCache:
    def __init__(self, mirror: Mirror) -> None:
        self._folder = mirror.path.parent / "caches"
        self._downloads = self._folder / "downloads"
        self._marker = self._folder / "filled"

    def is_filled(self, base: Sha, setup: str) -> bool:
        return self._marker.exists() and self._marker.read_text() == _key(base, setup)

    def mark_filled(self, base: Sha, setup: str) -> None:
        self._marker.write_text(_key(base, setup))

    @asynccontextmanager
    async def lock_for_filling(self) -> AsyncIterator[tuple[Path, Mount]]:
        """For one process at a time: a folder to work in, and the downloads, writable."""
        self._downloads.mkdir(parents=True, exist_ok=True)
        folder = self._folder / "filling"
        async with lock(self._folder / "lock"):
            await remove(folder)
            try:
                yield folder, Mount("private", self._downloads)
            finally:
                await remove(folder)

    async def private_mount(self, private: Path) -> Mount:
        """The downloads, with every change going to a folder under `private`."""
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
        await remove(partial)
        command = ["cp", "-a", "--reflink=auto", str(self._downloads), str(partial)]
        async with lock(self._folder / "lock"):
            result = await process.run(Launch(command, self._folder, os.environ), timeout=None)
        # Half a cache is worse than none: tools trust the entries that they find.
        if result.status == 0:
            partial.rename(copy)


def _key(base: Sha, setup: str) -> str:
    return hashlib.sha256(os.fsencode(f"{base} {setup}")).hexdigest()
