"""Keeps commands from running the code in the user's own checkout.

If the user has installed their project with `pip install -e`, their Python imports it from their
checkout. Tests would then run against that code, and not against the task's.
"""

import os
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from wakeful.sandbox.program_folders import is_environment

_QUOTED_PATH = re.compile(r"""["'](/[^"'\n]+)["']""")


def local_checkout(remote: str) -> Path | None:
    """Return the repository's folder, if the remote is on this machine."""
    path = unquote(urlsplit(remote).path) if remote.startswith("file://") else remote
    if not path.startswith("/"):
        return None
    folder = Path(path).resolve()
    return folder.parent if folder.name == ".git" else folder


def is_user_source(path: Path, checkout: Path | None) -> bool:
    """Return whether a path is in the user's checkout, and not in a virtualenv or the like there.

    A checkout that contains the home folder is ignored, since it contains the user's tools too.
    """
    if checkout is None or Path.home().resolve().is_relative_to(checkout):
        return False
    real = path.resolve()
    inside = [folder for folder in (real, *real.parents) if folder.is_relative_to(checkout)]
    return bool(inside) and not any(map(is_environment, inside[:-1]))


def editable_folders(remote: str, path_folders: list[Path]) -> list[Path]:
    """Return the repository's folders that the user's Pythons import, relative to its root.

    The Pythons are found from `path_folders`, which are folders of programs such as those on PATH.
    Putting the same folders of another checkout on PYTHONPATH overrides the editable install.
    """
    prefixes = [folder.parent for folder in path_folders if folder.name == "bin"]
    for shims in (folder for folder in path_folders if folder.name == "shims"):
        for versions in ("versions/*", "installs/python/*"):
            prefixes += shims.parent.glob(versions)
    folders = []
    for prefix in dict.fromkeys([*prefixes, Path.home() / ".local"]):
        with suppress(OSError):
            for packages in prefix.glob("lib/python3*/*-packages"):
                for imported in _editable_paths(packages):
                    if imported.is_relative_to(prefix):
                        continue
                    if root := _find_checkout(imported, remote):
                        folders.append(imported.relative_to(root))
    return list(dict.fromkeys(folders))


def _editable_paths(packages: Path) -> list[Path]:
    """Return the folders that the .pth files and import hooks in a site-packages folder name."""
    folders: list[Path] = []
    for name in os.listdir(packages):  # noqa: PTH208
        if name.endswith(".pth"):
            lines = (packages / name).read_text(errors="replace").splitlines()
            folders += [Path(line.strip()) for line in lines if line.startswith("/")]
        elif name.startswith(("__editable__", "_editable_impl_")) and name.endswith(".py"):
            # An import hook names each package, or its __init__.py, rather than the folder above.
            mapped = _QUOTED_PATH.findall((packages / name).read_text(errors="replace"))
            folders += [Path(path.removesuffix("/__init__.py")).parent for path in mapped]
    return [path.resolve() for path in folders]


def _find_checkout(path: Path, remote: str) -> Path | None:
    """Return the root of the checkout that contains the path, if it belongs to this remote."""
    checkout = local_checkout(remote)
    if checkout and path.is_relative_to(checkout):
        return checkout
    for folder in (path, *path.parents):
        with suppress(OSError):
            config = (folder / ".git/config").read_text(errors="replace")
            origins = re.findall(r"^\s*url\s*=\s*(.+)", config, re.MULTILINE)
            return folder if _short_name(remote) in map(_short_name, origins) else None
    return None


def _short_name(remote: str) -> list[str]:
    """Return a remote's owner and repository, which are the same over SSH and HTTPS."""
    return re.split("[/:]", remote.strip().rstrip("/").removesuffix(".git"))[-2:]
