"""The backend for Linux: bubblewrap, which gives a command namespaces and mounts of its own."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from wakeful.git.removal import remove_folder
from wakeful.sandbox.backends import apparmor
from wakeful.sandbox.backends.probing import probe
from wakeful.sandbox.mount_table import Mount, MountTable, prepare_mount_point
from wakeful.sandbox.process import Launch, reaper
from wakeful.sandbox.system_files import script_command, system_mounts

NAME = "bubblewrap"
HAS_MOUNTS = True

_working_programs: set[str] = set()
_overlay_support: dict[int, bool] = {}


async def confine(launch: Launch, table: MountTable, *, network: bool) -> Launch:
    """Return a launch whose reaper is process 1 of a new sandbox."""
    command = [
        shutil.which("bwrap") or "bwrap",
        *("--unshare-all", "--die-with-parent", "--as-pid-1", "--cap-drop", "ALL"),
        *(["--share-net"] if network else []),
        *("--proc", "/proc", "--dev", "/dev"),
        *map(str, _mount_options(table)),
        *("--chdir", str(launch.cwd), "--", *script_command(reaper.__file__)),
    ]
    return replace(launch, reaper_command=command)


async def problem() -> str | None:
    if sys.platform != "linux":
        return "bubblewrap runs only on Linux."
    program = shutil.which("bwrap")
    if program is None:
        return "bubblewrap is not installed. Run `wakeful doctor --install`."
    if program not in _working_programs:
        if error := await probe(confine, system_mounts()):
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
        trial = Path(tempfile.mkdtemp(dir=folder))
        try:
            for layer in ("upper", "lower"):
                (trial / layer).mkdir()
            table = system_mounts()
            table.put(Path("/trial"), Mount("overlay", trial / "upper", trial / "lower"))
            _overlay_support[device] = await probe(confine, table, "mkdir /trial/written") is None
        finally:
            await remove_folder(trial)
    return _overlay_support[device]


def _mount_options(table: MountTable) -> Iterator[str | Path]:
    """Yield the table as bubblewrap's options, and prepare its mount points on the host."""
    for point, mount, enclosing, inside in table.walk():
        if enclosing and enclosing.kind in ("private", "overlay"):
            prepare_mount_point(enclosing.source, inside, mount)
            if mount.kind == "link":
                continue
        match mount.kind:
            case "read":
                yield from ("--ro-bind-try", mount.source, point)
            case "write" | "private":
                yield from ("--bind", mount.source, point)
            case "overlay":
                assert mount.lower
                work = mount.source.with_suffix(".work")
                work.mkdir(exist_ok=True)
                yield from ("--overlay-src", mount.lower, "--overlay", mount.source, work, point)
            case "link":
                yield from ("--symlink", mount.source, point)
            case "hidden":
                yield from ("--tmpfs",) if point.is_dir() else ("--ro-bind", os.devnull)
                yield point
