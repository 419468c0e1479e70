"""Gives a sandbox the user's package index settings, without their credentials for publishing."""

import configparser
import os
import re
from contextlib import suppress
from pathlib import Path

from wakeful.sandbox.mount_table import Mount, MountTable

_FILES_IN_CONFIG = ("pip/pip.conf", "uv/uv.toml", "go/env", "pypoetry/config.toml")
_FILES_IN_HOME = (
    *(".pip/pip.conf", ".yarnrc"),
    *("Library/Application Support/pip/pip.conf", "Library/Application Support/go/env"),
)
_FILES_IN_ETC = ("/etc/pip.conf", "/etc/xdg/pip/pip.conf", "/etc/uv/uv.toml", "/etc/npmrc")
_NAMED_FILE = re.compile(
    r"""^\s*(?:cert|cafile|cainfo|find-links|constraint)\s*[=:]\s*\[?["']?(/[^\n"']+)""", re.M
)


def mount_index_config(table: MountTable, home: Path, private: Path) -> None:
    """Mount the package managers' config files, and the files that they name, read-only.

    `home` is the home folder as the sandbox sees it. Filtered copies are stored in `private`.
    """
    for point, file in _config_files(home).items():
        if text := _read(file):
            table.put(point, Mount("read", file.resolve()))
            table.show(_files_named_in(text))
    if npmrc := _read(_npmrc(home)):
        (private / "npmrc").write_text(_filter_npmrc(npmrc), errors="surrogateescape")
        table.put(home / ".npmrc", Mount("read", private / "npmrc"))
        table.show(_files_named_in(npmrc))


def read_user_config() -> list[str]:
    """Return the text of each file in which the user or the system configures a package manager."""
    home = Path.home()
    files = [*_config_files(home).values(), _npmrc(home), *map(Path, _FILES_IN_ETC)]
    named = (os.environ.get(name) for name in ("PIP_CONFIG_FILE", "UV_CONFIG_FILE"))
    return [_read(file) for file in (*files, *map(Path, filter(None, named)))]


def _config_files(home: Path) -> dict[Path, Path]:
    """Return the user's config files, each by the path at which a sandbox sees it."""
    cargo = Path(os.environ.get("CARGO_HOME") or home / ".cargo")
    files = {home / ".config" / name: config_folder() / name for name in _FILES_IN_CONFIG}
    files |= {home / name: home / name for name in _FILES_IN_HOME}
    return files | {home / ".cache/cargo" / n: cargo / n for n in ("config", "config.toml")}


def _npmrc(home: Path) -> Path:
    return Path(os.environ.get("NPM_CONFIG_USERCONFIG") or home / ".npmrc")


def pip_index_for_uv() -> dict[str, str]:
    """Return a variable that gives pip's index to uv, unless uv has its own configuration.

    A detected setup command runs uv, which reads none of pip's configuration.
    """
    configured = (Path("/etc/uv/uv.toml"), config_folder() / "uv/uv.toml")
    named = ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_CONFIG_FILE")
    if any(map(_read, configured)) or any(name in os.environ for name in named):
        return {}
    pip = configparser.RawConfigParser(strict=False)
    files: list[str | Path] = ["/etc/xdg/pip/pip.conf", "/etc/pip.conf"]
    files += [Path.home() / ".pip/pip.conf"]
    files += [config_folder() / "pip/pip.conf", os.environ.get("PIP_CONFIG_FILE", os.devnull)]
    with suppress(configparser.Error, UnicodeError):
        pip.read(files)
    index = os.environ.get("PIP_INDEX_URL")
    for section in ("install", "global"):
        index = index or pip.get(section, "index-url", fallback=None)
    return {"UV_INDEX_URL": index} if index else {}


def _filter_npmrc(npmrc: str) -> str:
    """Remove the user's folders, and the logins for hosts that the file does not install from."""
    hosts = re.findall(r"""^[^#;\n]*registry\s*=\s*["']?\w+://([^/\s"']+)""", npmrc, re.M)

    def keep(line: str) -> bool:
        if login := re.match(r"\s*//([^/]+)/", line):
            return login[1] in hosts
        return not re.match(r"\s*(prefix|cache|store-dir)\s*=", line)

    return "".join(filter(keep, npmrc.splitlines(keepends=True)))


def _files_named_in(text: str) -> list[Path]:
    return [Path(name.strip()) for name in _NAMED_FILE.findall(text)]


def config_folder() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")


def _read(file: Path) -> str:
    try:
        return file.read_text(errors="surrogateescape")
    except OSError:
        return ""
