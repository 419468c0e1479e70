"""Finds and installs the programs that the local stack runs."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from wakeful.foundation.errors import WakefulError

_HOMEBREW = ("/opt/homebrew", "/usr/local", "/home/linuxbrew/.linuxbrew")
# Package managers leave these out of an ordinary user's PATH.
_OFF_PATH = ("/usr/sbin", *(f"{prefix}/bin" for prefix in _HOMEBREW))
_POSTGRES_FOLDERS = (
    "/usr/lib/postgresql/*/bin",
    "/usr/pgsql-*/bin",
    "/Applications/Postgres.app/Contents/Versions/*/bin",
    *(f"{prefix}/opt/postgresql*/bin" for prefix in _HOMEBREW),
)


@dataclass(frozen=True)
class Program:
    """A program that Wakeful needs, with the names of its apt and Homebrew packages."""

    name: str
    executable: str
    purpose: str
    apt: str
    brew: str
    optional: bool = False
    replaced_by: str | None = None
    """The variable that names a server to use instead."""

    def find(self) -> Path | None:
        if self is POSTGRES:
            return next((folder / self.executable for folder in _postgres_folders()), None)
        return _which(self.executable)

    def require(self) -> Path:
        """Return the program's path, or raise an error that says how to install it."""
        if path := self.find():
            return path
        raise WakefulError(_missing_message([self]))


POSTGRES = Program(
    "Postgres",
    "postgres",
    "holds all state",
    apt="postgresql",
    brew="postgresql@17",
    replaced_by="WAKEFUL_DATABASE_URL",
)
NATS = Program(
    "nats-server",
    "nats-server",
    "carries messages between the services",
    apt="nats-server",
    brew="nats-server",
    replaced_by="WAKEFUL_NATS_URL",
)
GIT = Program("git", "git", "makes worktrees and lands commits", apt="git", brew="git")
BUBBLEWRAP = Program(
    "bubblewrap",
    "bwrap",
    "sandboxes coders and tests",
    apt="bubblewrap",
    brew="bubblewrap",
    optional=True,
)
REQUIRED = (POSTGRES, NATS, GIT)


def needed() -> list[Program]:
    """Return the programs that this system needs, leaving out servers that a variable replaces."""
    programs = [*REQUIRED, *([BUBBLEWRAP] if sys.platform == "linux" else [])]
    return [program for program in programs if not os.environ.get(program.replaced_by or "")]


def missing() -> list[Program]:
    return [program for program in needed() if program.find() is None]


def install_steps(programs: Sequence[Program]) -> list[list[str]]:
    """Return the commands that install these programs, or none without apt or Homebrew."""
    if programs and _has_apt():
        packages = [program.apt for program in programs]
        return [
            _as_root("apt-get", "update"),
            _as_root("apt-get", "install", "-y", "--no-install-recommends", *packages),
        ]
    if programs and (brew := _which("brew")):
        return [[str(brew), "install", *(program.brew for program in programs)]]
    return []


def install_command(programs: Sequence[Program]) -> str:
    """Return the install commands as one line that the user can paste."""
    return " && ".join(map(shlex.join, install_steps(programs)))


def install(programs: Sequence[Program]) -> None:
    """Install the programs with apt or Homebrew, whose output goes to standard error."""
    if not programs:
        return
    steps = install_steps(programs)
    if not steps:
        raise WakefulError(_missing_message(programs))
    servers = [program.apt for program in programs if program.replaced_by]
    new_servers = [server for server in servers if not _has_unit(server)]
    # The result is judged by what is there afterwards: `apt-get update` fails over one
    # unreachable source, even when the packages come from another.
    run_steps(steps)
    # Debian starts a system-wide server with each package. Wakeful runs its own.
    if started := [server for server in new_servers if _has_unit(server)]:
        _run(_as_root("systemctl", "disable", "--now", *started))
    if absent := [program for program in programs if program.find() is None]:
        raise WakefulError(f"The installation failed. {_missing_message(absent)}")


def run_steps(steps: Sequence[list[str]]) -> None:
    """Show and run each command, even after one fails. The caller checks what they achieved."""
    for step in steps:
        _run(step)


