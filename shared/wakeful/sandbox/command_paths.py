"""Finds the programs and scripts that a shell command names by an absolute path."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from wakeful.sandbox.program_folders import installation_paths

_INTERPRETER = re.compile(
    r"(ba|da|z|k|fi)?sh|\.|source|(python|pypy)[\d.]*|node|bun|deno|tsx|ruby|perl|php|java|uv|make"
)
_COMMAND_PREFIX = re.compile(
    r"\w+=.*|-.*|\d[\d.]*[smh]?|[!{]|if|then|elif|else|do|while|until|exec|env|time|timeout|nice|nohup",
    re.DOTALL,
)
"""Words that can come before a program or a script: assignments, options, keywords and wrappers."""


def find_command_paths(command: str) -> list[Path]:
    """Return the programs and scripts that the command runs, and the paths that they need.

    A file that is only an argument, as in `cat /some/file`, is left out.
    """
    paths: list[Path] = []
    for script in _executed_paths(command):
        for program in (script, *_interpreter_of(script)):
            paths += installation_paths(program)
    return paths


def _executed_paths(command: str) -> Iterator[Path]:
    """Yield each absolute path that stands where the shell expects a program or a script.

    Each simple command starts with a program. If that is an interpreter, a script is expected next.
    After that nothing is, until the next command begins.
    """
    lexer = shlex.shlex(command, posix=True, punctuation_chars="();&|\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    expected, previous = "program", ""
    # Stop at an unclosed quote. It is valid in a here-document, and elsewhere the shell reports it.
    with suppress(ValueError):
        for word in lexer:
            path = Path(os.path.expanduser(os.path.expandvars(word)))  # noqa: PTH111
            if not word.strip("();&|\n"):
                expected = "program"
            elif expected == "script" and re.fullmatch(r"-[a-z]*c", previous):
                yield from _executed_paths(word)
                expected = "nothing"
            elif expected != "nothing" and not _COMMAND_PREFIX.fullmatch(word):
                if path.is_absolute():
                    yield path
                if _INTERPRETER.fullmatch(path.name or word):
                    expected = "script"
                elif expected == "program" or "/" in word or "." in word:
                    expected = "nothing"
            previous = word


def _interpreter_of(script: Path) -> list[Path]:
    """Return the interpreter that the script's #! line names, as a list of at most one."""
    if not os.access(script, os.R_OK) or not script.is_file():
        return []
    with script.open("rb") as file:
        shebang = re.match(rb"#!\s*(/\S+)", file.readline(1024))
    return [Path(os.fsdecode(shebang[1]))] if shebang else []
