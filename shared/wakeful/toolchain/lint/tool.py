"""One command that checks or formats a project's files, and what is known of the usual tools."""

import os
import re
import shlex
from collections.abc import Iterable, Sequence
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
FORMATTERS = (
    *("isort", "black", "ruff format", "prettier", "biome format", "gofmt", "rustfmt"),
    *("trailing-whitespace", "end-of-file-fixer"),
)
"""The known tools that format, in the order in which they are applied."""
_SPELL_CHECKERS = ("codespell", "typos", "cspell")

_MODE_OPTIONS = re.compile(
    r"(?<!\S)--(fix|fix-only|unsafe-fixes|show-fixes|exit-non-zero-on-(fix|format)|write|apply"
    r"|check|check-only|diff|list-different|watch|pretty|install-types|non-interactive"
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
    download: str | None = None
    """A command that only fetches the tool, if the project's setup does not install it."""

    @property
    def formats(self) -> bool:
        return self.name in FORMATTERS and self.origin == "detected"

    @property
    def may_write(self) -> bool:
        """Whether a check could edit files, or build some that the tests would then find."""
        return not self.is_known or (self.name == "tsc" and "--noEmit" not in self.command)

    @property
    def is_known(self) -> bool:
        """Whether Wakeful chose its options, as opposed to running a command as it stands."""
        return self.origin == "built in" or (self.origin == "detected" and self.name in FILES_OF)

    @property
    def checks_spelling(self) -> bool:
        return self.name in _SPELL_CHECKERS

    @property
    def explains_on_one_line(self) -> bool:
        """Whether the line that names an error's place is known to say what is wrong."""
        return self.is_known and self.name != "biome"

    def covered(self, paths: Iterable[str]) -> list[str]:
        """Return those of the paths, which start at the repository's root, that the tool covers."""
        return [path for path in paths if self._covers(path)]

    def invocation(self, paths: Iterable[str], root: str = ".") -> tuple[str, bytes]:
        """Return the shell command and its input, for a checkout at `root` that has these paths.

        The shell changes folder inside the sandbox, since a change can make the folder a link.
        """
        command, files = self.command, []
        if self.takes_files:
            command = shlex.join(["xargs", "-0", "sh", "-c", f'{command} "$@"', "sh"])
            files = [path.removeprefix(self._prefix) for path in self.covered(paths)]
        names = [f"./{name}" if name.startswith(("-", "@")) else name for name in files]
        stdin = b"".join(os.fsencode(name) + b"\0" for name in names)
        return f"cd {shlex.quote(f'{root}/{self.folder}')} || exit; {command}", stdin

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
    download = f"{program} --version" if program.startswith(("uv ", "npx ")) else None
    return LintTool(name, command, (FILES_OF[name],), takes_files=takes_files, download=download)


def describe_to_coder(tools: Sequence[LintTool]) -> list[str]:
    """Return the rules about a project's checks and formatters, for the coder's prompt."""

    def show(tool: LintTool) -> str:
        where = "" if tool.folder == "." else f" (in {tool.folder})"
        return f"`{tool.command}{' FILE...' if tool.takes_files else ''}`{where}"

    rules = []
    if checks := [show(tool) for tool in tools if not tool.formats and tool.origin != "built in"]:
        rules.append(
            f"The change must add no error to the project's checks: {', '.join(checks)}. Errors "
            "that were there before do not count. Fix the code, and do not silence a check with a "
            "comment or by editing its configuration."
        )
    if any(tool.checks_spelling for tool in tools):
        rules.append("You may add a word that is spelled correctly to a spell checker's list.")
    if formatters := [tool.name for tool in tools if tool.formats]:
        rules.append(f"The files that you change are then formatted with {', '.join(formatters)}.")
    return rules
