"""Works out the commands that install a repository's dependencies and run its tests."""

from wakeful.toolchain.detection import (
    Toolchain,
    find_project_folder,
    find_toolchain,
    in_folder,
    with_setup_of,
)

__all__ = ["Toolchain", "find_project_folder", "find_toolchain", "in_folder", "with_setup_of"]
