"""What a sandbox shows of the file system: listed paths, and nothing else."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from msgspec import Struct

_MAX_LINKS = 40


class Mount(Struct, frozen=True):
    kind: Literal["read", "write", "private", "overlay", "link", "hidden"]
    source: Path
    """The path on the host. For a link, where it points. For layers, the one that takes writes."""
    lower: Path | None = None
    """The layer that is only read."""


class MountTable:
    """Paths keep their names inside, so that output, virtualenvs and links mean the same."""

    def __init__(self) -> None:
        self._entries: dict[Path, Mount] = {}

    def copy(self) -> "MountTable":
        table = MountTable()
        table._entries = dict(self._entries)
        return table

    def put(self, point: Path, mount: Mount) -> None:
        """Show `mount` at `place`, which is free of links."""
        self._entries[point] = mount

    def show(self, paths: Iterable[Path], kind: Literal["read", "write"] = "read") -> None:
        """Show those of the paths that exist, and the links on the way to them.

        A folder that is hidden or private stays so.
        """
        for path in paths:
            if os.access(path, os.F_OK):
                real = self.resolve_links(path)
                existing = self._entries.get(real)
                if real == Path("/") or (existing and existing.kind != "read"):
                    continue
                if kind == "write" or not self._is_visible(real):
                    self._entries[real] = Mount(kind, real)

    def hide(self, paths: Iterable[Path]) -> None:
        """Cover the paths, even if a folder above them is shown. What is shown below them stays."""
        for path in paths:
            if os.access(path, os.F_OK):
                real = path.resolve()
                if self._entries.get(real, Mount("read", real)).kind != "private":
                    self._entries[real] = Mount("hidden", real)

    def resolve_links(self, path: Path) -> Path:
        """Where a path really is. Each link on the way is kept."""
        resolved, rest, links = Path("/"), list(path.parts[1:]), 0
        while rest:
            part = rest.pop(0)
            step = resolved.parent if part == ".." else resolved / part
            if links < _MAX_LINKS and step.is_symlink():
                links += 1
                target = step.readlink()
                self._entries.setdefault(step, Mount("link", target))
                rest[:0] = target.parts
            else:
                resolved = step
        return resolved

    def is_private(self, point: Path) -> bool:
        """Whether a file can be put there without making one among the user's own."""
        enclosing = self._enclosing_mount(point)
        return enclosing is not None and self._entries[enclosing].kind == "private"

    def arguments(self) -> list[str]:
        """The view as options of bubblewrap. Readies the places in private folders for it."""
        options: list[str | Path] = []
        ancestors: list[Path] = []
        """The places that lie above the present one, outermost first."""
        for point, mount in sorted(self._entries.items(), key=lambda item: item[0].parts):
            while ancestors and point.parts[: len(ancestors[-1].parts)] != ancestors[-1].parts:
                ancestors.pop()
            parent = ancestors[-1] if ancestors else None
            enclosing = self._entries[parent] if parent else None
            inherited = enclosing is not None and enclosing.kind in ("read", "write")
            if mount.kind == ("link" if inherited else "hidden"):
                continue
            ancestors.append(point)
            if parent and enclosing and enclosing.kind in ("private", "overlay"):
                _prepare_mount_point(enclosing.source, point.relative_to(parent), mount)
                if mount.kind == "link":
                    continue
            options += _bubblewrap_options(mount, point)
        return list(map(str, options))

    def _enclosing_mount(self, path: Path) -> Path | None:
        return next((point for point in (path, *path.parents) if point in self._entries), None)

    def _is_visible(self, path: Path) -> bool:
        enclosing = self._enclosing_mount(path)
        return enclosing is not None and self._entries[enclosing].kind in ("read", "write")


def _bubblewrap_options(mount: Mount, point: Path) -> list[str | Path]:
    match mount.kind:
        case "read":
            return ["--ro-bind-try", mount.source, point]
        case "write" | "private":
            return ["--bind", mount.source, point]
        case "overlay":
            assert mount.lower
            work = mount.source.with_suffix(".work")
            work.mkdir(exist_ok=True)
            return ["--overlay-src", mount.lower, "--overlay", mount.source, work, point]
        case "link":
            return ["--symlink", mount.source, point]
        case "hidden":
            return ["--tmpfs", point] if point.is_dir() else ["--ro-bind", os.devnull, point]


def _prepare_mount_point(folder: Path, inside: Path, mount: Mount) -> None:
    """Clear the way to a mount point. A link left by an earlier command could lead to the host."""
    for part in inside.parent.parts:
        folder /= part
        if folder.is_symlink() or folder.is_file():
            folder.unlink()
        folder.mkdir(exist_ok=True)
    entry = folder / inside.name
    if entry.is_symlink() and (mount.kind != "link" or entry.readlink() != mount.source):
        entry.unlink()
    if mount.kind == "link" and not os.path.lexists(entry):
        entry.symlink_to(mount.source)
