"""What a sandbox shows of the file system: listed paths, and nothing else."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from msgspec import Struct

_MOST_LINKS = 40


class Mount(Struct, frozen=True):
    kind: Literal["read", "write", "private", "layered", "link", "hidden"]
    source: Path
    """The path on the host. For a link, where it points. For layers, the one that takes writes."""
    beneath: Path | None = None
    """The layer that is only read."""


class MountTable:
    """Paths keep their names inside, so that output, virtualenvs and links mean the same."""

    def __init__(self) -> None:
        self._mounts: dict[Path, Mount] = {}

    def copy(self) -> "MountTable":
        twin = MountTable()
        twin._mounts = dict(self._mounts)
        return twin

    def put(self, place: Path, mount: Mount) -> None:
        """Show `mount` at `place`, which is free of links."""
        self._mounts[place] = mount

    def show(self, paths: Iterable[Path], kind: Literal["read", "write"] = "read") -> None:
        """Show those of the paths that exist, and the links on the way to them.

        A folder that is hidden or private stays so.
        """
        for path in paths:
            if os.access(path, os.F_OK):
                real = self.follow(path)
                present = self._mounts.get(real)
                if real == Path("/") or (present and present.kind != "read"):
                    continue
                if kind == "write" or not self._passes_through(real):
                    self._mounts[real] = Mount(kind, real)

    def hide(self, paths: Iterable[Path]) -> None:
        """Cover the paths, even if a folder above them is shown. What is shown below them stays."""
        for path in paths:
            if os.access(path, os.F_OK):
                real = path.resolve()
                if self._mounts.get(real, Mount("read", real)).kind != "private":
                    self._mounts[real] = Mount("hidden", real)

    def follow(self, path: Path) -> Path:
        """Where a path really is. Each link on the way is kept."""
        reached, rest, links = Path("/"), list(path.parts[1:]), 0
        while rest:
            part = rest.pop(0)
            step = reached.parent if part == ".." else reached / part
            if links < _MOST_LINKS and step.is_symlink():
                links += 1
                target = step.readlink()
                self._mounts.setdefault(step, Mount("link", target))
                rest[:0] = target.parts
            else:
                reached = step
        return reached

    def is_private(self, place: Path) -> bool:
        """Whether a file can be put there without making one among the user's own."""
        holder = self._holder(place)
        return holder is not None and self._mounts[holder].kind == "private"

    def arguments(self) -> list[str]:
        """The view as options of bubblewrap. Readies the places in private folders for it."""
        options: list[str | Path] = []
        made: list[Path] = []
        """The places that lie above the present one, outermost first."""
        for place, mount in sorted(self._mounts.items(), key=lambda item: item[0].parts):
            while made and place.parts[: len(made[-1].parts)] != made[-1].parts:
                made.pop()
            above = made[-1] if made else None
            holder = self._mounts[above] if above else None
            inherited = holder is not None and holder.kind in ("read", "write")
            if mount.kind == ("link" if inherited else "hidden"):
                continue
            made.append(place)
            if above and holder and holder.kind in ("private", "layered"):
                _ready(holder.source, place.relative_to(above), mount)
                if mount.kind == "link":
                    continue
            options += _options(mount, place)
        return list(map(str, options))

    def _holder(self, path: Path) -> Path | None:
        return next((place for place in (path, *path.parents) if place in self._mounts), None)

    def _passes_through(self, path: Path) -> bool:
        holder = self._holder(path)
        return holder is not None and self._mounts[holder].kind in ("read", "write")


def _options(mount: Mount, place: Path) -> list[str | Path]:
    match mount.kind:
        case "read":
            return ["--ro-bind-try", mount.source, place]
        case "write" | "private":
            return ["--bind", mount.source, place]
        case "layered":
            assert mount.beneath
            work = mount.source.with_suffix(".work")
            work.mkdir(exist_ok=True)
            return ["--overlay-src", mount.beneath, "--overlay", mount.source, work, place]
        case "link":
            return ["--symlink", mount.source, place]
        case "hidden":
            return ["--tmpfs", place] if place.is_dir() else ["--ro-bind", os.devnull, place]


def _ready(folder: Path, inside: Path, mount: Mount) -> None:
    """Clear the way to a mount point. A link left by an earlier command could lead to the host."""
    for part in inside.parent.parts:
        folder /= part
        if folder.is_symlink() or folder.is_file():
            folder.unlink()
        folder.mkdir(exist_ok=True)
    point = folder / inside.name
    if point.is_symlink() and (mount.kind != "link" or point.readlink() != mount.source):
        point.unlink()
    if mount.kind == "link" and not os.path.lexists(point):
        point.symlink_to(mount.source)
