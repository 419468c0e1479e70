"""The cache of downloaded packages that a project's sandboxes share.

Only the setup command, run on base, writes to it. Every other command gets its own overlay or copy.
That includes gates, since they run the coder's code too: a build script in one review must not
affect the next.
"""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from uuid import uuid4

from wakeful.foundation.locks import lock
from wakeful.foundation.threads import run_to_completion
from wakeful.git.folder_copies import Original, copy_path
from wakeful.git.mirror import Mirror
from wakeful.git.removal import remove_folder
from wakeful.sandbox.backends import choose_backend
from wakeful.sandbox.mount_table import Mount, MountTable
from wakeful.sandbox.package_indexes import config_folder

_PNPM_STORE = "pnpm-store"
_LAYER, _COPY = "cache-layer", "cache"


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
    (private / "pnpmrc").write_text(f"store-dir=~/.cache/{_PNPM_STORE}\n")
    # Only some commands inherit XDG_CONFIG_HOME, so the file goes in both places.
    usual = "Library/Preferences" if sys.platform == "darwin" else ".config"
    for folder in (home.resolve() / usual, config_folder()):
        if table.is_private(folder / "pnpm/rc"):
            table.put(folder / "pnpm/rc", Mount("read", private / "pnpmrc"))


def copy_private_downloads(source: Path, private: Path) -> None:
    """Copy what `private_mount` stored under one folder to another, which has no mount yet."""
    private.mkdir(exist_ok=True)
    for name in (_LAYER, _COPY):
        if (source / name).exists():
            # Package managers trust whatever entries they find, so no part of a copy may remain.
            copy_path(source / name, private / f"{name}.partial")
            (private / f"{name}.partial").rename(private / name)


class DownloadCache:
    """One project's shared downloads, which a sandbox sees as ~/.cache."""

    def __init__(self, mirror: Mirror) -> None:
        self._project_folder = mirror.path.parent
        self._folder = mirror.path.parent / "caches"
        self._downloads = self._folder / "downloads"
        self._marker = self._folder / "filled"
        """Names the cache's present content, so that copies of an earlier one are not reused."""

    @asynccontextmanager
    async def lock_for_filling(self) -> AsyncIterator[tuple[Path, Mount]]:
        """Lock the cache, and yield a temporary folder and a writable mount of the downloads."""
        self._downloads.mkdir(parents=True, exist_ok=True)
        filling = self._folder / "filling"
        async with lock(self._folder / "lock"):
            await remove_folder(filling)
            try:
                # No checkout has a longer path, so there is room to replace it in a binary file.
                yield filling / uuid4().hex.ljust(80, "0"), Mount("private", self._downloads)
            finally:
                await remove_folder(filling)

    def begin_change(self) -> None:
        """Stop reusing copies of the downloads, which are to change. The caller holds the lock."""
        if self._marker.exists():
            self._original().discard_copies()
        self._marker.write_text(uuid4().hex)

    def show_original(self, table: MountTable) -> None:
        """Show the downloads read-only, if what setup installs links to them by their real path."""
        table.show([] if choose_backend().HAS_MOUNTS else [self._downloads])

    async def private_mount(self, tree: Path, private: Path) -> Mount:
        """Return a mount of the downloads whose changes all go to a folder under `private`.

        It is an overlay where the machine supports that, and otherwise a copy. It is an empty
        folder if the cache has never been filled.
        """
        layer, copy = private / _LAYER, private / _COPY
        if not copy.exists() and self._marker.exists():
            if layer.exists() or await choose_backend().supports_overlay(private):
                layer.mkdir(exist_ok=True)
                return Mount("overlay", layer, self._downloads)
            async with lock(self._folder / "lock"):
                places = {self._downloads.name: copy}
                # Use only a complete copy, since package managers trust whatever entries they find.
                with suppress(OSError):
                    await run_to_completion(self._original().lend, tree, "downloads", places)
        copy.mkdir(exist_ok=True)
        return Mount("private", copy)

    def _original(self) -> Original:
        return Original(self._project_folder, self._folder, f"downloads-{self._marker.read_text()}")
