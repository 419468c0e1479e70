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
from msgspec.structs import replace
from ruff.__main__ import find_ruff_bin  # type: ignore[import-untyped]
from uv import find_uv_bin

from wakeful.domain.model import Sha
from wakeful.git.copied_files import NO_COPIED_FILES, CopiedFiles
from wakeful.git.mirror import Mirror
from wakeful.sandbox import policy, process
from wakeful.sandbox.backends import choose_backend, explain_unconfined
from wakeful.sandbox.download_cache import DownloadCache, cache_variables, mount_pnpm_config
from wakeful.sandbox.host_tools import HostTools, inspect_host
from wakeful.sandbox.mount_table import Mount, MountTable
from wakeful.sandbox.network import listen
from wakeful.sandbox.network.index_hosts import find_index_hosts
from wakeful.sandbox.network.proxy import run_proxy
from wakeful.sandbox.network.rules import HostRules, explain_refusals
from wakeful.sandbox.process import CommandLimits, Exit, Launch, Peer, Sink
from wakeful.sandbox.setup import Setup
from wakeful.sandbox.system_files import script_command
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
    hosts: tuple[str, ...] = ()
    """The hosts or URLs to reach besides those of `allow_hosts`, if that is set."""


_NO_GRANT = Grant()


class _Environment(Struct, frozen=True):
    """What all the commands of one sandbox share."""

    variables: dict[str, str]
    table: MountTable | None
    """The mounts, or None if commands run unconfined."""
    hosts: Sequence[str] = ()
    """The only hosts that they may reach, or none if the network is open."""


