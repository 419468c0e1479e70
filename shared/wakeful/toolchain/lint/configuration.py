"""Finds the files through which a change alters what a tool reports, or which program it is."""

import configparser
import json
import posixpath
import re
import tomllib
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase

from wakeful.domain.model import TaskSpec
from wakeful.toolchain.commit_files import read_ini
from wakeful.toolchain.lint.tool import LintTool

Edits = Mapping[str, tuple[str | None, str | None]]
"""The text of each changed file before and after, or None where there is no file."""

_TOOLS = re.compile(
    r"\b(ruff|flake8|pylint|mypy|pyright|isort|black|eslint|tsc|tsd|prettier|biome|xo|standard"
    r"|oxlint|stylelint|markdownlint|clippy|golangci|shellcheck|yamllint|codespell|rubocop)\b"
)
_OTHER_NAMES = {
    "tsc": ["tsconfig", "jsconfig", "typescript"],
    "clippy": ["lints", "rust-toolchain", "rustflags"],
    "prettier": ["editorconfig"],
    "rustfmt": ["rustfmt"],
}
"""The other words by which a tool's files and settings are named."""
_SHARED_FILES = re.compile(
    r"(^|/)(pyproject\.toml|setup\.(cfg|py)|tox\.ini|uv\.toml|package(-lock)?\.json|yarn\.lock"
    r"|pnpm-(lock|workspace)\.yaml|[^/]*requirements[^/]*\.txt|requirements/[^/]+|Cargo\.toml"
    r"|\.cargo/config(\.toml)?|\.pre-commit-config\.yaml)$"
)
"""Files that hold the settings or the version of many tools."""
_NAMED_FILE = re.compile(
    r"(?:(?<!\S)(?:-c|-p|--config\S*?|--project|--ignore-path|--rcfile)[= ]"
    r"|(?:^|[;&|]) *(?:(?:(?:ba)?sh|python[\d.]*|node) +)?)([^\s;&|]+)"
)
"""A file that a command gives to a tool as its configuration, or that it runs."""
_INSTALL_SCRIPT = r"^scripts (pre|post)?(install|prepare) "
_TOOL_WORK = (
    r"\b(lint(er|ers|ing)?|type.?check\w*|typing|formatter|pre-commit|bump|dependenc\w+|deps"
    r"|line.length|(python|py|node(\.?js)?) ?v?\d[\d.]*)\b|(^|: )upgrade\b"
)
_CHANGES_A_SETTING = re.compile(
    r"\b(config\w*|rules?|settings?|enable|disable|ignore|exclude|allow|relax|stop|turn|raise|set"
    r"|change|edit|update|upgrade|bump|pin|switch|migrate|replace|drop|remove)\b",
    re.I,
)
_FORBIDS = re.compile(r"\b(no|not|never|without|pass(es|ing)?|clean|green)\b|n['’]t\b", re.I)


def edited_configuration(tool: LintTool, edits: Edits, scripts: Mapping[str, str]) -> list[str]:
    """Return the changed files that configure, install or replace a tool.

    `scripts` has the text of the files that the tool's command runs.
    """
    words = "|".join(_words(tool, "\n".join(scripts.values()))) or "(?!)"
    own_file = re.compile(
        rf"(^|/)(\.|_(?=typos\.toml))?({words})(rc|ignore|[.-]?config)?(\.[\w.-]+)?$"
        rf"|^({words})/__main__\.py$"
    )
    mention = rf"(?<![a-z])({words})(?![a-z])|{_INSTALL_SCRIPT}"
    if any(path.endswith("package.json") for path in scripts):
        mention += r"|^scripts \S*(lint|type|check)"
    named = _NAMED_FILE.findall(tool.command)
    paths = {posixpath.normpath(posixpath.join(tool.folder, name)) for name in named}

    def configures(path: str, old: str, new: str) -> bool:
        if _SHARED_FILES.search(path):
            changed = _settings(path, old) ^ _settings(path, new)
            return any(re.search(mention, setting) for setting in changed)
        if posixpath.basename(path) in (".gitignore", ".ignore"):
            added = set(new.split()) - set(old.split())
            kept = [name for name in tool.covered(edits) if edits[name][1] is not None]
            return any(_ignores(pattern, name) for pattern in added for name in kept)
        return path in scripts or path in paths or bool(own_file.search(path))

    return [path for path, (old, new) in edits.items() if configures(path, old or "", new or "")]


def task_is_about(spec: TaskSpec, tool: LintTool, paths: list[str]) -> bool:
    """Return whether a task's own words give a reason to edit these settings of a tool.

    A description often names a tool only to say that it must pass, so it must ask for an edit.
    """
    names = [*_words(tool), *(re.escape(posixpath.basename(path)) for path in paths)]
    subject = re.compile("|".join([_TOOL_WORK, *(rf"(?<!\w){name}\b" for name in names)]), re.I)
    sentences = re.split(r"[.;!?]\s+|\n\s*(?=[\n*-])", spec.description)
    requests = [s for s in sentences if _CHANGES_A_SETTING.search(s) and not _FORBIDS.search(s)]
    return any(map(subject.search, [spec.title, *requests]))


def _words(tool: LintTool, scripts: str = "") -> list[str]:
    names = _TOOLS.findall(f"{tool.name} {tool.command} {scripts}")
    if tool.origin == "detected" and re.fullmatch(r"[\w-]+", tool.name):
        names.append(tool.name)
    return sorted({word for name in names for word in (name, *_OTHER_NAMES.get(name, ()))})


def _ignores(pattern: str, path: str) -> bool:
    return fnmatchcase(f"/{path}/", f"*/{pattern.replace('**/', '').strip('/')}/*")


def _settings(path: str, text: str) -> set[str]:
    """Return each value in a file after the keys that lead to it, or else the file's lines."""
    try:
        if path.endswith(".toml"):
            return set(_flatten(tomllib.loads(text)))
        if path.endswith(".json"):
            return set(_flatten(json.loads(text or "{}")))
        if path.endswith((".cfg", ".ini")):
            return set(_flatten(read_ini(text, path)))
    except (ValueError, RecursionError, configparser.Error):
        pass
    return set(text.splitlines())


def _flatten(value: object, keys: str = "") -> Iterator[str]:
    if isinstance(value, dict) and value:
        for key, part in value.items():
            yield from _flatten(part, f"{keys}{key} ")
    elif isinstance(value, list) and value:
        for part in value:
            yield from _flatten(part, keys)
    else:
        yield f"{keys}{value}"
