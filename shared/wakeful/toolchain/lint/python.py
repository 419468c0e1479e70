"""Detects a Python project's linters, type checkers and formatters, at the versions that it names.

uv fetches a tool for the one command, so the environment in which the tests run stays as it is.
"""

import re
import shlex
from collections.abc import Iterable

from msgspec import Struct

from wakeful.toolchain.commit_files import CommitFiles
from wakeful.toolchain.lint.tool import FORMATTERS, PYTHON_FILES, LintTool, known_tool
from wakeful.toolchain.lint.written_commands import is_literal

_COMMAND = re.compile(
    r"(ruff format|ruff|flake8|mypy|pyright|isort|black)(?:(?<=ruff) check)?(?: +(?![=:])(.*))?"
)
_REQUIREMENT_FILES = r"[^/]*requirements[^/]*\.(txt|in)|requirements/[^/]+\.(txt|in)"
_MANIFESTS = ("pyproject.toml", "tox.ini", "setup.cfg", "setup.py", "noxfile.py", "Pipfile")
_NOT_CODE = r"tests?|testing|docs?|examples?|benchmarks?|scripts|setup|conftest|noxfile|test_.*"

UNDEFINED_NAMES = LintTool(
    "undefined names",
    "ruff check --isolated --no-cache --select=F821 --output-format=concise "
    """--config 'builtins=["_", "unicode", "basestring", "long", "xrange", "get_ipython"]'""",
    files=(r"\.py$",),
    excludes=(r"(^|/)(docs?|examples?|\w*data|fixtures?|cases|templates?|_?vendor(ed)?)/|\{\{",),
    takes_files=True,
    origin="built in",
)
"""The check for a project with no linter. It leaves out folders whose files may not be programs."""


class Versions(Struct, frozen=True):
    """The text of a project's lock files, and of the files that declare its requirements."""

    locked: str
    declared: str

    @classmethod
    async def read(cls, source: CommitFiles) -> "Versions":
        locks = [
            await folder.text(name)
            for folder in source.upwards()
            for name in ("uv.lock", "poetry.lock", "pdm.lock")
        ]
        names = [*source.matching(_REQUIREMENT_FILES), *_MANIFESTS]
        return cls("\n".join(locks), "\n".join([await source.text(name) for name in names]))

    def requirement(self, package: str) -> str:
        """Return the package's name, with the most exact version that the project gives for it."""
        name = re.escape(package)
        # A lock file can hold a version for each Python, and lists the newest last.
        if locked := re.findall(rf'^name = "{name}"\nversion = "([\w.]+)"', self.locked, re.M):
            return f"{package}=={locked[-1]}"
        bound = r"(?:[=~<>!]=|[<>]) *\d[\w.*]*"
        pattern = rf"(?<![\w.-]){name}(?:\[\w+\])? *({bound}(?: *, *{bound})*)"
        ranges = [found.replace(" ", "") for found in re.findall(pattern, self.declared)]
        return package + next((r for r in ranges if r.startswith("==")), next(iter(ranges), ""))

    def declares(self, package: str) -> bool:
        return bool(re.search(rf"""(^\s*|["']|= *){package}(?![\w.:/-])""", self.declared, re.M))

    def matching(self, pattern: str) -> list[str]:
        """Return the requirement of each declared package whose name matches."""
        names = re.findall(rf"""(?:^\s*|["']|= *)({pattern})(?![\w./-])""", self.declared, re.M)
        return [self.requirement(name) for name in sorted(set(names))]


def isolated_program(name: str, requirement: str, others: Iterable[str] = ()) -> str:
    """Return the command that starts a tool in an environment of its own."""
    package, _, verb = name.partition(" ")
    words = ["uv", "tool", "run", "-q", *_with(others), "--from", requirement, package]
    if requirement == "ruff":
        # Wakeful's own ruff is on PATH, after any that the project installs.
        words = ["ruff"]
    return shlex.join([*words, *filter(None, ["check" if name == "ruff" else verb])])


async def from_command(
    source: CommitFiles, versions: Versions, command: str, *, takes_files: bool = False
) -> LintTool | None:
    """Return the known tool that a command runs, if it runs one."""
    if not (match := _COMMAND.fullmatch(command)):
        return None
    name, arguments = match[1], match[2] or ""
    if "--version" in arguments:
        return None
    if not is_literal(arguments):
        return await _with_usual_arguments(source, versions, name)
    program = await _program(source, versions, name)
    return known_tool(name, program, arguments, takes_files=takes_files)


