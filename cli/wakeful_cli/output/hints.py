"""Builds the `wakeful` commands that hints suggest, ready for the user to paste."""

import shlex
import shutil
import sys
from functools import cache
from pathlib import Path

from wakeful_cli.global_options import global_options
from wakeful_cli.output.terminal import Line


def command(*words: str) -> str:
    """Build a `wakeful` command that the user can paste, with this one's --project or --repo."""
    options = global_options()
    selector = ["--project", options.project] if options.project else []
    selector = selector or (["--repo", options.repo] if options.repo else [])
    return options.variables + bare_command(*words, *selector)


def bare_command(*words: str) -> str:
    """Build a `wakeful` command without --project or --repo."""
    return shlex.join([_program_name(), *words])


@cache
def _program_name() -> str:
    """Return "wakeful", or this program's path if that name would not find it on PATH."""
    invoked, installed = Path(sys.argv[0]).absolute(), shutil.which("wakeful")
    on_path = installed is not None and Path(installed).resolve() == invoked.resolve()
    return "wakeful" if on_path or invoked.name != "wakeful" else str(invoked)


def hint(purpose: str, line: str) -> Line:
    """Return a line that suggests a command: "purpose: command"."""
    return [f"{purpose}: ", (line, "command")]
