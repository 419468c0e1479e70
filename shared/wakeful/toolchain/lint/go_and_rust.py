"""Detects the linters and formatters that come with Go and Rust."""

import re

from wakeful.toolchain.commit_files import CommitFiles
from wakeful.toolchain.lint.tool import LintTool, known_tool
from wakeful.toolchain.lint.written_commands import is_literal


def detect_go(source: CommitFiles, commands: list[str]) -> list[LintTool]:
    if "go.mod" not in source:
        return []
    written = _arguments(r"go vet", commands)
    return [
        known_tool("go vet", "go vet", written or "./..."),
        known_tool("gofmt", "gofmt", "-w", takes_files=True),
    ]


async def detect_rust(source: CommitFiles, commands: list[str], hooks: str) -> list[LintTool]:
    """Return rustfmt, and clippy if the project uses it. `hooks` is pre-commit's configuration."""
    if "Cargo.toml" not in source:
        return []
    tools = [known_tool("rustfmt", "cargo fmt", "--all")]
    written = _arguments(r"cargo(?: \+\S+)? clippy", commands)
    configured = "clippy.toml" in source or ".clippy.toml" in source
    if written is not None or configured or "clippy" in await source.text("Cargo.toml") + hooks:
        tools.append(known_tool("clippy", "cargo clippy", written or ""))
    return tools


def _arguments(program: str, commands: list[str]) -> str | None:
    """Return the arguments that the project gives to a program, or None if it never runs it."""
    found = [match[1] for text in commands if (match := re.fullmatch(rf"{program}\b *(.*)", text))]
    return next(filter(is_literal, found), "") if found else None
