"""Chooses a project's linters, type checkers and formatters, from the settings or a commit."""

import posixpath
import re
from contextlib import suppress

from msgspec.structs import replace

from wakeful.domain.model import Sha
from wakeful.foundation.errors import InvalidError
from wakeful.git.mirror import Mirror
from wakeful.toolchain import makefile
from wakeful.toolchain.commit_files import CommitFiles
from wakeful.toolchain.lint import (
    go_and_rust,
    migrations,
    node,
    pre_commit,
    python,
    written_commands,
)
from wakeful.toolchain.lint.tool import FILES_OF, FORMATTERS, LintTool

_NOT_FOR_A_CHECKOUT = re.compile(
    r"\b(docker|podman|tox|nox|hatch|pdm|conda|poetry|pipenv|sudo|pre-commit|install|curl|wget"
    r"|npm|pnpm|yarn|pytest)\b"
)
"""What a lint script may do that needs more than a checkout has, or that is detected elsewhere."""


async def find_lint_tools(source: CommitFiles, setting: tuple[str, ...]) -> tuple[LintTool, ...]:
    """Return the checks, followed by the formatters. `setting` is the value of `lint`."""
    if setting == ("none",):
        return ()
    paths, folder = source.paths, source.folder
    try:
        tools = await _detect(source)
    except InvalidError:
        # A manifest that cannot be parsed configures no tool.
        tools = []
    formatters = [tool for name in FORMATTERS for tool in tools if tool.name == name]
    checks = [tool for tool in tools if not tool.formats]
    if setting:
        checks = [LintTool(text, text, folder=folder, origin="setting") for text in setting]
    elif python.UNDEFINED_NAMES.covered(paths) and not {"ruff", "flake8"} & _names(checks):
        checks.append(replace(python.UNDEFINED_NAMES, folder=folder))
    return (*checks, *formatters)


async def find_hooks_not_run(mirror: Mirror, commit: Sha) -> list[str]:
    """Return the ids of the project's pre-commit hooks that Wakeful cannot run."""
    with suppress(InvalidError):
        return await pre_commit.list_unknown_hooks(await CommitFiles.load(mirror, commit))
    return []


async def _detect(source: CommitFiles) -> list[LintTool]:
    """Return each tool from the source that says most exactly how the project runs it."""
    versions = await python.Versions.read(source)
    commands = await written_commands.list_commands(source)
    root = source.at(".")
    hooks = await pre_commit.from_hooks(root, versions)
    # A hook for the whole repository counts only for the files in the project's folder.
    if source.folder != ".":
        within = f"^{re.escape(source.folder)}/"
        hooks = [replace(tool, files=(*tool.files, within)) for tool in hooks]
    hooks = [tool for tool in hooks if tool.covered(source.paths)]

    scripts = await node.from_scripts(source)
    hooks = [tool for tool in hooks if tool.name not in _names(scripts)]
    tools = scripts
    if source.matching(r".*\.pyi?"):
        written = [await python.from_command(source, versions, command) for command in commands]
        known = _names(hooks + tools)
        tools += _with_widest_paths([t for t in written if t and t.name not in known], source)
        tools += await python.from_configuration(source, versions, _names(hooks + tools))
    tools += await node.from_configuration(source, _names(hooks + tools))
    tools += go_and_rust.detect_go(source, commands)
    tools += await go_and_rust.detect_rust(source, commands, await root.text(pre_commit.FILE))
    tools += await _from_lint_scripts(source, _names(hooks + tools))
    tools = [replace(tool, folder=source.folder) for tool in tools]
    return [*hooks, *tools, *await migrations.detect(source)]


def _with_widest_paths(tools: list[LintTool], source: CommitFiles) -> list[LintTool]:
    """Drop each command whose paths another command of the same tool covers. A tie keeps the first.

    A command that names no path covers only its like, since its configuration chooses the files.
    """
    files = source.matching(r".*\.pyi?", hidden=True)

    def list_named(tool: LintTool) -> set[str]:
        words = (posixpath.normpath(word.strip("'\"")) for word in tool.command.split())
        starts = tuple("" if word == "." else f"{word}/" for word in words)
        return {file for file in files if f"{file}/".startswith(starts)} or {""}

    kept: list[tuple[LintTool, set[str]]] = []
    for tool in dict.fromkeys(tools):
        named = list_named(tool)
        if not any(other.name == tool.name and named <= theirs for other, theirs in kept):
            kept = [(other, its) for other, its in kept if other.name != tool.name or its - named]
            kept.append((tool, named))
    return [tool for tool, _ in kept]


async def _from_lint_scripts(source: CommitFiles, used: set[str]) -> list[LintTool]:
    """Return `make lint` and its like, unless they run a known tool, which is run by itself."""
    texts = {f"make {name}": await makefile.recipe(source, name) for name in ("lint", "typecheck")}
    for name in source.matching(r"(scripts?|bin)/lint(\.sh)?"):
        text = await source.text(name)
        texts[f"./{name}" if text.startswith("#!") else f"sh {name}"] = text
    known = [name.removesuffix(" format") for name in used & FILES_OF.keys()]
    return [
        LintTool(command, command)
        for command, text in texts.items()
        if text and not _NOT_FOR_A_CHECKOUT.search(text)
        if not any(re.search(rf"\b{name}\b", text) for name in known)
    ]


def _names(tools: list[LintTool]) -> set[str]:
    return {tool.name for tool in tools}
