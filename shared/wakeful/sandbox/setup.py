"""Sets a checkout up, by installing once on base and copying the result wherever that is right.

A checkout that has the same files as base, as far as setup read them, gets a copy of base's
installation. If it differs in a way that only adds to that, setup then runs on top. Otherwise setup
runs from scratch, because no package manager reliably takes out what a change has dropped. A job's
later checkouts of that commit then get a copy of the result, which is taken before any test runs.
"""

import asyncio
import hashlib
import os
import shlex
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from wakeful.domain.model import Sha
from wakeful.foundation.locks import lock
from wakeful.foundation.threads import run_to_completion
from wakeful.git.checkout import check_out
from wakeful.git.checkout_pool import keep_as_spare
from wakeful.git.copied_files import CopiedFiles
from wakeful.git.folder_copies import copy_path
from wakeful.git.mirror import Mirror
from wakeful.git.removal import remove_path
from wakeful.sandbox.backends import choose_backend
from wakeful.sandbox.download_cache import DownloadCache, copy_private_downloads
from wakeful.sandbox.host_tools import HostTools
from wakeful.sandbox.installations import Installation, InstallationStore
from wakeful.sandbox.mount_table import Mount
from wakeful.sandbox.process import Exit, Sink
from wakeful.sandbox.setup_inputs import Difference, SetupInputs, SetupWatcher
from wakeful.sandbox.variables import variables_that_matter
from wakeful.settings import Settings
from wakeful.toolchain import Toolchain, in_folder
from wakeful.toolchain.setup_steps import SetupSteps

_INTERPRETERS = ("python3", "python", "node")
_COMPILE_SECONDS = 30
_DOWNLOAD_SECONDS = 300


class SetupTarget(Protocol):
    """What setup needs of a `Sandbox`, whose module imports this one."""

    tree: Path
    commit: Sha | None
    job_folder: Path | None
    private_folder: Path

    @property
    def home(self) -> Path: ...

    async def run(
        self, command: str, *, timeout: float | None, log: Sink | None = None
    ) -> Exit: ...


OpenBase = Callable[[Path, Mount], SetupTarget]
"""Makes a sandbox for the checkout in a folder, with this mount for its downloads."""


class _Failure(Struct, frozen=True):
    """How setup failed on base, and all of base's files."""

    ended: Exit
    base: SetupInputs


