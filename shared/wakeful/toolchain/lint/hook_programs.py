"""The common pre-commit hooks that are plain programs from PyPI, and how each is run.

A hook's program and files are declared in its own repository, which Wakeful does not clone. A
package's name is never guessed from that repository's, since it might belong to a stranger.
"""

import shlex

from msgspec import Struct

from wakeful.toolchain.lint.tool import FORMATTERS, LintTool

_SECOND_TRY = ["sh", "-c", '"$@" || "$@"', "sh"]
"""A hook that corrects a file exits with 1. A second run tells that apart from a failure."""


class HookProgram(Struct, frozen=True):
    package: str
    program: str
    files: str = ""
    """A regex for the files that it reads."""
    options: tuple[str, ...] = ()

    def as_tool(self, name: str, version: str, others: list[str], arguments: list[str]) -> LintTool:
        """Return the hook as a tool. `version` is as in `==1.2`, and `others` are more packages."""
        start = ["uv", "tool", "run", "-q", *(f"--with={other}" for other in others)]
        start += ["--from", self.package + version, self.program]
        words = [
            *start,
            *(word for word in self.options if word not in arguments),
            *arguments,
        ]
        return LintTool(
            name,
            shlex.join([*_SECOND_TRY, *words] if name in FORMATTERS else words),
            (self.files,),
            takes_files=True,
            download=shlex.join([*start, "--help"]),
        )


_BASIC = "pre-commit-hooks"
_NOT_PDF = r"(?<!\.pdf)$"
_YAML = r"\.ya?ml$"
HOOK_PROGRAMS = {
    "check-ast": HookProgram(_BASIC, "check-ast", r"\.py$"),
    "check-json": HookProgram(_BASIC, "check-json", r"\.json$"),
    "check-toml": HookProgram(_BASIC, "check-toml", r"\.toml$"),
    "check-xml": HookProgram(_BASIC, "check-xml", r"\.xml$"),
    "check-yaml": HookProgram(_BASIC, "check-yaml", _YAML),
    "debug-statements": HookProgram(_BASIC, "debug-statement-hook", r"\.py$"),
    "end-of-file-fixer": HookProgram(_BASIC, "end-of-file-fixer", _NOT_PDF),
    "trailing-whitespace": HookProgram(_BASIC, "trailing-whitespace-fixer", _NOT_PDF),
    "codespell": HookProgram("codespell", "codespell", _NOT_PDF),
    "interrogate": HookProgram("interrogate", "interrogate", r"\.py$"),
    "pyupgrade": HookProgram("pyupgrade", "pyupgrade", r"\.py$"),
    "typos": HookProgram("typos", "typos", options=("--force-exclude", "--format=brief")),
    "validate-pyproject": HookProgram(
        "validate-pyproject[all]", "validate-pyproject", r"(^|/)pyproject\.toml$"
    ),
    "yamllint": HookProgram("yamllint", "yamllint", _YAML),
}
