"""Installs the hook that makes unittest, and so Django, report each test. See recorder.py."""

from pathlib import Path

from wakeful_gates.checks import python_startup


def install(folder: Path, command: str) -> str:
    """Put the hook in a folder, and return a shell command that runs `command` with it."""
    python_startup.write_hook(folder, "_wakeful_unittest", Path(__file__).with_name("recorder.py"))
    return python_startup.with_hook(folder, command)