class Setup(Struct, frozen=True):
    """One project's setup, as it is to run now."""

    settings: Settings
    mirror: Mirror
    copied: CopiedFiles
    host: HostTools
    toolchain: Toolchain
    steps: SetupSteps
    log: Sink | None

    async def run_in(self, target: SetupTarget, open_base: OpenBase) -> Exit:
        """Set a new checkout up, after installing on base if that has yet to be done."""
        if (base := self.toolchain.commit) is None:
            return await self._run(target, self.steps.whole)
        store = InstallationStore(self.mirror.path.parent, self._key())
        found = await asyncio.to_thread(store.load)
        difference = await self._compare(found, target)
        if found is None or self._is_outdated(found, difference):
            made = await self._install_on_base(base, store, open_base)
            if isinstance(made, _Failure):
                was_stopped = made.ended.status is None
                if was_stopped or not await asyncio.to_thread(made.base.compare, target.tree):
                    return made.ended
                self._say("Setup fails on base, so it now runs in this checkout.")
                return await self._run(target, self.steps.whole)
            found, difference = made, await self._compare(made, target)
        if not found.has_files:
            return await self._run(target, self.steps.whole)
        if difference and difference.needs == "install":
            return await self._install_for_commit(target, difference.reason)
        return await self._reuse(found, difference, target)

    async def _install_for_commit(self, target: SetupTarget, reason: str) -> Exit:
        """Install from scratch, unless this job has done that for the same commit already."""
        announce = partial(self._say, f"Installing from scratch, because {reason}.")
        if target.job_folder and target.commit and self.steps.only_installs:
            store = InstallationStore(target.job_folder, f"{self._key()}-{target.commit}")
            downloads = target.job_folder / f"downloads-{target.commit}"
            async with lock(target.job_folder / "installing"):
                if (found := await asyncio.to_thread(store.load)) is None:
                    announce()
                    return await self._install_and_copy(target, target.commit, store, downloads)
            difference = await self._compare(found, target)
            if found.has_files and not (difference and difference.needs == "install"):
                try:
                    await run_to_completion(
                        copy_private_downloads, downloads, target.private_folder
                    )
                except OSError as error:
                    self._say(f"What setup downloaded cannot be copied: {error}")
                else:
                    return await self._reuse(found, difference, target, "for this commit")
        announce()
        return await self._run(target, self.steps.whole)

    async def _install_and_copy(
        self, target: SetupTarget, commit: Sha, store: InstallationStore, downloads: Path
    ) -> Exit:
        """Run setup in the checkout, and keep a copy of what it installs and downloads."""
        watcher = await run_to_completion(SetupWatcher, target.tree)
        if (ended := await self._run(target, self.steps.install)).status != 0:
            return ended
        inputs, added = await run_to_completion(watcher.finish)
        keep = partial(store.keep, commit, inputs, target.tree, target.home)
        try:
            await run_to_completion(remove_path, downloads)
            await run_to_completion(copy_private_downloads, target.private_folder, downloads)
            entries = self._choose_entries(target.tree, inputs, added)
            await run_to_completion(keep, entries, copy_path)
        except OSError as error:
            self._say(f"What setup installed cannot be kept: {error}")
        return await self._run(target, self.steps.rest) if self.steps.rest else ended

    async def _reuse(
        self,
        installation: Installation,
        difference: Difference | None,
        target: SetupTarget,
        source: str = "on base",
    ) -> Exit:
        """Copy an installation in, and run whatever part of setup is still needed."""
        steps = self.steps
        try:
            await run_to_completion(installation.copy_into, target.tree, target.home)
        except OSError as error:
            self._say(f"Installing from scratch, because the files cannot be copied: {error}")
            return await self._run(target, steps.whole)
        if steps.only_installs and difference is None:
            self._say(f"Copied what setup installed {source}.")
            return await self._run(target, steps.rest) if steps.rest else Exit(0, "")
        because = f", because {difference.reason}" if difference else ""
        self._say(f"Running setup on a copy of what it installed {source}{because}.")
        ended = await self._run(target, steps.update)
        if ended.status in (0, None):
            return ended
        self._say("That failed. Installing from scratch, in case setup cannot run twice.")
        await run_to_completion(installation.remove_from, target.tree)
        ended = await self._run(target, steps.whole)
        if ended.status == 0 and not steps.only_installs:
            installation.mark_unusable()
        return ended

    async def _compare(self, found: Installation | None, target: SetupTarget) -> Difference | None:
        return await asyncio.to_thread(found.compare, target.tree) if found else None

    def _is_outdated(self, found: Installation, difference: Difference | None) -> bool:
        """Return whether base has moved, and installing there again may save later installs."""
        is_useful = found.has_files or self.host.table is not None
        is_unfit = difference is not None and difference.needs == "install"
        return found.commit != self.toolchain.commit and is_unfit and is_useful

    async def _install_on_base(
        self, base: Sha, store: InstallationStore, open_base: OpenBase
    ) -> Installation | _Failure:
        """Run setup in a new checkout of base, with write access to the shared downloads."""
        cache = DownloadCache(self.mirror)
        async with cache.lock_for_filling() as (folder, downloads):
            if (found := await asyncio.to_thread(store.load)) and found.commit == base:
                return found
            self._say("Installing on base, for later checkouts to reuse.")
            cache.begin_change()
            await check_out(self.mirror, base, folder / "tree")
            trusted = open_base(folder, downloads)
            self.copied.write_into(trusted.tree)
            watcher = await run_to_completion(SetupWatcher, trusted.tree)
            if (ended := await self._run(trusted, self.steps.install)).status != 0:
                return _Failure(ended, watcher.everything)
            inputs, added = await run_to_completion(watcher.finish)
            entries = self._choose_entries(trusted.tree, inputs, added)
            await _compile_virtualenvs(trusted, entries)
            keep = partial(store.keep, base, inputs, trusted.tree, trusted.home)
            try:
                installation = await run_to_completion(keep, entries)
            except OSError as error:
                self._say(f"What setup installed cannot be kept: {error}")
                return await run_to_completion(keep, [])
            await self._download_the_rest(installation, trusted)
            return installation

    def _choose_entries(self, tree: Path, inputs: SetupInputs, added: list[bytes]) -> list[bytes]:
        """Return the paths to keep, or none if copying them would not reproduce what setup did."""
        edited = sorted(inputs.edited)
        are_files = all(p in inputs.read and (tree / os.fsdecode(p)).is_file() for p in edited)
        # An unknown command runs again on top, and would make its edits a second time.
        return [*added, *edited] if not edited or (are_files and self.steps.only_installs) else []

    async def _download_the_rest(self, installation: Installation, trusted: SetupTarget) -> None:
        """Fill the download cache for the rest of setup and for the linters."""
        tools = [tool for tool in self.toolchain.lint if tool.download]
        if self.host.table is None or not (tools or self.steps.rest):
            return
        with suppress(OSError):
            await run_to_completion(installation.copy_into, trusted.tree, trusted.home)
        if self.steps.rest:
            await trusted.run(self.steps.rest, timeout=self.settings.test_timeout)
        for tool in tools:
            await trusted.run(
                in_folder(tool.download or "", tool.folder), timeout=_DOWNLOAD_SECONDS
            )
        keep_as_spare(self.mirror, trusted.tree)

    def _key(self) -> str:
        """Return a digest of all that can affect what setup makes, apart from the commit."""
        settings, path = self.settings, os.pathsep.join(map(str, self.host.path_folders))
        found = filter(None, (shutil.which(name, path=path) for name in _INTERPRETERS))
        interpreters = [(str(file), file.stat().st_mtime_ns) for file in map(Path, found)]
        variables = variables_that_matter(settings.env, confined=self.host.table is not None)
        downloads = [(tool.download, tool.folder) for tool in self.toolchain.lint]
        inputs = (
            *(choose_backend().NAME, settings.allow_hosts),
            *(self.steps, settings.mount, self.copied.digest, downloads, self.host.table is None),
            *(path, interpreters, variables, self.host.index_variables, self.mirror.path),
        )
        return hashlib.sha256(ascii(inputs).encode()).hexdigest()[:16]

    async def _run(self, target: SetupTarget, command: str) -> Exit:
        return await target.run(command, timeout=self.settings.test_timeout, log=self.log)

    def _say(self, text: str) -> None:
        if self.log:
            self.log(f"{text}\n")


async def _compile_virtualenvs(trusted: SetupTarget, entries: list[bytes]) -> None:
    """Compile the installed Python packages, which uv leaves to every first run of the tests."""
    for name in map(os.fsdecode, entries):
        if os.path.lexists(trusted.tree / name / "pyvenv.cfg"):
            python = [f"./{name}/bin/python", "-I", "-S"]
            command = shlex.join([*python, "-m", "compileall", "-qq", "-j0", f"./{name}/lib"])
            await trusted.run(command, timeout=_COMPILE_SECONDS)
