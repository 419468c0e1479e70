"""Finds what a program needs around it in order to run: the folder that it was installed in."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

# Version managers keep their programs apart from the shims that are on PATH.
_VERSION_MANAGERS = (
    *(".pyenv", ".rustup", ".nvm", ".volta", ".asdf", ".rbenv", ".sdkman", ".tool-versions"),
    *(".bun/install/global", ".config/mise", ".local/share/mise", ".local/share/fnm"),
    *(".local/share/uv/python", ".local/share/pnpm", ".python-version"),
)
_ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta", "pkg/tool", "jmods")
_BESIDE_BIN = ("lib", "lib64", "libexec", "include")
_SYSTEM_FOLDERS = ("/bin", "/sbin", "/usr/bin", "/usr/sbin")


def search_path() -> list[Path]:
    """After `su`, PATH can name folders of another user's, which cannot even be looked at."""
    entries = dict.fromkeys(os.environ.get("PATH", os.defpath).split(os.pathsep))
    return [Path(entry) for entry in entries if entry.startswith("/") and os.access(entry, os.X_OK)]


def toolchain_paths(folders: list[Path]) -> list[Path]:
    """All that the programs in these folders of PATH need."""
    paths = [Path.home() / name for name in _VERSION_MANAGERS]
    for folder in folders:
        if str(folder) not in _SYSTEM_FOLDERS:
            paths += [folder, *_support_paths(folder)]
            with suppress(OSError), os.scandir(folder) as entries:
                links = [Path(entry) for entry in entries if entry.is_symlink()]
                paths += [path for link in links for path in installation(link)]
    return list(dict.fromkeys(paths))


def installation(program: Path) -> list[Path]:
    """A program, with the package or the environment that it belongs to."""
    if not os.access(program, os.R_OK) or not program.is_file():
        return []
    real = program.resolve()
    packages = [folder for folder in real.parents if folder.name == "node_modules"]
    return [program, *packages[-1:], *_support_paths(program.parent), *_support_paths(real.parent)]


def is_environment(folder: Path) -> bool:
    """Whether all in the folder was installed there, as in a virtualenv."""
    return any(os.access(folder / marker, os.F_OK) for marker in _ENVIRONMENT_MARKERS)


def _support_paths(folder: Path) -> Iterator[Path]:
    prefix = folder.parent
    if folder.name not in ("bin", "condabin") or prefix == Path.home():
        return
    if not is_environment(prefix):
        yield from (prefix / name for name in _BESIDE_BIN)
        return
    yield prefix
    python = folder / "python"
    if os.access(python, os.F_OK) and (base := python.resolve().parent) != folder.resolve():
        yield from (python, base, *_support_paths(base))
