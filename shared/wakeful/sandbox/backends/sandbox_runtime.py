"""The backend for macOS: Anthropic's sandbox-runtime, which uses Seatbelt there.

It allows or denies a path, and cannot mount one folder in place of another. So a private folder is
reached where it is stored: variables such as HOME are changed to name that place, and whatever is
mounted inside it becomes a symbolic link there.
"""

import json
import os
import re
import shutil
import sys
from pathlib import Path

from msgspec.structs import replace

from wakeful.foundation.errors import InvalidError
from wakeful.git.removal import remove_path
from wakeful.sandbox import process
from wakeful.sandbox.backends.probing import PROBE_SECONDS, SlowStartError, probe
from wakeful.sandbox.mount_table import Mount, MountTable, prepare_mount_point
from wakeful.sandbox.process import Launch
from wakeful.sandbox.system_files import system_mounts

NAME = "sandbox-runtime"
HAS_MOUNTS = False

_INSTALL = "Run `npm install -g @anthropic-ai/sandbox-runtime@0.0.84`."
_SCRIPT = Path(__file__).with_name("sandbox_runtime.mjs")
_KERNEL_FOLDERS = ("dev", "proc", "sys")
_SHARED_BY_DEFAULT = ("/tmp/claude", "/private/tmp/claude")
"""sandbox-runtime would let every sandbox write here, and so reach the others."""

_working_programs: set[str] = set()


async def confine(launch: Launch, table: MountTable, *, network: bool) -> Launch:
    """Return a launch whose reaper stays outside, because Seatbelt would not let it run `ps`."""
    files = _apply_table(table)
    # With no list of domains the network is open. Wakeful uses its own proxy, not this library's.
    closed = {"allowedDomains": [], "allowUnixSockets": files["allowWrite"]}
    config = {
        "filesystem": files,
        "network": {"allowLocalBinding": True, **({} if network else closed)},
        # Without this, programs that check certificates through macOS, as Go's do, fail.
        "enableWeakerNetworkIsolation": True,
    }
    variables = {"TMPDIR": "/tmp", **launch.variables}
    variables = {
        name: ":".join(map(table.locate, value.split(":"))) for name, value in variables.items()
    }
    variables["CLAUDE_CODE_TMPDIR"] = variables["TMPDIR"]
    script = f'exec {await _build_command(launch, config, variables["TMPDIR"])} "$@"'
    command = launch.arguments
    if sys.platform == "linux":
        # On Linux it starts bubblewrap, which on SIGTERM would kill the command at once. So only
        # the command gets that signal, and it has time to clean up.
        script = f"trap '' TERM; {script}"
        command = ["env", "--default-signal=TERM", "/bin/sh", "-c", 'exec "$@"', "sh", *command]
    arguments = ["/bin/sh", "-c", script, "sh", "sh", str(launch.cwd), *command]
    return replace(launch, arguments=arguments, variables=variables)


async def problem() -> str | None:
    program = shutil.which("srt")
    if program is None or shutil.which("node") is None:
        return f"sandbox-runtime is not installed, or Node is not. {_INSTALL}"
    if program not in _working_programs:
        if error := await probe(confine, system_mounts()):
            return f"sandbox-runtime cannot start here ({error}). {_INSTALL}"
        _working_programs.add(program)
    return None


async def supports_overlay(folder: Path) -> bool:
    return False


def _apply_table(table: MountTable) -> dict[str, list[str]]:
    """Return the table as sandbox-runtime's rules for files, and make its links on the host."""
    # Links in / are left readable, since a rule for a link would apply to all that it leads to.
    unseen = {path for path in Path("/").iterdir() if not path.is_symlink()}
    unseen -= {Path("/", name) for name in _KERNEL_FOLDERS}
    readable: set[Path] = set()
    writable: set[Path] = set()
    read_only = set(map(Path, _SHARED_BY_DEFAULT))
    for point, mount, enclosing, inside in table.walk():
        if enclosing and enclosing.kind == "private":
            _link_into(enclosing.source, inside, point, mount)
        if mount.kind == "link":
            readable.update([point] if table.is_shown(point.resolve()) else [])
            continue
        if enclosing and enclosing.is_shown and (mount.kind == "hidden" or mount.source != point):
            unseen.add(point)
        if enclosing and enclosing.kind == "write" and mount.kind != "write":
            read_only.add(point)
        if mount.kind != "hidden":
            unseen.discard(mount.source)
            readable.add(mount.source)
        if mount.kind in ("write", "private"):
            writable.add(mount.source)
    readable = {path for path in readable if path.parent != Path("/")}
    rules = {
        "denyRead": unseen,
        "allowRead": readable,
        "allowWrite": writable,
        "denyWrite": read_only,
    }
    return {name: sorted(map(_as_rule, paths)) for name, paths in rules.items()}


def _link_into(folder: Path, inside: Path, point: Path, mount: Mount) -> None:
    """Make a link in a private folder that leads to what would be mounted there."""
    target = point.resolve() if mount.kind == "link" else mount.source
    entry = prepare_mount_point(folder, inside, Mount("link", target))
    if not entry.is_symlink():
        remove_path(entry)
        entry.symlink_to(target)


def _as_rule(path: Path) -> str:
    if re.search(r"[*?\[\]]", str(path)):
        raise InvalidError(f"sandbox-runtime would read the path {path} as a pattern. Rename it.")
    return str(path)


async def _build_command(launch: Launch, config: object, temporary_folder: str) -> str:
    """Return a shell command that takes a name, a folder, and the arguments to run there."""
    library = Path(shutil.which("srt") or "srt").resolve().with_name("index.js")
    variables = {"PATH": os.environ.get("PATH", os.defpath), "CLAUDE_CODE_TMPDIR": temporary_folder}
    # In its working folder, sandbox-runtime would protect files that a task may have to edit.
    node = Launch(["node", str(_SCRIPT), library.as_uri()], _SCRIPT.parent, variables)
    pieces: list[str] = []
    ended = await process.run(
        node, timeout=PROBE_SECONDS, stdin=json.dumps(config).encode(), stdout=pieces.append
    )
    if ended.status is None:
        raise SlowStartError
    if ended.status != 0 or not pieces:
        raise process.StartError(launch, ended.output.strip())
    return "".join(pieces)
