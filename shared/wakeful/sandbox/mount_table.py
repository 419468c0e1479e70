"""Describes the file system that a sandbox sees: the listed paths, and nothing else."""

import os
from collections.abc import Iterable, Iterator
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

    @property
    def is_shown(self) -> bool:
        """Whether it is a path of the host's that a command can see."""
        return self.kind in ("read", "write")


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
                if kind == "write" or not self.is_shown(real):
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

    def is_shown(self, point: Path) -> bool:
        """Return whether a command sees the host's own file at this path."""
        return self._kind_at(point) in ("read", "write")

    def locate(self, value: str) -> str:
        """Return the host's path for one that leads through a private folder or a link.

        Any other text is returned as it is.
        """
        path = Path(value)
        if not path.is_absolute():
            return value
        if any(self._entries[point].kind == "link" for point in self._points_above(path)):
            path = path.resolve()
            value = str(path)
        point = next(self._points_above(path), None)
        if point is None or self._entries[point].kind != "private":
            return value
        return str(self._entries[point].source / path.relative_to(point))

    def walk(self) -> Iterator[tuple[Path, Mount, Mount | None, Path]]:
        """Yield each mount that has an effect, outermost first.

        Each comes as its point, itself, the mount that encloses it, and its path inside that one.
        """
        ancestors: list[Path] = []
        for point, mount in sorted(self._entries.items(), key=lambda item: item[0].parts):
            while ancestors and point.parts[: len(ancestors[-1].parts)] != ancestors[-1].parts:
                ancestors.pop()
            parent = ancestors[-1] if ancestors else Path("/")
            enclosing = self._entries.get(parent)
            # A visible folder already has its links, and elsewhere there is nothing to hide.
            if mount.kind != ("link" if enclosing and enclosing.is_shown else "hidden"):
                ancestors.append(point)
                yield point, mount, enclosing, point.relative_to(parent)

    def _points_above(self, path: Path) -> Iterator[Path]:
        """Yield the mount points at or above the path, nearest first."""
        return (point for point in (path, *path.parents) if point in self._entries)

    def _kind_at(self, path: Path) -> str | None:
        return next((self._entries[point].kind for point in self._points_above(path)), None)


def prepare_mount_point(folder: Path, inside: Path, mount: Mount) -> Path:
    """Create the folders that lead to a mount point in a private folder, and return its path.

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
    return entry