class Sandbox:
    """Runs commands that can write to `tree`, which is the checkout, and to `scratch`.

    The commands share a home folder and a /tmp that start empty. Those are stored beside `scratch`,
    so the caller cleans up by removing its parent folder. If the `sandbox` setting is "off", or is
    "auto" on a machine that has no sandbox, commands run unconfined.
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
        base: Sha | None = None,
        refused_hosts: set[str] | None = None,
    ) -> None:
        """`copied` is for the checkout of base in which `set_up` installs first.

        `base` is the commit whose files may name package indexes for `allow_hosts`.
        """
        self.tree = tree
        self.scratch = scratch
        self.commit = commit
        """The commit whose dependencies the checkout declares, if the caller has said."""
        self.job_folder = job_folder
        """A folder above the checkout, in which a job's checkouts may share an installation."""
        self.wrappers: list[Callable[[str], str]] = []
        """Functions that rewrite each shell command before it runs, such as to measure coverage."""
        self.refused_hosts = set() if refused_hosts is None else refused_hosts
        """Collects the hosts that commands asked for, and that `allow_hosts` does not list."""
        self._base = base
        self._settings = settings
        self._role = role
        self._copied = copied
        self._mirror = mirror
        # This is outside scratch, where a command could replace a mount's source with a link.
        self.private_folder = scratch.with_name(f"{scratch.name}.private")
        private = (self.private_folder / name for name in policy.PRIVATE_NAMES)
        self.limits = CommandLimits(settings, [scratch, tree, *private])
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
        self._prepare_programs()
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
        """Run a shell command or a list of arguments until it exits, times out or passes a limit.

        `log` receives all output as it arrives. If `stdout` is given, standard output goes only
        there.
        """
        async with self._launch(command, variables or {}, network, grant) as (launch, refused):
            ended = await process.run(launch, timeout=timeout, stdin=stdin, log=log, stdout=stdout)
        if ended.status != 0 and refused:
            return replace(ended, output=f"{ended.output.rstrip()}\n{explain_refusals(refused)}")
        return ended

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
        async with (
            self._launch(command, variables or {}, True, grant) as (launch, _),
            process.spawn(launch, log=log) as peer,
        ):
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
            settings=self._settings,
            role="gate",
            mirror=self._mirror,
            tree=tree,
            scratch=scratch,
            base=self._base,
            refused_hosts=self.refused_hosts,
        )
        trusted._downloads = downloads
        return trusted

    @asynccontextmanager
    async def _launch(
        self, command: str | Sequence[str], extra: Mapping[str, str], network: bool, grant: Grant
    ) -> AsyncIterator[tuple[Launch, set[str]]]:
        """Yield how to start the command, and a set that collects the hosts that it is refused."""
        async with self._preparing:
            shared = self._environment = self._environment or await self._prepare()
        for wrap in self.wrappers:
            command = wrap(command) if isinstance(command, str) else command
        arguments = ["/bin/sh", "-c", command] if isinstance(command, str) else command
        variables = self._variables(shared, grant) | dict(extra)
        launch = Launch(arguments, self.tree, variables, limits=self.limits)
        if shared.table is None:
            yield launch, set()
            return
        table, confine = shared.table.copy(), choose_backend().confine
        for point, folder in grant.stand_ins.items():
            table.stand_in(point, folder)
        table.show(grant.read)
        table.show(grant.write, "write")
        if not (network and shared.hosts):
            yield await confine(launch, table, network=network), set()
            return
        rules = HostRules([*shared.hosts, *grant.hosts])
        # macOS has one loopback interface, which a sandbox shares with the host.
        ports = ",".join(map(str, rules.loopback_ports)) if sys.platform == "linux" else ""
        async with run_proxy(rules) as channel:
            arguments = [*script_command(listen.__file__), str(channel), ports, *arguments]
            launch = replace(launch, arguments=arguments, descriptors=[channel])
            try:
                yield await confine(launch, table, network=False), rules.refused
            finally:
                self.refused_hosts |= rules.refused

    def _variables(self, shared: _Environment, grant: Grant) -> dict[str, str]:
        """Return a command's variables.

        From lowest priority to highest, they are the inherited ones, the sandbox's own, and those
        that the grant or the `env` setting assigns.
        """
        requested = [*grant.variables, *self._settings.env]
        inherited = inherited_variables(requested, confined=shared.table is not None)
        assigned = assigned_variables(requested)
        return inherited | {n: value for n, value in shared.variables.items() if n not in assigned}

    async def is_confined(self) -> bool:
        return await explain_unconfined(self._settings) is None

    async def _prepare(self) -> _Environment:
        """Work out the variables, mounts and hosts that all commands share. This runs once."""
        settings = self._settings
        host = await inspect_host(settings, self._mirror, confined=await self.is_confined())
        variables = self._base_variables(host)
        if host.table is None:
            return _Environment(variables, None)
        home, private = Path.home(), self.private_folder
        table = policy.project_mounts(settings, self._mirror, host.table, private)
        downloads = self._downloads or await self._cache.private_mount(self.tree, private)
        table.put(home.resolve() / ".cache", downloads)
        self._cache.show_original(table)
        self.limits.cache = downloads.source
        mount_pnpm_config(table, home, private)
        table.show(private / name for name in ("bin", "bin/uv", "bin/ruff"))
        table.show([self.tree, self.scratch], "write")
        if hosts := list(settings.allow_hosts):
            inherited = inherited_variables(settings.env, confined=True)
            hosts += await find_index_hosts(self._mirror, self._base, inherited)
        return _Environment({"HOME": str(home)} | cache_variables(home) | variables, table, hosts)

    def _base_variables(self, host: HostTools) -> dict[str, str]:
        """Return the variables that Wakeful sets, and prepare the folders that it puts on PATH."""
        self._prepare_programs()
        programs = self._list_program_folders()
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

    def _list_program_folders(self) -> list[Path]:
        """Return the folders in which setup installs the checkout's programs."""
        where = Path(self._settings.folder or ".")
        # A workspace installs its programs above the folders of its members.
        places = [self.tree / place for place in (where, *where.parents)]
        return [p / name for p in places for name in (".venv/bin", "node_modules/.bin")]

    def _prepare_programs(self) -> None:
        """The first time, link Wakeful's own tools, and for a gate, delete committed programs."""
        if (tools := self.private_folder / "bin").exists():
            return
        if self._role == "gate":
            # These come first on PATH, so a commit that includes them could replace any program.
            # Setup recreates them.
            for folder in self._list_program_folders():
                _remove_program_folder(self.tree, folder)
        tools.mkdir(parents=True)
        # Link to these alone, since their folder also holds Wakeful's own Python.
        (tools / "uv").symlink_to(find_uv_bin())
        (tools / "ruff").symlink_to(find_ruff_bin())


def _remove_program_folder(tree: Path, folder: Path) -> None:
    """Delete a folder without following a link that stands in for it or for one above it."""
    for link in (*reversed(folder.parents), folder):
        if tree in link.parents and link.is_symlink():
            link.unlink()
    shutil.rmtree(folder, ignore_errors=True)
