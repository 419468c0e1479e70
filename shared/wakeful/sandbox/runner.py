"""The Sandbox class, which runs commands in one checkout."""

import asyncio
import os
import shutil
import sys
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from msgspec import Struct
from ruff.__main__ import find_ruff_bin  # type: ignore[import-untyped]
from uv import find_uv_bin

from wakeful.domain.model import Sha
from wakeful.foundation.errors import InvalidError
from wakeful.git.copied_files import NO_COPIED_FILES, CopiedFiles
from wakeful.git.mirror import Mirror
from wakeful.sandbox import bubblewrap, policy, process
from wakeful.sandbox.download_cache import DownloadCache, cache_variables, mount_pnpm_config
from wakeful.sandbox.host_tools import HostTools, inspect_host
from wakeful.sandbox.mount_table import Mount, MountTable
from wakeful.sandbox.process import Exit, Launch, Peer, Sink
from wakeful.sandbox.setup import Setup
from wakeful.sandbox.variables import FIXED_VARIABLES, assigned_variables, inherited_variables
from wakeful.settings import Settings
from wakeful.toolchain import Toolchain
from wakeful.toolchain.setup_steps import split_setup

Role = Literal["coder", "gate"]


class Grant(Struct, frozen=True):
    """What one command may see beyond the project's settings, such as a coder's login."""

    variables: tuple[str, ...] = ()
    """The variables to pass on, as names or as patterns such as ANTHROPIC_*."""
    read: tuple[Path, ...] = ()
    write: tuple[Path, ...] = ()
    """`read` and `write` list files or folders. Those that do not exist are skipped."""
    stand_ins: Mapping[Path, Path] = {}
    """For a folder of the user's, another that takes its place. See `Sandbox.hidden_folder`."""


_NO_GRANT = Grant()


class _Environment(Struct, frozen=True):
    """What all the commands of one sandbox share."""

    variables: dict[str, str]
    table: MountTable | None
    """The mounts, or None if commands run unconfined."""