def output_of(command: list[str]) -> str | None:
    """Return what the command prints, or None if it fails."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=10, check=True)
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.strip()


def ensure_installed(among: Sequence[Program] = REQUIRED) -> None:
    """Check that the programs in `among` are installed.

    At a terminal, offer to install everything that is missing. Elsewhere, raise an error that gives
    the exact command.
    """
    absent = missing()
    required = [program for program in absent if program in among]
    if not required:
        return
    if not (install_steps(absent) and os.isatty(0) and os.isatty(2)):
        raise WakefulError(_missing_message(required))
    question = f"Wakeful needs {_names(absent)}.\n  {install_command(absent)}\nRun that now? [Y/n] "
    print(question, end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline()
    if not answer or answer.strip().lower() not in ("", "y", "yes"):
        raise WakefulError(_missing_message(required))
    install(absent)


def postgres_folder(major_version: str | None = None, data: Path | None = None) -> Path:
    """Return the folder of the newest Postgres, or of the version that made the `data` folder."""
    newest = POSTGRES.require().parent
    if major_version is None:
        return newest
    for folder in _postgres_folders():
        if _major_version(folder) == major_version:
            return folder
    raise WakefulError(
        f"{data} was made by Postgres {major_version}, and only that version opens it; this "
        f"system has Postgres {_major_version(newest)}. Install postgresql-{major_version} (apt) "
        f"or postgresql@{major_version} (Homebrew), or set WAKEFUL_HOME to a new folder."
    )


def postgres_client(executable: str) -> Path:
    """Return the newest copy of a client program, which can read all older servers and backups."""
    folders = _postgres_folders(containing=[executable])
    if not folders:
        raise WakefulError(
            f"Wakeful needs {executable}, which this system does not have. It comes with "
            f"postgresql-client (apt) or {POSTGRES.brew} (Homebrew)."
        )
    return folders[0] / executable


def _postgres_folders(containing: Sequence[str] = ("initdb", "postgres")) -> list[Path]:
    """Return the folders with these programs: packaged ones, newest first, then the one on PATH."""
    folders = [folder for pattern in _POSTGRES_FOLDERS for folder in Path("/").glob(pattern[1:])]
    folders.sort(key=lambda folder: [int(n) for n in re.findall(r"\d+", str(folder))], reverse=True)
    if on_path := _which(containing[0]):
        folders.append(on_path.resolve().parent)
    # Client packages make the same folders, without the server.
    return [f for f in folders if all((f / name).is_file() for name in containing)]


def _major_version(folder: Path) -> str:
    banner = subprocess.run([folder / "postgres", "--version"], capture_output=True, text=True)
    number = re.search(r"\d+", banner.stdout)
    return number[0] if number else "of an unknown version"


def _which(executable: str) -> Path | None:
    location = shutil.which(executable, path=os.pathsep.join([*os.get_exec_path(), *_OFF_PATH]))
    return Path(location).absolute() if location else None


def _has_apt() -> bool:
    return sys.platform == "linux" and shutil.which("apt-get") is not None


def _has_unit(server: str) -> bool:
    """Return whether systemd runs this machine and has a unit for the server."""
    booted_by_systemd = Path("/run/systemd/system").is_dir()
    return booted_by_systemd and Path(f"/lib/systemd/system/{server}.service").exists()


def _as_root(*command: str) -> list[str]:
    return [*([] if os.geteuid() == 0 else ["sudo"]), *command]


def _run(command: list[str]) -> None:
    print(f"+ {shlex.join(command)}", file=sys.stderr, flush=True)
    # Without a terminal, let a package's questions take their default answers.
    unattended = {} if os.isatty(0) else {"DEBIAN_FRONTEND": "noninteractive"}
    try:
        subprocess.run(
            command,
            stdin=subprocess.DEVNULL if unattended else None,
            stdout=2,
            env=os.environ | unattended,
        )
    except OSError as error:
        print(f"{command[0]}: {error.strerror}", file=sys.stderr)


def _names(programs: Sequence[Program]) -> str:
    *others, last = (program.name for program in programs)
    return f"{', '.join(others)} and {last}" if others else last


def _missing_message(programs: Sequence[Program]) -> str:
    problem = f"Wakeful needs {_names(programs)}, which this system does not have."
    if command := install_command(programs):
        return f"{problem} Run `wakeful doctor --install`, or:\n  {command}"
    return f"{problem} There is no apt or Homebrew here, so use your own package manager."
