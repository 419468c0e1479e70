"""The common pre-commit hooks that are plain programs from PyPI, and how each is run.

A hook's program and files are declared in its own repository, which Wakeful does not clone. A
package's name is never guessed from that repository's, since it might belong to a stranger.
"""

import shlex

from msgspec import Struct

from wakeful.toolchain.lint.file_types import files_of_type
from wakeful.toolchain.lint.tool import FORMATTERS, LintTool

_SECOND_TRY = """sh -c '"$@" || "$@"' sh """
"""A hook that corrects a file exits with 1. A second run tells that apart from a failure."""
_PROJECTS_PYTHON = '--python="$(command -v python3)" '
"""A hook that parses Python needs the project's version. Given a name, uv skips a virtualenv."""


class HookProgram(Struct, frozen=True):
    package: str
    program: str
    files: str
    """A regex for the files that it reads."""
    options: tuple[str, ...] = ()

    def as_tool(self, name: str, version: str, others: list[str], arguments: list[str]) -> LintTool:
        """Return the hook as a tool. `version` is as in `==1.2`, and `others` are more packages."""
        python = _PROJECTS_PYTHON if self.files == _PYTHON else ""
        packages = [*(f"--with={other}" for other in others), "--from", self.package + version]
        start = f"uv tool run -q {python}{shlex.join([*packages, self.program])}"
        options = [*(word for word in self.options if word not in arguments), *arguments]
        command = f"{_SECOND_TRY if name in FORMATTERS else ''}{start} {shlex.join(options)}"
        return LintTool(
            name, command.strip(), (self.files,), takes_files=True, download=f"{start} --help"
        )


_BASIC = "pre-commit-hooks"
_TEXT, _PYTHON, _YAML = map(files_of_type, ("text", "python", "yaml"))
HOOK_PROGRAMS = {
    "check-json": HookProgram(_BASIC, "check-json", files_of_type("json")),
    "check-toml": HookProgram(_BASIC, "check-toml", files_of_type("toml")),
    "check-xml": HookProgram(_BASIC, "check-xml", files_of_type("xml")),
    "check-yaml": HookProgram(_BASIC, "check-yaml", _YAML),
    "end-of-file-fixer": HookProgram(_BASIC, "end-of-file-fixer", _TEXT),
    "trailing-whitespace": HookProgram(_BASIC, "trailing-whitespace-fixer", _TEXT),
    "codespell": HookProgram("codespell", "codespell", _TEXT),
    "interrogate": HookProgram("interrogate", "interrogate", _PYTHON),
    "pyupgrade": HookProgram("pyupgrade", "pyupgrade", _PYTHON),
    "typos": HookProgram("typos", "typos", _TEXT, ("--force-exclude", "--format=brief")),
    "validate-pyproject": HookProgram(
        "validate-pyproject[all]", "validate-pyproject", r"(^|/)pyproject\.toml$"
    ),
    "yamllint": HookProgram("yamllint", "yamllint", _YAML),
}
