"""Finds the executable of a coder, such as `claude`, on this machine."""

import os
import shutil
from pathlib import Path

from wakeful.sandbox.program_folders import search_path

# Installers use these folders in the home, but add them to PATH only in an interactive shell.
_INSTALLER_FOLDERS = (".local/bin", ".claude/local", ".opencode/bin")


def find_program(name: str) -> Path | None:
    """Return the program's full path, or None if it is not installed.

    Run it by this path, because the checkout's own folders come first on a coder's PATH.
    """
    folders = [*search_path(), *(Path.home() / folder for folder in _INSTALLER_FOLDERS)]
    path = shutil.which(name, path=os.pathsep.join(map(str, folders)))
    return Path(path) if path else None
