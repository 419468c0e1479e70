"""Builds bubblewrap's command line, and tests what bubblewrap can do on this machine."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from wakeful.foundation.errors import WakefulError
from wakeful.foundation.text import one_line
from wakeful.git.removal import remove_folder
from wakeful.sandbox import apparmor, process
from wakeful.sandbox.mount_table import Mount, MountTable
from wakeful.sandbox.process import Launch, reaper

_SYSTEM_PATHS = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/sys"),
    *("/nix/store", "/gnu/store", "/run/current-system", "/snap", "/home/linuxbrew"),
    # This is often a link into /run, which is not shown.
    "/etc/resolv.conf",
)
_SECRETS_IN_ETC = (
    *("shadow", "shadow-", "gshadow", "gshadow-", "ssh", "ssl/private", "pki/tls/private"),
    *("letsencrypt", "wireguard", "krb5.keytab", "NetworkManager", "environment", "wakeful"),
)
"""These are hidden because root can still read its own files in a sandbox, without capabilities."""
_PYTHON = Path(sys.executable).resolve()
_PROBE_SECONDS = 30

_working_programs: set[str] = set()
_overlay_support: dict[int, bool] = {}


def system_mounts() -> MountTable:
    """Return a table that shows the system's programs and configuration, read-only."""
    table = MountTable()
    table.show(map(Path, _SYSTEM_PATHS))
    table.hide(Path("/etc", name) for name in _SECRETS_IN_ETC)
    return table


def reaper_files() -> list[Path]:
    """Return the files that the reaper needs in order to run in a sandbox."""
    return [_PYTHON, *Path(sys.base_prefix).glob("lib*"), Path(reaper.__file__)]


def reaper_command(table: MountTable, cwd: Path, *, network: bool) -> list[str]:
    """Return the command line that starts the reaper as process 1 of a new sandbox."""
    return [
        shutil.which("bwrap") or "bwrap",
        *("--unshare-all", "--die-with-parent", "--as-pid-1", "--cap-drop", "ALL"),
        *(["--share-net"] if network else []),
        *("--proc", "/proc", "--dev", "/dev"),
        *table.arguments(),
        *("--chdir", str(cwd), "--", str(_PYTHON), "-I", "-S", reaper.__file__),
    ]


async def sandbox_problem() -> str | None:
    """Return why this machine cannot run a sandbox and what to do about it, or None if it can."""
    if sys.platform != "linux":
        return "bubblewrap runs only on Linux."
    program = shutil.which("bwrap")
    if program is None:
        return "bubblewrap is not installed. Run `wakeful doctor --install`."
    if program not in _working_programs:
        if error := await _probe(system_mounts()):
            remedy = apparmor.advice() or (
                "It needs user namespaces, which a container's profile or AppArmor may forbid."
            )
            return f"bubblewrap cannot start here ({error}). {remedy}"
        _working_programs.add(program)
    return None


async def supports_overlay(folder: Path) -> bool:
    """Return whether an overlay can write in this folder: it needs bubblewrap 0.11, Linux 5.11."""
    device = folder.stat().st_dev
    if device not in _overlay_support:
        probe = Path(tempfile.mkdtemp(dir=folder))
        try:
            for layer in ("upper", "lower"):
                (probe / layer).mkdir()
            table = system_mounts()
            table.put(Path("/trial"), Mount("overlay", probe / "upper", probe / "lower"))
            _overlay_support[device] = await _probe(table, "mkdir /trial/written") is None
        finally:
            await remove_folder(probe)
    return _overlay_support[device]


async def _probe(table: MountTable, script: str = ":") -> str | None:
    """Run a script in a sandbox. Return the error if it fails, or None if it succeeds."""
    table.show(reaper_files())
    command = reaper_command(table, Path("/"), network=False)
    variables = {"PATH": os.environ.get("PATH", os.defpath)}
    launch = Launch(["/bin/sh", "-c", script], Path("/"), variables, command)
    try:
        result = await process.run(launch, timeout=_PROBE_SECONDS)
    except process.StartError as error:
        return one_line(error.cause)
    if result.status is None:
        # Raise, since mistaking a busy machine for one with no sandbox would confine nothing.
        raise WakefulError(f"bubblewrap did not start within {_PROBE_SECONDS} seconds.")
    return one_line(result.output) or f"exit status {result.status}" if result.status else None
