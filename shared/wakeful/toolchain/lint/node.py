"""Detects a Node project's lint scripts, and the linters and formatters that it configures."""

import re
import shlex
from collections.abc import Sequence
from fnmatch import fnmatchcase

from wakeful.toolchain.commit_files import CommitFiles, ManifestValue, without_comments
from wakeful.toolchain.lint.tool import LintTool, known_tool
from wakeful.toolchain.lint.written_commands import read_ci_files

PACKAGE_OF = {"eslint": "eslint", "prettier": "prettier", "biome": "@biomejs/biome"}
_LINT_SCRIPT = re.compile(
    r"lint|eslint|type-?check|check-?types|(check|test)[:-](lint|types?|type-?check)"
)
_PART_OF_LINT = re.compile(r"lint:(?!.*(fix|watch|staged|commit))[\w:-]+")
_FORMAT_SCRIPT = re.compile(r".*(format|fmt|prettier).*")
_RUNS_SCRIPT = re.compile(r"(?:npm run(?:-script)?|(?:pnpm|yarn|bun)(?: run)?) (?:-s )?([\w:.-]+)")
_RUNS_SCRIPTS = re.compile(r"(?:run-[sp]|npm-run-all2?) (.*)")
_NEEDLESS_LAUNCHER = re.compile(r"^(npx (?=(eslint|tsc|prettier) )|(pnpm|yarn) exec (?!-))")
_KNOWN_STEP = re.compile(r"(eslint|tsc|prettier|biome (?:format|lint|check|ci))(?: +([^;&|<>]*))?")
_CHECKER = re.compile(
    r"(knip|depcheck|sherif|manypkg check|syncpack lint|cspell|oxlint|stylelint|markdownlint[\w-]*"
    r"|eslint|biome (lint|check|ci)|svelte-check|(vue-)?tsc .*--noEmit)( |$)"
    r"(?!.*(--(fix|write|apply|watch)|&))"
)
_ESLINT_FILES = [
    *(f"eslint.config.{suffix}" for suffix in ("js", "mjs", "cjs", "ts", "mts")),
    *(f".eslintrc{suffix}" for suffix in ("", ".js", ".cjs", ".json", ".yml", ".yaml")),
]
_PRETTIER_FILES = [
    *(f"prettier.config.{suffix}" for suffix in ("js", "mjs", "cjs", "ts")),
    *(
        f".prettierrc{end}"
        for end in ("", ".js", ".mjs", ".cjs", ".json", ".yml", ".yaml", ".toml")
    ),
]


async def from_scripts(source: CommitFiles) -> list[LintTool]:
    """Return a tool for each step of the lint scripts, and the formatter that a script runs.

    A script of any other name counts if CI names it and it runs a known checker.
    The steps run one by one, so that an old error in one cannot hide a new error in the next.
    """
    scripts = (await source.json("package.json"))["scripts"]
    chosen = list(filter(_LINT_SCRIPT.fullmatch, scripts.names()))
    if "lint" not in chosen:
        chosen += filter(_PART_OF_LINT.fullmatch, scripts.names())
    tools = [_from_step(step) for name in chosen for step in _steps(scripts, name, ())]
    for name in filter(_FORMAT_SCRIPT.fullmatch, scripts.names()):
        tools += [tool for step in _steps(scripts, name, ()) if (tool := _from_step(step)).formats]
    in_ci = set(re.findall(r"[\w:.-]+", without_comments(await read_ci_files(source))))
    for name in filter(in_ci.__contains__, scripts.names()):
        for step in filter(_CHECKER.match, _steps(scripts, name, ())):
            if (tool := _from_step(step)).name not in {other.name for other in tools}:
                tools.append(tool)
    return list(dict.fromkeys(tools))


async def from_configuration(source: CommitFiles, used: set[str]) -> list[LintTool]:
    """Return the tools that the project configures, apart from those that it is known to run."""
    package, tools = await source.json("package.json"), []
    # A lint script is the project's own choice of linter, whichever other one is configured.
    has_linter = bool(used & {"eslint", "biome", "xo", "standard", "oxlint", "next", "ng", "gts"})
    eslint = next((name for name in _ESLINT_FILES if name in source), "")
    if (eslint or package["eslintConfig"]) and not has_linter:
        version = "latest" if eslint.startswith("eslint.") else "8"
        tools.append(known_tool("eslint", await program(source, "eslint", version), "."))
    runs_tsc = any(name.endswith("tsc") for name in used)
    if "tsconfig.json" in source and not runs_tsc and await _declares(source, "typescript"):
        tools.append(known_tool("tsc", "tsc", "--noEmit"))
    if biome := await source.text("biome.json") or await source.text("biome.jsonc"):
        schema = re.search(r"schemas/([\d.]+)/", biome)
        start = await program(source, "biome", schema[1] if schema else "latest")
        if not has_linter:
            tools.append(known_tool("biome", f"{start} lint", "."))
        if "prettier" not in used:
            tools.append(known_tool("biome format", f"{start} format", "."))
    if package["prettier"] or any(name in source for name in _PRETTIER_FILES):
        start = await program(source, "prettier", "latest")
        tools.append(known_tool("prettier", start, "", takes_files=True))
    return [tool for tool in tools if tool.name not in used]


async def program(source: CommitFiles, name: str, version: str, others: Sequence[str] = ()) -> str:
    """Return the command that starts a tool: the installed one, or else npx at this version."""
    package = PACKAGE_OF[name]
    if await _declares(source, package):
        return name
    if not any(other.startswith(f"{package}@") for other in others):
        others = [f"{package}@{version}", *others]
    packages = [f"--package={other}" for other in others]
    return shlex.join(["npx", "--yes", "--prefer-offline", *packages, name])


async def _declares(source: CommitFiles, package: str) -> bool:
    manifests = [await folder.json("package.json") for folder in source.upwards()]
    return any(m[key][package] for m in manifests for key in ("devDependencies", "dependencies"))


def _steps(scripts: ManifestValue, name: str, callers: tuple[str, ...]) -> list[str]:
    """Return a script's commands, with each script that it calls replaced by its own commands."""
    text = scripts[name].text().strip()
    if name in callers or not text:
        return []
    parts = [part.strip() for part in text.split("&&")]
    unbalanced = any(part.count(quote) % 2 for part in parts for quote in "'\"")
    if unbalanced or re.search(r"\b(cd|export) |\|\||\(", text):
        return [text]
    steps = []
    for part in parts:
        called = []
        if (one := _RUNS_SCRIPT.fullmatch(part)) and scripts[one[1]]:
            called = [one[1]]
        elif several := _RUNS_SCRIPTS.fullmatch(part):
            patterns = [word.strip("'\"") for word in several[1].split()]
            called = [s for s in scripts.names() if any(fnmatchcase(s, p) for p in patterns)]
        steps += [step for s in called for step in _steps(scripts, s, (*callers, name))]
        steps += [] if called else [_NEEDLESS_LAUNCHER.sub("", part)]
    return steps


def _from_step(step: str) -> LintTool:
    if not (known := _KNOWN_STEP.fullmatch(step)):
        return LintTool(re.sub(r"^(\w+=\S* +)*", "", step).split(" ")[0] or step, step)
    name = "biome format" if known[1] == "biome format" else known[1].split()[0]
    return known_tool(name, known[1], known[2] or "")
