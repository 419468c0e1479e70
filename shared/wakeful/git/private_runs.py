"""Prepares a git command that holds the forge's token, where commands run as the service's user.

Such a command can edit the mirror's configuration and the user's, and a setting there could make
git log the token or pass it to a program. So this git reads neither. It gets a home and a git
directory that only the private group can reach, with links to the mirror's objects and refs.
"""

import asyncio
import os
import re
import shutil
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from msgspec import Struct

from wakeful.foundation.service_user import PrivateGroup

_LINKED = ("objects", "refs", "packed-refs", "shallow", "lfs")
_HARMLESS_SETTING = re.compile(
    r"remote\.source\.(url|lfsurl|lfspushurl)"
    r"|lfs\.(url|pushurl|fetch(in|ex)clude|fetchrecentalways|skipdownloaderrors)"
)
"""The settings that Git LFS needs. Git sends the token only to the forge, whatever they name."""
_CONFIG = """[core]
repositoryFormatVersion = 1
bare = true
# Git would otherwise run in each repository that objects/info/alternates names.
alternateRefsCommand = true
[extensions]
objectFormat = {}
"""
_SSH = "ssh -F /etc/ssh/ssh_config"
"""ssh finds the user's settings without $HOME, and they can name a program to run."""


class GitCall(Struct, frozen=True):
    """What a git command is started with."""

    arguments: Sequence[str]
    cwd: Path
    variables: Mapping[str, str]
    config: Sequence[tuple[str, str]]


@asynccontextmanager
async def made_private(call: GitCall, group: PrivateGroup) -> AsyncIterator[GitCall]:
    """Yield the command to run in the group, in place of `call`.

    A command in a mirror names it in GIT_DIR, and a clone names its destination last.
    """
    with group.temporary_folder() as home:
        directory, arguments = home / "mirror.git", list(call.arguments)
        variables = {**call.variables, "GIT_SSH_COMMAND": os.environ.get("GIT_SSH_COMMAND", _SSH)}
        variables |= dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "TMPDIR"), str(home))
        mirror = call.cwd / variables["GIT_DIR"] if "GIT_DIR" in variables else None
        if mirror:
            variables["GIT_DIR"] = str(directory)
            was_shallow = (mirror / "shallow").exists()
            if arguments[0] == "lfs":
                (mirror / "lfs").mkdir(exist_ok=True)
            _link_to(mirror, directory, group)
        elif arguments[0] == "clone":
            arguments[-1] = str(directory)
        config = [entry for entry in call.config if _HARMLESS_SETTING.fullmatch(entry[0])]

        yield GitCall(arguments, Path("/"), variables, config)

        if mirror:
            # When the history becomes complete, git deletes the link instead of the file.
            with group.file_access():
                is_complete = not (directory / "shallow").is_symlink()
            if was_shallow and is_complete:
                (mirror / "shallow").unlink(missing_ok=True)
        elif arguments[0] == "clone":
            await asyncio.to_thread(_move_out, directory, call.cwd / call.arguments[-1], group)


def _link_to(mirror: Path, directory: Path, group: PrivateGroup) -> None:
    is_sha256 = b"objectformat = sha256" in (mirror / "config").read_bytes().lower()
    with group.file_access():
        directory.mkdir()
        (directory / "HEAD").write_text("ref: refs/heads/main\n")
        (directory / "config").write_text(_CONFIG.format("sha256" if is_sha256 else "sha1"))
        for name in _LINKED:
            (directory / name).symlink_to(mirror / name)


def _move_out(clone: Path, destination: Path, group: PrivateGroup) -> None:
    with group.file_access():
        shutil.move(clone, destination)
    # Git had flushed the clone to disk, but a move to another file system makes a new copy.
    for file in filter(Path.is_file, destination.rglob("*")):
        with file.open("rb") as stream:
            os.fsync(stream.fileno())