class Sandbox:
    """Runs commands that can write to `tree`, which is the checkout, and to `scratch`.

    The commands share a home folder and a /tmp that start empty. Those are stored beside `scratch`,
    so the caller cleans up by removing its parent folder. If the `sandbox` setting is "off", or is
    "auto" on a machine where bubblewrap does not work, commands run unconfined.
    """

    def __init__(
        self,
        *,
        settings: Settings,
        role: Role,
        mirror: Mirror,
        tree: Path,
        scratch: Path,
        copied: CopiedFiles = NO_COPIED_FILES,
        commit: Sha | None = None,
        job_folder: Path | None = None,
    ) -> None:
        """`copied` is for the checkout of base in which `set_up` installs first."""
        self.tree = tree
        self.scratch = scratch
        self.commit = commit
        """The commit whose dependencies the checkout declares, if the caller has said."""
        self.job_folder = job_folder
        """A folder above the checkout, in which a job's checkouts may share an installation."""
        self.wrappers: list[Callable[[str], str]] = []
        """Functions that rewrite each shell command before it runs, such as to measure coverage."""
        self._settings = settings
        self._role = role
        self._copied = copied
        self._mirror = mirror
        # This is outside scratch, where a command could replace a mount's source with a link.
        self.private_folder = scratch.with_name(f"{scratch.name}.private")
        self._cache = DownloadCache(mirror)
        self._downloads: Mount | None = None
        self._environment: _Environment | None = None
        self._preparing = asyncio.Lock()
        scratch.mkdir(parents=True, exist_ok=True)

    async def set_up(self, toolchain: Toolchain, *, log: Sink | None = None) -> Exit:
        """Give a new checkout what the setup command makes, by copying that from base if possible.

        Call this before any other command runs in the checkout.
        """
        if (steps := split_setup(toolchain)) is None:
            return Exit(0, "")
        confined = await self.is_confined()
        host = await inspect_host(self._settings, self._mirror, confined=confined)
        self._prepare_program_folders()
        setup = Setup(self._settings, self._mirror, self._copied, host, toolchain, steps, log)
        return await setup.run_in(self, self._for_base)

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
        grant: Grant = _NO_GRANT,
    ) -> Exit:
        """Run a shell command or a list of arguments until it exits or times out.

        `log` receives all output as it arrives. If `stdout` is given, standard output goes only
        there.
        """
        launch = await self._build_launch(command, variables or {}, network, grant)
        return await process.run(launch, timeout=timeout, stdin=stdin, log=log, stdout=stdout)

    @asynccontextmanager
    async def spawn(
        self,
        command: str | Sequence[str],
        *,
        variables: Mapping[str, str] | None = None,
        log: Sink | None = None,
        grant: Grant = _NO_GRANT,
    ) -> AsyncIterator[Peer]:
        """Keep a command running for the length of the block."""
        launch = await self._build_launch(command, variables or {}, True, grant)
        async with process.spawn(launch, log=log) as peer:
            yield peer

    @property
    def home(self) -> Path:
        """Where the private home folder of confined commands is stored."""
        return self.private_folder / "home"

    @contextmanager
    def hidden_folder(self) -> Iterator[Path]:
        """Yield a temporary folder that a confined command sees only if it is granted."""
        self.private_folder.mkdir(exist_ok=True)
        with TemporaryDirectory(dir=self.private_folder, ignore_cleanup_errors=True) as folder:
            yield Path(folder)

    def _for_base(self, folder: Path, downloads: Mount) -> "Sandbox":
        """Return a sandbox for the checkout of base in `folder`, which may fill the downloads."""
        tree, scratch = folder / "tree", folder / "scratch"
        trusted = Sandbox(
            settings=self._settings, role="gate", mirror=self._mirror, tree=tree, scratch=scratch
        )
        trusted._downloads = downloads
        return trusted

    async def _build_launch(
        self, command: str | Sequence[str], extra: Mapping[str, str], network: bool, grant: Grant
    ) -> Launch:
        """Combine the command with its variables and, if it is confined, with bubblewrap.

        From lowest priority to highest, the variables are the inherited ones, the sandbox's own,
        those that the grant or the `env` setting assigns, and `extra`.
        """
        async with self._preparing:
            base = self._environment = self._environment or await self._prepare()
        for wrap in self.wrappers:
            command = wrap(command) if isinstance(command, str) else command
        arguments = ["/bin/sh", "-c", command] if isinstance(command, str) else command
        requested = [*grant.variables, *self._settings.env]
        merged = inherited_variables(requested, confined=base.table is not None)
        assigned = assigned_variables(requested)
        merged |= {name: value for name, value in base.variables.items() if name not in assigned}
        merged |= extra
        if base.table is None:
            return Launch(arguments, self.tree, merged)
        table = base.table.copy()
        for point, folder in grant.stand_ins.items():
            table.stand_in(point, folder)
        table.show(grant.read)
        table.show(grant.write, "write")
        reaper = bubblewrap.reaper_command(table, self.tree, network=network)
        return Launch(arguments, self.tree, merged, reaper)

    async def is_confined(self) -> bool:
        if self._settings.sandbox == "off":
            return False
        problem = await bubblewrap.sandbox_problem()
        if problem and self._settings.sandbox == "required":
            raise InvalidError(f"The sandbox is required, and there is none. {problem}")
        return problem is None

    async def _prepare(self) -> _Environment:
        """Work out the variables and mounts that all commands share. This runs once."""
        host = await inspect_host(self._settings, self._mirror, confined=await self.is_confined())
        variables = self._base_variables(host)
        if host.table is None:
            return _Environment(variables, None)
        home, private = Path.home(), self.private_folder
        table = policy.project_mounts(self._settings, self._mirror, host.table, private)
        downloads = self._downloads or await self._cache.private_mount(self.tree, private)
        table.put(home.resolve() / ".cache", downloads)
        mount_pnpm_config(table, home, private)
        table.show(private / name for name in ("bin", "bin/uv", "bin/ruff"))
        table.show([self.tree, self.scratch], "write")
        return _Environment({"HOME": str(home)} | cache_variables(home) | variables, table)

    def _base_variables(self, host: HostTools) -> dict[str, str]:
        """Return the variables that Wakeful sets, and prepare the folders that it puts on PATH."""
        programs = self._prepare_program_folders()
        variables = FIXED_VARIABLES | host.index_variables
        variables["PATH"] = os.pathsep.join(
            map(str, [*programs, *host.path_folders, self.private_folder / "bin"])
        )
        if sys.platform == "linux":
            # Through a hard link, an edit in one virtualenv would reach the cache and the others.
            variables["UV_LINK_MODE"] = "copy"
        if editable := host.editable_paths:
            variables["PYTHONPATH"] = os.pathsep.join(str(self.tree / path) for path in editable)
        return variables

    def _prepare_program_folders(self) -> list[Path]:
        """Return the checkout's folders of programs, and the first time, make Wakeful's own."""
        where = Path(self._settings.folder or ".")
        # A workspace installs its programs above the folders of its members.
        places = [self.tree / place for place in (where, *where.parents)]
        checkout_bins = [p / name for p in places for name in (".venv/bin", "node_modules/.bin")]
        tools = self.private_folder / "bin"
        if not tools.exists():
            if self._role == "gate":
                # These come first on PATH, so a commit that includes them could replace any
                # program. Setup recreates them.
                for folder in checkout_bins:
                    _remove_program_folder(self.tree, folder)
            tools.mkdir(parents=True)
            # Link to these alone, since their folder also holds Wakeful's own Python.
            (tools / "uv").symlink_to(find_uv_bin())
            (tools / "ruff").symlink_to(find_ruff_bin())
        return checkout_bins


def _remove_program_folder(tree: Path, folder: Path) -> None:
    """Delete a folder without following a link that stands in for it or for one above it."""
    for link in (*reversed(folder.parents), folder):
        if tree in link.parents and link.is_symlink():
            link.unlink()
    shutil.rmtree(folder, ignore_errors=True)
