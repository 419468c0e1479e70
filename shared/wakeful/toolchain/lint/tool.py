"""One command that checks or formats a project's files, and what is known of the usual tools."""

import re
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

PYTHON_FILES = r"\.pyi?$"
_SCRIPT_FILES = r"\.([cm]?[jt]sx?|vue|svelte)$"
_WEB_FILES = r"\.([cm]?[jt]sx?|vue|jsonc?|css|scss|less)$"

FILES_OF = {
    **dict.fromkeys(("ruff", "flake8", "mypy", "pyright"), PYTHON_FILES),
    **dict.fromkeys(("isort", "black", "ruff format"), PYTHON_FILES),
    **dict.fromkeys(("eslint", "tsc"), _SCRIPT_FILES),
    **dict.fromkeys(("biome", "biome format"), _WEB_FILES),
    "prettier": rf"{_WEB_FILES}|\.(md|mdx|ya?ml|html)$",
    **dict.fromkeys(("go vet", "gofmt"), r"\.go$"),
    **dict.fromkeys(("clippy", "rustfmt"), r"\.rs$"),
}
"""The files that each known tool reads."""
FORMATTERS = ("isort", "black", "ruff format", "prettier", "biome format", "gofmt", "rustfmt")
"""The known tools that format, in the order in which they are applied."""

_MODE_OPTIONS = re.compile(
    r"(?<!\S)--(fix|fix-only|unsafe-fixes|show-fixes|exit-non-zero-on-(fix|format)|write|apply"
    r"|check|check-only|diff|list-different|watch|install-types|non-interactive"
    r"|output-format[= ]\S+)(?!\S)"
)
_SHORT_MODE_OPTIONS = re.compile(r"(?<!\S)-[clw](?!\S)")
_ADDED_OPTIONS = {
    "ruff": "--no-fix --force-exclude --output-format=concise",
    "ruff format": "--force-exclude",
    "mypy": "--no-pretty",
    "isort": "--filter-files",
    "prettier": "--write --ignore-unknown",
    "biome": "--max-diagnostics=10000",
    "biome format": "--write",
}


class LintTool(Struct, frozen=True):
    """A linter, a type checker or a formatter. A formatter's command rewrites files."""

    name: str
    command: str
    """A shell command, which runs in `folder`."""
    files: tuple[str, ...] = ()
    """Regexes that must all be found in a path, from `folder`, for the tool to cover that file."""
    excludes: tuple[str, ...] = ()
    takes_files: bool = False
    """True if the paths of the files that it covers are appended to the command."""
    folder: str = "."
    origin: Literal["detected", "setting", "built in"] = "detected"

    @property
    def formats(self) -> bool:
        return self.name in FORMATTERS and self.origin == "detected"

    @property
    def is_known(self) -> bool:
        """Whether Wakeful chose its options. Any other command could also edit files."""
        return self.origin == "built in" or (self.origin == "detected" and self.name in FILES_OF)

    def covered(self, paths: Iterable[str]) -> list[str]:
        """Return those of the paths, which start at the repository's root, that the tool covers."""
        return [path for path in paths if self._covers(path)]

    def arguments(self, paths: Iterable[str], root: str = ".") -> list[str]:
        """Return the arguments that run the tool in the checkout at `root`, which has these paths.

        The shell changes folder inside the sandbox, since a change can make the folder a link.
        """
        command, files = self.command, []
        if self.takes_files:
            command = f'{command} "$@"'
            files = [f"./{path.removeprefix(self._prefix)}" for path in self.covered(paths)]
        script = f'cd "$1" || exit; shift; {command}'
        return ["/bin/sh", "-c", script, "sh", f"{root}/{self.folder}", *files]

    @property
    def _prefix(self) -> str:
        return "" if self.folder == "." else f"{self.folder}/"

    def _covers(self, path: str) -> bool:
        if not self.files:
            return True
        name = path.removeprefix(self._prefix)
        if not path.startswith(self._prefix) or any(re.search(p, name) for p in self.excludes):
            return False
        return all(re.search(pattern, name) for pattern in self.files)


def known_tool(name: str, program: str, arguments: str, *, takes_files: bool = False) -> LintTool:
    """Return a known tool, with options that make a checker only report and a formatter write."""
    arguments = _MODE_OPTIONS.sub("", arguments)
    if name == "prettier":
        arguments = _SHORT_MODE_OPTIONS.sub("", arguments)
    present = {word.partition("=")[0] for word in arguments.split()}
    added = [
        word for word in _ADDED_OPTIONS.get(name, "").split() if word.split("=")[0] not in present
    ]
    command = " ".join(filter(None, [program, *added, arguments.strip()]))
    return LintTool(name, command, (FILES_OF[name],), takes_files=takes_files)
