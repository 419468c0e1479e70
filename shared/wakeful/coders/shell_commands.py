"""Checks that the program in a user's shell command exists, without running the command."""

import re
import shlex

from wakeful.foundation.text import tail
from wakeful.sandbox import Exit, Grant, Sandbox

NOT_RUNNABLE = (126, 127)
"""The shell's exit statuses for a program that is not executable, and for one that is missing."""

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_LITERAL = re.compile(r"[\w./@+:, -]+")
_TEST_RUNNABLE = 'case $1 in */*) test -f "$1" -a -x "$1" ;; *) command -v -- "$1" ;; esac'
_PATH_HINT = (
    "A script with a relative path must be committed to the repository. One with an absolute path "
    "is visible in the sandbox; add any other files that it needs with --mount FOLDER."
)


def first_program(command: str) -> str | None:
    """Return the program that a command starts with, or None if only a shell could work it out."""
    words = shlex.shlex(command, posix=True, punctuation_chars=True)
    words.whitespace_split = True
    try:
        for word in words:
            if word.startswith("PATH="):
                return None
            if not _ASSIGNMENT.match(word):
                defines_function = (words.get_token() or "").startswith("(")
                return word if _LITERAL.fullmatch(word) and not defines_function else None
    except ValueError:
        pass
    return None


async def check_program(
    command: str, sandbox: Sandbox, *, setting: str, grant: Grant | None = None
) -> str | None:
    """Return a message for the user if the command's first program cannot run in the sandbox."""
    program = first_program(command)
    if program is None:
        return None
    probe = await sandbox.run(
        ["sh", "-c", _TEST_RUNNABLE, "sh", program], timeout=30, grant=grant or Grant()
    )
    if probe.status in (0, None):
        return None
    return f'{setting} starts with "{program}", which is missing or not executable. {_PATH_HINT}'


def explain_not_runnable(setting: str, process: Exit) -> str:
    """Return the message for a command that exited with a status in `NOT_RUNNABLE`."""
    output = tail(process.output) or f"exit status {process.status}"
    return f"{setting} needs a program that is missing or not executable ({output}). {_PATH_HINT}"
