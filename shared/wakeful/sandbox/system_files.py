"""The files of the system, and of Wakeful itself, that every sandbox sees."""

import sys
from pathlib import Path

from wakeful.sandbox.mount_table import MountTable
from wakeful.sandbox.network import listen
from wakeful.sandbox.process import reaper

_PROGRAMS = ("/usr", "/bin", "/sbin", "/etc", "/opt", "/nix/store", "/run/current-system")
_ON_LINUX = (
    *("/lib", "/lib32", "/lib64", "/libx32", "/sys", "/gnu/store", "/snap", "/home/linuxbrew"),
    # This is often a link into /run, which is not shown.
    "/etc/resolv.conf",
)
_ON_MACOS = ("/System", "/Library", "/Applications", "/var/db", "/var/select", "/var/run")
_SECRETS_IN_ETC = (
    *("shadow", "shadow-", "gshadow", "gshadow-", "ssh", "ssl/private", "pki/tls/private"),
    *("letsencrypt", "wireguard", "krb5.keytab", "NetworkManager", "environment", "wakeful"),
)
"""These are hidden because root can still read its own files in a sandbox, without capabilities."""
_PYTHON = Path(sys.executable).resolve()


def system_mounts() -> MountTable:
    """Return a table that shows the system's programs and configuration, read-only."""
    table = MountTable()
    table.show(map(Path, (*_PROGRAMS, *(_ON_MACOS if sys.platform == "darwin" else _ON_LINUX))))
    table.hide(Path("/etc", name) for name in _SECRETS_IN_ETC)
    return table


def script_files() -> list[Path]:
    """Return the files that Wakeful's own scripts need in order to run in a sandbox."""
    libraries = Path(sys.base_prefix).glob("lib*")
    # A framework build, as on macOS, has its library and its program beside `lib`.
    framework = [Path(sys.base_prefix, name) for name in ("Python", "Resources")]
    return [_PYTHON, *libraries, *framework, Path(reaper.__file__), Path(listen.__file__)]


def script_command(script: str) -> list[str]:
    """Return the command line that runs one of those scripts."""
    return [str(_PYTHON), "-I", "-S", script]
