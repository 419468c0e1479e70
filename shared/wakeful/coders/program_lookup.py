"""Finds a coder's program."""

import os
import shutil
from pathlib import Path

from wakeful.sandbox.program_folders import search_path

# Installers use these, and add them to PATH only in an interactive shell.
_INSTALLER_FOLDERS = (".local/bin", ".claude/local", ".opencode/bin")


def find_program(name: str) -> Path | None:
    """By its full path, since a checkout's own folders come first on a coder's PATH."""
    folders = [*search_path(), *(Path.home() / folder for folder in _INSTALLER_FOLDERS)]
    path = shutil.which(name, path=os.pathsep.join(map(str, folders)))
    return Path(path) if path else None
