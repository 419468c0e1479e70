"""Reads and parses the files of the commit from which setup and test commands are detected."""

import configparser
import json
import posixpath
import re
import tomllib
from collections.abc import Callable, Iterator
from typing import Any

from msgspec import Struct

from wakeful.domain.model import Sha
from wakeful.foundation.errors import InvalidError
from wakeful.git.command import NoFileError
from wakeful.git.mirror import Mirror

_THIRD_PARTY = re.compile(r"(^|/)(\.[^/]+|node_modules|vendor|venv|site-packages|third_party)/")


class DetectedCommands(Struct, frozen=True):
    """The setup and test commands that were detected for one language."""

    setup: str | None
    test: str | None
    declared: bool = True
    """Whether the repository declares anything to install or build, beyond a test runner."""


class CommitFiles:
    """The files in one folder of a commit, which are read from the mirror without a checkout.

    `paths` lists the whole commit. The methods take and return paths from `folder`.
    """

    def __init__(
        self, mirror: Mirror, commit: Sha, paths: list[str], folder: str, texts: dict[str, str]
    ) -> None:
        self.mirror = mirror
        self.commit = commit
        self.folder = folder
        self.paths = paths
        self._texts = texts
        """The files that have been read, by their paths. All folders of the commit share it."""
        self._prefix = prefix = "" if folder == "." else f"{folder}/"
        self._names = {path.removeprefix(prefix) for path in paths if path.startswith(prefix)}

    @classmethod
    async def load(cls, mirror: Mirror, commit: Sha, folder: str = ".") -> "CommitFiles":
        return cls(mirror, commit, await mirror.files(commit), folder, {})

    def __bool__(self) -> bool:
        return bool(self._names)

    def at(self, folder: str) -> "CommitFiles":
        """Return the files of another folder, given its path from the repository's root."""
        return CommitFiles(self.mirror, self.commit, self.paths, folder, self._texts)

    def upwards(self) -> Iterator["CommitFiles"]:
        """Yield this folder and each one above it, ending with the repository's root."""
        yield self
        if self.folder != ".":
            yield from self.at(posixpath.dirname(self.folder) or ".").upwards()

    def path(self, name: str) -> str:
        """Return a file's path from the repository's root."""
        return self._prefix + name

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def matching(self, pattern: str, *, hidden: bool = False) -> list[str]:
        """Return the paths that fully match a regex.

        Those in hidden and vendored folders are left out, unless `hidden` is set.
        """
        matches = filter(re.compile(pattern).fullmatch, self._names)
        return sorted(name for name in matches if hidden or not _THIRD_PARTY.search(name))

    async def text(self, name: str) -> str:
        """Return a file's text. A missing file, a submodule or a link that leads out is empty."""
        if name not in self:
            return ""
        if (path := self.path(name)) not in self._texts:
            try:
                data = await self.mirror.read(self.commit, path)
            except NoFileError:
                data = b""
            self._texts[path] = data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
        return self._texts[path]

    async def toml(self, name: str) -> "ManifestValue":
        return await self._parse(name, tomllib.loads)

    async def json(self, name: str) -> "ManifestValue":
        return await self._parse(name, json.loads)

    async def ini(self, name: str) -> "ManifestValue":
        return await self._parse(name, lambda text: read_ini(text, name))

    async def tox_ini(self) -> "ManifestValue":
        """Return the sections of tox.ini, or else of the same text kept in pyproject.toml."""
        if "tox.ini" in self:
            return await self.ini("tox.ini")
        text = (await self.toml("pyproject.toml"))["tool"]["tox"]["legacy_tox_ini"].text()
        return await self._parse("pyproject.toml", lambda _: read_ini(text, "legacy_tox_ini"))

    async def _parse(self, name: str, parse: Callable[[str], object]) -> "ManifestValue":
        try:
            return ManifestValue(parse(await self.text(name)) if name in self else None)
        except (ValueError, configparser.Error) as error:
            raise InvalidError(
                f"{self.path(name)} cannot be read, so setup and tests cannot be detected: "
                f"{error}. Fix it and commit the fix, or give both --setup and --test."
            ) from error


def without_comments(text: str) -> str:
    """Remove the comments of a file in which `#` starts one, such as a shell script or YAML."""
    return re.sub(r"(?<!\S)#.*", "", text)


def read_ini(text: str, name: str) -> dict[str, dict[str, str]]:
    """Return the sections of an INI file. `name` is what an error calls the file."""
    parser = configparser.RawConfigParser(strict=False, allow_no_value=True)
    parser.read_string(text, name)
    return {section: dict(parser[section]) for section in parser.sections()}


class ManifestValue:
    """A value in a parsed manifest. One that is missing or of the wrong type reads as empty."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __getitem__(self, key: str) -> "ManifestValue":
        return ManifestValue(self.value.get(key) if isinstance(self.value, dict) else None)

    def __bool__(self) -> bool:
        return bool(self.value)

    def names(self) -> list[str]:
        """Return the keys, if the value is a table."""
        return list(self.value) if isinstance(self.value, dict) else []

    def text(self) -> str:
        return self.value if isinstance(self.value, str) else ""

    def lines(self) -> list[str]:
        """Return the strings of a list, or the lines of a string, without blank ones."""
        entries = self.value if isinstance(self.value, list) else self.text().splitlines()
        return [entry.strip() for entry in entries if isinstance(entry, str) and entry.strip()]
