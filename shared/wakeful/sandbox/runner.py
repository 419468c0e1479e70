"""Runs commands in one checkout."""

import asyncio
import os
import shutil
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Literal

from msgspec import Struct
from uv import find_uv_bin

from wakeful.domain.model import Sha
from wakeful.foundation.errors import InvalidError
from wakeful.git.checkout import check_out
from wakeful.git.mirror import Mirror
from wakeful.sandbox import bubblewrap, policy, process
from wakeful.sandbox.download_cache import DownloadCache, cache_variables, show_pnpm_store
from wakeful.sandbox.host_tools import Host, survey
from wakeful.sandbox.mount_table import Mount, MountTable
from wakeful.sandbox.process import Exit, Launch, Peer, Sink
from wakeful.sandbox.variables import FIXED, inherited
from wakeful.settings import Settings
from wakeful.toolchain import Toolchain

Role = Literal["coder", "gate"]


class Grant(Struct, frozen=True):
    """What one command may see beyond the project's settings, such as a coder's login."""

    variables: tuple[str, ...] = ()
    """Names, or patterns such as ANTHROPIC_*."""
    read: tuple[Path, ...] = ()
    write: tuple[Path, ...] = ()
    """Files or folders, seen under their own names. Those that do not exist are skipped."""


NOTHING = Grant()


class _Surroundings(Struct, frozen=True):
    variables: dict[str, str]
    view: MountTable | None
    """None where there is no sandbox."""


class Sandbox:
    """Commands can write `tree` and `scratch`. They share a home and a /tmp that start empty.

    Those are kept in a folder beside `scratch`, so the caller removes the folder above it.
    """

    def __init__(
        self,
        *,
        settings: Settings,
        role: Role,
        mirror: Mirror,
        tree: Path,
        scratch: Path,
    ) -> None:
        self.tree = tree
        self.scratch = scratch
        self._settings = settings
        self._role = role
        self._mirror = mirror
        # Not under scratch, where a command could swap the source of a mount for a link.
        self._private = scratch.with_name(f"{scratch.name}.private")
        self._cache = DownloadCache(mirror)
        self._downloads: Mount | None = None
        self._surroundings: _Surroundings | None = None
        self._preparing = asyncio.Lock()
        scratch.mkdir(parents=True, exist_ok=True)

    async def set_up(self, toolchain: Toolchain, *, log: Sink | None = None) -> Exit:
        """Run the setup command, if there is one, with the downloads that it needed on base."""
        setup, base = toolchain.setup, toolchain.commit
        if setup is None:
            return Exit(0, "")
        if base and await self._is_confined() and not self._cache.is_filled(base, setup):
            filled = await self._fill_cache(base, setup)
            if filled.status is None:
                return filled
        return await self.run(setup, timeout=self._settings.test_timeout, log=log)

    async def run(
        self,
        command: str | Sequence[str],
        *,
        timeout: float | None,
        stdin: bytes = b"",
        variables: Mapping[str, str] | None = None,
        log: Sink | None = None,
        stdout: Sink | None = None,
        network: bool = True,
        grant: Grant = NOTHING,
    ) -> Exit:
        """Run a shell command or a list of arguments. `stdout` takes that stream apart."""
        launch = await self._launch(command, variables or {}, network, grant)
        return await process.run(launch, timeout=timeout, stdin=stdin, log=log, stdout=stdout)

    @asynccontextmanager
    async def spawn(
        self,
        command: str | Sequence[str],
        *,
        variables: Mapping[str, str] | None = None,
        log: Sink | None = None,
        grant: Grant = NOTHING,
    ) -> AsyncIterator[Peer]:
        """Keep a command running for the length of the block."""
        launch = await self._launch(command, variables or {}, True, grant)
        async with process.spawn(launch, log=log) as peer:
            yield peer

    async def _launch(
        self,
        command: str | Sequence[str],
        variables: Mapping[str, str],
        network: bool,
        grant: Grant,
    ) -> Launch:
        async with self._preparing:
            around = self._surroundings = self._surroundings or await self._prepare()
        arguments = ["/bin/sh", "-c", command] if isinstance(command, str) else command
        asked = [*grant.variables, *self._settings.env]
        found = inherited(asked, confined=around.view is not None)
        assigned = {entry.partition("=")[0].strip() for entry in asked if "=" in entry}
        found |= {name: text for name, text in around.variables.items() if name not in assigned}
        found |= variables
        if around.view is None:
            return Launch(arguments, self.tree, found)
        view = around.view.copy()
        view.show(grant.read)
        view.show(grant.write, "write")
        guard = bubblewrap.guard_command(view, self.tree, network=network)
        return Launch(arguments, self.tree, found, guard)

    async def _is_confined(self) -> bool:
        if self._settings.sandbox == "off":
            return False
        problem = await bubblewrap.sandbox_problem()
        if problem and self._settings.sandbox == "required":
            raise InvalidError(f"The sandbox is required, and there is none. {problem}")
        return problem is None

    async def _prepare(self) -> _Surroundings:
        host = await survey(self._settings, self._mirror, confined=await self._is_confined())
        variables = self._variables(host)
        if host.view is None:
            return _Surroundings(variables, None)
        view = policy.project_view(self._settings, self._mirror, host.view, self._private)
        home = Path.home()
        downloads = self._downloads or await self._cache.borrow(self._private)
        view.put(home.resolve() / ".cache", downloads)
        show_pnpm_store(view, home, self._private)
        view.show([self._private / "bin", self._private / "bin/uv"])
        view.show([self.tree, self.scratch], "write")
        return _Surroundings({"HOME": str(home)} | cache_variables(home) | variables, view)

    def _variables(self, host: Host) -> dict[str, str]:
        first = [self.tree / ".venv/bin", self.tree / "node_modules/.bin"]
        tools = self._private / "bin"
        if not tools.exists():
            if self._role == "gate":
                # These come first on PATH, so a commit that brought them could stand in for any
                # program. Setup makes them anew.
                for folder in first:
                    _discard(folder)
            tools.mkdir(parents=True)
            # Wakeful's own folder of programs stays off PATH: it has a python too.
            (tools / "uv").symlink_to(find_uv_bin())
        found = FIXED | host.index_variables
        found["PATH"] = os.pathsep.join(map(str, [*first, *host.programs, tools]))
        if sys.platform == "linux":
            # Through a hard link, an edit in one virtualenv would reach the cache and the others.
            found["UV_LINK_MODE"] = "copy"
        if editable := host.editable:
            found["PYTHONPATH"] = os.pathsep.join(str(self.tree / folder) for folder in editable)
        return found

    async def _fill_cache(self, base: Sha, setup: str) -> Exit:
        async with self._cache.filling() as (place, downloads):
            if self._cache.is_filled(base, setup):
                return Exit(0, "")
            await check_out(self._mirror, base, place / "tree")
            trusted = Sandbox(
                settings=self._settings,
                role="gate",
                mirror=self._mirror,
                tree=place / "tree",
                scratch=place / "scratch",
            )
            trusted._downloads = downloads
            ended = await trusted.run(setup, timeout=self._settings.test_timeout)
            if ended.status == 0:
                self._cache.mark_filled(base, setup)
            return ended


def _discard(folder: Path) -> None:
    for link in (folder.parent, folder):
        if link.is_symlink():
            link.unlink()
    shutil.rmtree(folder, ignore_errors=True)
