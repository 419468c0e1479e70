"""Describes the file system that a sandbox sees: the listed paths, and nothing else."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from msgspec import Struct

_MAX_LINKS = 40


class Mount(Struct, frozen=True):
    """What a sandbox sees at one path."""

    kind: Literal["read", "write", "private", "overlay", "link", "hidden"]
    """How the path is mounted.

    "read" and "write" show a path of the host. "private" is a writable folder that stands in for
    the real one, and "overlay" is the same on top of a read-only layer. "link" is a symbolic link.
    "hidden" covers a path with an empty folder or file.
    """
    source: Path
    """The path on the host. For a link it is the target, and for an overlay the writable layer."""
    lower: Path | None = None
    """The read-only layer of an overlay."""


class MountTable:
    """The mounts of one sandbox, by mount point.

    A path has the same name inside as on the host, so that paths in output, virtualenvs and links
    stay valid.
    """

    def __init__(self) -> None:
        self._entries: dict[Path, Mount] = {}

    def copy(self) -> "MountTable":
        table = MountTable()
        table._entries = dict(self._entries)
        return table

    def put(self, point: Path, mount: Mount) -> None:
        """Set the mount at `point`, which must have no symbolic link in it."""
        self._entries[point] = mount

    def show(self, paths: Iterable[Path], kind: Literal["read", "write"] = "read") -> None:
        """Show those of the paths that exist, along with the links that lead to them.

        A path that is already hidden or private stays so.
        """
        for path in paths:
            if os.access(path, os.F_OK):
                real = self.resolve_links(path)
                existing = self._entries.get(real)
                if real == Path("/") or (existing and existing.kind != "read"):
                    continue
                if kind == "write" or self._kind_at(real) not in ("read", "write"):
                    self._entries[real] = Mount(kind, real)

    def hide(self, paths: Iterable[Path]) -> None:
        """Hide the paths, even if a folder above them is shown. Mounts below them stay visible."""
        for path in paths:
            if os.access(path, os.F_OK):
                real = path.resolve()
                if self._entries.get(real, Mount("read", real)).kind != "private":
                    self._entries[real] = Mount("hidden", real)

    def stand_in(self, path: Path, folder: Path) -> None:
        """Put a writable folder in place of the one at `path`.

        If that one is shown, so are its entries, except for the files that `folder` has.
        """
        real = self.resolve_links(path)
        kind = self._kind_at(real)
        self._entries[real] = Mount("private", folder)
        if kind in ("read", "write") and real.is_dir():
            # An empty file is only a mount point, left by an earlier command.
            own = {file.name for file in folder.iterdir() if file.is_file() and file.stat().st_size}
            others = [entry for entry in real.iterdir() if entry.name not in own]
            self.show(others, "write" if kind == "write" else "read")

    def resolve_links(self, path: Path) -> Path:
        """Return the real path, and add each link on the way to the table."""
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
        """Return whether a file can be mounted there without creating one in a user's folder."""
        return self._kind_at(point) == "private"

    def arguments(self) -> list[str]:
        """Return the table as bubblewrap options, and prepare its mount points on the host."""
        options: list[str | Path] = []
        ancestors: list[Path] = []
        """The mount points above the current one, outermost first."""
        for point, mount in sorted(self._entries.items(), key=lambda item: item[0].parts):
            while ancestors and point.parts[: len(ancestors[-1].parts)] != ancestors[-1].parts:
                ancestors.pop()
            parent = ancestors[-1] if ancestors else None
            enclosing = self._entries[parent] if parent else None
            visible = enclosing is not None and enclosing.kind in ("read", "write")
            # A visible folder already has its links, and elsewhere there is nothing to hide.
            if mount.kind == ("link" if visible else "hidden"):
                continue
            ancestors.append(point)
            if parent and enclosing and enclosing.kind in ("private", "overlay"):
                _prepare_mount_point(enclosing.source, point.relative_to(parent), mount)
                if mount.kind == "link":
                    continue
            options += _bubblewrap_options(mount, point)
        return list(map(str, options))

    def _kind_at(self, path: Path) -> str | None:
        """Return the kind of the nearest mount at or above the path."""
        points = (point for point in (path, *path.parents) if point in self._entries)
        return next((self._entries[point].kind for point in points), None)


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
    """Create the folders that lead to a mount point in a private folder.

    Links on the way are removed, since one left by an earlier command could lead to the host's
    files.
    """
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
