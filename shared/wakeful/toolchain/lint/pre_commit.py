"""Reads a pre-commit configuration into commands that run without pre-commit.

pre-commit clones each hook's repository. Instead, a known hook's tool comes from the package
registry, at the hook's version and with its arguments and files.
"""

import re
import shlex

import yaml  # type: ignore[import-untyped]
from msgspec.structs import replace

from wakeful.toolchain.commit_files import CommitFiles, ManifestValue
from wakeful.toolchain.lint import node, python
from wakeful.toolchain.lint.file_types import files_of_type
from wakeful.toolchain.lint.hook_programs import HOOK_PROGRAMS
from wakeful.toolchain.lint.tool import FILES_OF, PYTHON_FILES, LintTool, known_tool
from wakeful.toolchain.lint.written_commands import unwrap

FILE = ".pre-commit-config.yaml"
_TOOL_OF_HOOK = {
    **{name: name for name in ("ruff", "flake8", "mypy", "pyright", "isort", "black")},
    **{name: name for name in ("eslint", "prettier")},
    **dict.fromkeys(("biome-check", "biome-lint", "biome-ci"), "biome"),
    "ruff-check": "ruff",
    "ruff-format": "ruff format",
    "black-jupyter": "black",
    "biome-format": "biome format",
}
_FROZEN_VERSION = re.compile(r"""(rev: *)["']?[0-9a-f]{7,}["']? +# *(?:\w+: *)?(v?\d[\w.-]*).*""")
"""A version that is frozen to a commit is named only in the comment beside it."""
_MYPY_DEFAULTS = ["--ignore-missing-imports", "--scripts-are-modules"]
_NOT_A_CHECK = re.compile(r"\b(py\.?test|unittest|tox|nox|docker|test|(cargo|go) \w+|\w+fmt)\b")
"""Local hooks that run the tests, need other programs, or have a detection of their own."""


async def from_hooks(source: CommitFiles, versions: python.Versions) -> list[LintTool]:
    """Return the tools of the known hooks and the local ones, in the folder that has the file."""
    return [tool for _, tool in await _read_hooks(source, versions) if tool]


async def list_unknown_hooks(source: CommitFiles) -> list[str]:
    """Return the ids of the hooks for which Wakeful has no command."""
    hooks = await _read_hooks(source, python.Versions("", ""))
    return list(dict.fromkeys(name for name, tool in hooks if not tool))


async def _read_hooks(
    source: CommitFiles, versions: python.Versions
) -> list[tuple[str, LintTool | None]]:
    """Return the id of each hook that runs on a commit or a push, with its tool if it has one."""
    text = _FROZEN_VERSION.sub(r"\1\2", await source.text(FILE))
    try:
        # This loader makes only strings, lists and tables, so a version such as 1.10 stays whole.
        config = ManifestValue(yaml.load(text, yaml.BaseLoader))
    except yaml.YAMLError:
        return []
    hooks = []
    for repository in _entries(config["repos"]):
        for hook in _entries(repository["hooks"]):
            stages = (hook["stages"] or config["default_stages"]).lines()
            if stages and not any(stage.endswith(("commit", "push")) for stage in stages):
                continue
            if repository["repo"].text() == "local":
                tool = await _from_local_hook(source, versions, hook)
            else:
                tool = await _from_known_hook(source, versions, hook, repository)
            hooks.append((hook["id"].text(), tool and _with_files(tool, hook, config)))
    return hooks


async def _from_known_hook(
    source: CommitFiles, versions: python.Versions, hook: ManifestValue, repository: ManifestValue
) -> LintTool | None:
    name, arguments = hook["id"].text(), hook["args"].lines()
    others = hook["additional_dependencies"].lines()
    if plain := HOOK_PROGRAMS.get(name):
        version = _find_version(repository, plain.package.partition("[")[0])
        tool = plain.as_tool(name, version and f"=={version}", others, arguments)
        return replace(tool, takes_files=_takes_files(hook))
    if not (name := _TOOL_OF_HOOK.get(name, "")):
        return None
    version = _find_version(repository, package := name.partition(" ")[0])
    if name == "mypy" and "args" not in hook.names():
        arguments = _MYPY_DEFAULTS
    if FILES_OF[name] == PYTHON_FILES:
        requirement = f"{package}=={version}" if version else versions.requirement(package)
        program = python.isolated_program(name, requirement, others)
    else:
        program = await node.program(source, package, version or "latest", others)
        if package == "biome":
            verb = "format" if name == "biome format" else "lint"
            program += f" {verb} --no-errors-on-unmatched"
    return known_tool(name, program, shlex.join(arguments), takes_files=_takes_files(hook))


def _find_version(repository: ManifestValue, package: str) -> str:
    """Return the version that a hook pins, or "" if that is of a collection of hooks."""
    version = re.fullmatch(r"v?(\d+\.\d[\w.-]*)", repository["rev"].text())
    return version[1] if version and package in repository["repo"].text().lower() else ""


async def _from_local_hook(
    source: CommitFiles, versions: python.Versions, hook: ManifestValue
) -> LintTool | None:
    entry, language = hook["entry"].text().strip(), hook["language"].text()
    command, takes_files = f"{entry} {shlex.join(hook['args'].lines())}".strip(), _takes_files(hook)
    if tool := await python.from_command(
        source, versions, unwrap(command), takes_files=takes_files
    ):
        return tool
    is_node_tool = re.search(r"\b(eslint|prettier|biome|tsc|npm|pnpm|yarn)\b", entry)
    if is_node_tool or _NOT_A_CHECK.search(entry):
        return None
    if language in ("script", "unsupported_script"):
        command = f"./{command}"
    elif language not in ("system", "unsupported"):
        return None
    return LintTool(f"the {hook['id'].text()} hook", command, ("",), takes_files=takes_files)


def _with_files(tool: LintTool, hook: ManifestValue, config: ManifestValue) -> LintTool | None:
    """Narrow a tool to the hook's files, or return None if one of its patterns is invalid."""
    files = [*tool.files, config["files"].text(), hook["files"].text()]
    files += map(files_of_type, hook["types"].lines())
    files.append("|".join(map(files_of_type, hook["types_or"].lines())))
    excludes = tuple(filter(None, [config["exclude"].text(), hook["exclude"].text()]))
    excludes += tuple(map(files_of_type, hook["exclude_types"].lines()))
    try:
        for pattern in [*files, *excludes]:
            re.compile(pattern)
    except re.error:
        return None
    return replace(tool, files=tuple(dict.fromkeys(files)), excludes=excludes)


def _takes_files(hook: ManifestValue) -> bool:
    return hook["pass_filenames"].text().lower() not in ("false", "no", "off")


def _entries(value: ManifestValue) -> list[ManifestValue]:
    return [ManifestValue(entry) for entry in value.value] if isinstance(value.value, list) else []
