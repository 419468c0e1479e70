"""Finds the files that a user's hooks need. Claude Code and Gemini CLI configure hooks alike.

A hook that cannot find its script exits with status 2, and that status denies the tool call.
"""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from wakeful.sandbox import Grant, Sandbox
from wakeful.sandbox.command_paths import find_command_paths

_PRINT_MISSING = 'for path; do [ -e "$path" ] || printf "%s\\0" "$path"; done'
_ABSOLUTE = re.compile(r"(?:^|=)((?:~|\$\{?\w+\}?)?/.*)", re.S)


def hook_commands(hooks: object) -> Iterator[str]:
    """Yield the shell commands in the value of a `hooks` setting."""
    match hooks:
        case {"command": str(command), "args": list(arguments)}:
            yield shlex.join(map(str, [command, *arguments]))
        case {"command": str(command)}:
            yield command
        case dict():
            for value in hooks.values():
                yield from hook_commands(value)
        case list():
            for value in hooks:
                yield from hook_commands(value)


def hook_paths(hooks: object) -> list[Path]:
    """Return the scripts that the hooks run, with their interpreters.

    Pass only the user's own hooks. A coder can edit a repository's, and so could name any file.
    """
    return [path for command in hook_commands(hooks) for path in find_command_paths(command)]


async def find_hidden_paths(commands: list[str], sandbox: Sandbox, grant: Grant) -> list[Path]:
    """Return the paths that the commands name, which exist on the host but not in the sandbox."""
    words: list[str] = []
    for command in commands:
        lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
        lexer.whitespace_split, lexer.commenters = True, ""
        with suppress(ValueError):
            words.extend(found[1] for word in lexer if (found := _ABSOLUTE.search(word)))
    paths = [os.path.expanduser(os.path.expandvars(word)) for word in words]  # noqa: PTH111
    existing = [path for path in dict.fromkeys(paths) if path[0] == "/" and os.path.lexists(path)]
    if not existing:
        return []
    output: list[str] = []
    command_line = ["/bin/sh", "-c", _PRINT_MISSING, "sh", *existing]
    await sandbox.run(command_line, timeout=30, stdout=output.append, grant=grant)
    return [Path(path) for path in "".join(output).split("\0") if path]