async def from_configuration(
    source: CommitFiles, versions: Versions, used: set[str]
) -> list[LintTool]:
    """Return the tools that the project configures, apart from those that it is known to run."""
    tools = (await source.toml("pyproject.toml"))["tool"]
    sections = (await source.ini("setup.cfg")).names()
    ruff = await source.toml("ruff.toml") or await source.toml(".ruff.toml") or tools["ruff"]
    has_ruff = "ruff" in tools.names() or "ruff.toml" in source or ".ruff.toml" in source
    # A project that runs one half of ruff has chosen not to run the other.
    runs_ruff = bool(used & {"ruff", "ruff format"})
    has_black = "black" in tools.names() or "black" in used or versions.declares("black")
    configured = {
        "ruff": (has_ruff or versions.declares("ruff")) and not runs_ruff,
        "mypy": "mypy" in [*tools.names(), *sections]
        or "mypy.ini" in source
        or ".mypy.ini" in source,
        # Many projects configure pyright only for their editors.
        "pyright": "pyrightconfig.json" in source or "pyright" in tools.names(),
        "flake8": versions.declares("flake8")
        and (
            ".flake8" in source or "flake8" in [*sections, *(await source.ini("tox.ini")).names()]
        ),
        "black": has_black and "ruff format" not in used,
        "ruff format": not has_black and bool(ruff["format"] or (has_ruff and not runs_ruff)),
    }
    if not versions.declares("pyright") and (configured["mypy"] or "mypy" in used):
        configured["pyright"] = False
    names = [name for name in configured if configured[name] and name not in used]
    return [await _with_usual_arguments(source, versions, name) for name in names]


async def _with_usual_arguments(source: CommitFiles, versions: Versions, name: str) -> LintTool:
    program = await _program(source, versions, name)
    if name == "mypy":
        return known_tool(name, program, shlex.join(await _mypy_paths(source)))
    # Only a walk through the folders makes black obey all its excludes.
    takes_files = name in FORMATTERS and name != "black"
    arguments = "" if takes_files or name == "pyright" else "."
    if name == "flake8":
        arguments, takes_files = "", True
    return known_tool(name, program, arguments, takes_files=takes_files)


async def _program(source: CommitFiles, versions: Versions, name: str) -> str:
    package = name.partition(" ")[0]
    requirement, pyproject = versions.requirement(package), await source.toml("pyproject.toml")
    if package == requirement == "ruff":
        ruff = await source.toml("ruff.toml") or pyproject["tool"]["ruff"]
        if needed := ruff["required-version"].text().replace(" ", ""):
            requirement += f"=={needed}" if needed[0].isdigit() else needed
    if name not in ("mypy", "pyright"):
        plugins = versions.matching(r"flake8-[\w-]+") if name == "flake8" else []
        return isolated_program(name, requirement, plugins)
    # A type checker must see the project's dependencies, so it is laid over the virtualenv.
    needs = [requirement, *versions.matching(r"types-[\w-]+|[\w-]+-stubs")]
    for table in (pyproject["dependency-groups"], pyproject["project"]["optional-dependencies"]):
        for group in filter(re.compile(r"typ(e|ing)|mypy").match, table.names()):
            packages = [re.split(r"[^\w.-]", line)[0] for line in table[group].lines()]
            skipped = ("", "mypy", "pyright", pyproject["project"]["name"].text())
            needs += [versions.requirement(other) for other in packages if other not in skipped]
    return shlex.join(["uv", "run", "-q", "--no-project", *_with(needs), name])


async def _mypy_paths(source: CommitFiles) -> list[str]:
    """Return the project's own code, or nothing if mypy's configuration names what to check."""
    tables = [(await source.ini(name))["mypy"] for name in ("mypy.ini", ".mypy.ini", "setup.cfg")]
    tables.append((await source.toml("pyproject.toml"))["tool"]["mypy"])
    if any(table[key] for table in tables for key in ("files", "packages", "modules")):
        return []
    if source.matching(rf"src/.*{PYTHON_FILES}"):
        return ["src"]
    packages = [path.split("/")[0] for path in source.matching(r"[^/]+/__init__\.py")]
    return [name for name in packages if not re.fullmatch(_NOT_CODE, name)] or ["."]


def _with(requirements: Iterable[str]) -> list[str]:
    return [f"--with={requirement}" for requirement in dict.fromkeys(requirements)]
