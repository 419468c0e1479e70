"""Finds the folders that an installed program needs in order to run."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_VERSION_MANAGERS = (
    *(".pyenv", ".rustup", ".nvm", ".volta", ".asdf", ".rbenv", ".sdkman", ".tool-versions"),
    *(".bun/install/global", ".config/mise", ".local/share/mise", ".local/share/fnm"),
    *(".local/share/uv/python", ".local/share/pnpm", ".python-version"),
)
"""Where, in the home folder, version managers keep the programs behind their shims on PATH."""
_ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta", "pkg/tool", "jmods")
_CODEX_MANIFEST = "codex-package.json"
_BESIDE_BIN = ("lib", "lib64", "libexec", "include")
_SYSTEM_FOLDERS = ("/bin", "/sbin", "/usr/bin", "/usr/sbin")


def search_path() -> list[Path]:
    """Return the absolute folders of PATH that can be entered.

    After `su`, PATH can name another user's folders, and even inspecting those raises an error.
    """
    entries = dict.fromkeys(os.environ.get("PATH", os.defpath).split(os.pathsep))
    return [Path(entry) for entry in entries if entry.startswith("/") and os.access(entry, os.X_OK)]


def toolchain_paths(folders: list[Path]) -> list[Path]:
    """Return every path that the programs in these folders of PATH need."""
    paths = [Path.home() / name for name in _VERSION_MANAGERS]
    for folder in folders:
        if str(folder) not in _SYSTEM_FOLDERS:
            paths += [folder, *_support_paths(folder)]
            with suppress(OSError), os.scandir(folder) as entries:
                links = [Path(entry) for entry in entries if entry.is_symlink()]
                paths += [path for link in links for path in installation_paths(link)]
    return list(dict.fromkeys(paths))


def installation_paths(program: Path) -> list[Path]:
    """Return a program along with the package or environment that it belongs to."""
    if not os.access(program, os.R_OK) or not program.is_file():
        return []
    real = program.resolve()
    packages = list(filter(_holds_package, real.parents))
    return [program, *packages[-1:], *_support_paths(program.parent), *_support_paths(real.parent)]


def is_environment(folder: Path) -> bool:
    """Return whether the folder holds only installed files, as a virtualenv does."""
    return any(os.access(folder / marker, os.F_OK) for marker in _ENVIRONMENT_MARKERS)


def _holds_package(folder: Path) -> bool:
    """Return whether a program below the folder needs the rest of it.

    OpenAI's installer and its archives put the programs behind Codex's tools beside Codex.
    """
    is_codex = folder.parent.match("standalone/releases") or (folder / _CODEX_MANIFEST).exists()
    return folder.name == "node_modules" or is_codex


def _support_paths(folder: Path) -> Iterator[Path]:
    """Yield what the programs in a `bin` folder need from around it.

    That is the whole environment and its base Python, or else only the library folders beside it.
    """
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
