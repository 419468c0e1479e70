"""What can be known of a user's shell command without running it."""

import re
import shlex

from wakeful.foundation.text import tail
from wakeful.sandbox import Exit, Grant, Sandbox

NOT_RUNNABLE = (126, 127)
"""The shell's exit statuses for a program that cannot be run, and for one that is not there."""

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_LITERAL = re.compile(r"[\w./@+:, -]+")
_TEST_RUNNABLE = 'case $1 in */*) test -f "$1" -a -x "$1" ;; *) command -v -- "$1" ;; esac'
_PATH_HINT = (
    "A relative path must be committed to the repository. The sandbox shows a script that the "
    "command names by its absolute path; other files that it needs take --mount FOLDER."
)


def first_program(command: str) -> str | None:
    """The program that a command starts with. None where only the shell could tell."""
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
    """Say so if the command's first program cannot be run inside the box."""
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
    output = tail(process.output) or f"exit status {process.status}"
    return f"{setting} needs a program that is missing or not executable ({output}). {_PATH_HINT}"
