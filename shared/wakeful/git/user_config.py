"""Reads the user's git configuration: that of their clone, their account and the system.

It is kept until one of its files changes, so that a task starts no process for it.
"""

import codecs
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from wakeful.git.command import GitError, decode_line, git, split_fields

_TRANSPORT = re.compile(r"(credential|http|url|protocol|ssh)\.|core\.(sshcommand|askpass|gitproxy)")


class UserConfig(Struct, frozen=True):
    """The settings and rules that the user's own git follows."""

    repository: Path | None
    git_directory: Path | None
    common_directory: Path | None
    """The git directory that all of the clone's worktrees share."""
    entries: tuple[tuple[str, str], ...]
    """Each name with its value, from lowest priority to highest."""
    files: tuple[Path, ...]
    """The files whose change can change the entries."""

    def get(self, name: str) -> str | None:
        return next((value for key, value in reversed(self.entries) if key == name), None)

    def matching(self, pattern: str) -> dict[str, str]:
        """Return the settings whose whole name matches a regular expression."""
        return {name: value for name, value in self.entries if re.fullmatch(pattern, name)}

    @property
    def ignore_rules(self) -> bytes:
        """The global ignore file and then info/exclude, which outranks it."""
        return self._account_file("core.excludesfile", "ignore") + self._info_file("exclude")

    @property
    def global_attributes(self) -> bytes:
        return self._account_file("core.attributesfile", "attributes")

    @property
    def info_attributes(self) -> bytes:
        return self._info_file("attributes")

    @property
    def promisor_url(self) -> str | None:
        """Where a partial clone gets the objects that it lacks. None for any other clone."""
        promisors = self.matching(r"remote\..+\.promisor").items()
        remotes = [name.split(".", 1)[1].rpartition(".")[0] for name, on in promisors if is_on(on)]
        remote = self.get("extensions.partialclone") or next(iter(remotes), None)
        return remote and self.remote_url(remote)

    @property
    def transport(self) -> list[tuple[str, str]]:
        """The settings with which the user's git reaches a remote."""
        return [entry for entry in self.entries if _TRANSPORT.match(entry[0])]

    def remote_url(self, remote: str | None = None) -> str | None:
        """Return the URL of a remote: by default origin, or else the first."""
        others = [] if remote else self.matching(r"remote\..+\.url").values()
        url = self.get(f"remote.{remote or 'origin'}.url") or next(iter(others), None)
        return os.path.normpath(Path(self.repository or "", url)) if url and url[0] == "." else url

    def _account_file(self, setting: str, default_name: str) -> bytes:
        name = self.get(setting)
        path = _config_home() / default_name if name is None else os.path.expanduser(name)  # noqa: PTH111
        return _read_rules(Path(self.repository or "/", path))

    def _info_file(self, name: str) -> bytes:
        return _read_rules(self.common_directory / "info" / name) if self.common_directory else b""


_cache: dict[tuple[object, ...], tuple[list[object], UserConfig]] = {}


async def read_user_config(repository: Path | None) -> UserConfig:
    """Return the configuration that applies in the user's clone, or outside any if it is None."""
    names = ("HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_")
    key = (repository, *(item for item in os.environ.items() if item[0].startswith(names)))
    if (cached := _cache.get(key)) and cached[0] == _versions(cached[1].files):
        return cached[1]
    folder, own, common = Path("/"), None, None
    if repository:
        # A folder that is no repository has no settings, and a fetch from it reports the error.
        with suppress(GitError):
            query = ("rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir")
            paths = decode_line(await git(*query, cwd=repository, as_user=True)).split("\n")
            folder, own, common = repository, Path(paths[0]), Path(paths[1])
    files = [Path(os.environ.get("GIT_CONFIG_GLOBAL") or Path.home() / ".gitconfig")]
    files += [_config_home() / "config", Path("/etc/gitconfig")]
    if repository:
        files += [(common or repository / ".git") / "config"]
        files += [(own or repository) / "config.worktree"]
    # These are taken first, so that an edit while git reads is noticed the next time.
    versions = _versions(files)
    listing = await git("config", "--list", "--show-origin", "-z", cwd=folder, as_user=True)
    fields, entries = split_fields(listing), []
    for origin, entry in zip(fields[::2], fields[1::2], strict=True):
        name, has_value, value = entry.partition("\n")
        if origin.startswith("file:") and (file := folder / origin[len("file:") :]) not in files:
            files.append(file)
            versions += _versions([file])
        entries.append((name, value if has_value else "true"))
    # Our own command line turns hooks off, which is no setting of the user's.
    del entries[-1 - entries[::-1].index(("core.hookspath", os.devnull))]
    config = UserConfig(repository if own else None, own, common, tuple(entries), tuple(files))
    _cache[key] = versions, config
    return config


def is_on(value: str | None) -> bool:
    """Return whether git reads the value of a setting as true."""
    return (value or "").lower() not in ("", "false", "no", "off", "0")


def _versions(files: Iterable[Path]) -> list[object]:
    def version(file: Path) -> object:
        try:
            info = file.stat()
        except OSError:
            return None
        return info.st_ino, info.st_size, info.st_mtime_ns

    return [version(file) for file in files]


def _config_home() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git")


def _read_rules(file: Path) -> bytes:
    try:
        return file.read_bytes().removeprefix(codecs.BOM_UTF8) + b"\n"
    except OSError:
        return b""
