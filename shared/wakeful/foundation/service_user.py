"""Keeps a service's credentials from the commands that it runs, even if there is no sandbox.

Linux lets a process read another's variables and memory only if both have the same user and the
same group, and the other has not changed either of them since its program started. So:

- The container starts as root. Its init process, its health checks and `exec` all get the service's
  variables, and as root's they are closed to commands.
- The service changes to an ordinary user, which closes its own process.
- It keeps a second group in reserve, as its saved group id, which a child loses when it starts its
  program. The one child that needs a credential, git, is started in that *private group*.

This works only on Linux.
"""

import ctypes
import grp
import os
import pwd
import resource
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wakeful.foundation.errors import InvalidError

_PR_SET_DUMPABLE = 4


class PrivateGroup:
    """A group that the service can act in, and that its commands cannot. Only root can make one."""

    def __init__(self, gid: int) -> None:
        self._gid = gid
        # Root owns this folder, so the service's user can neither rename it nor change its mode.
        os.setegid(gid)
        self._folder = Path(tempfile.mkdtemp(prefix="wakeful-private-"))
        self._folder.chmod(0o770)

    def join(self) -> None:
        """Move this process into the group for good. A child calls this before its program."""
        os.setresgid(self._gid, self._gid, self._gid)

    @contextmanager
    def file_access(self) -> Iterator[None]:
        """Let this thread use the group's files. The block must not await anything."""
        set_file_group = ctypes.CDLL(None).setfsgid
        previous = set_file_group(self._gid)
        try:
            yield
        finally:
            set_file_group(previous)

    @contextmanager
    def temporary_folder(self) -> Iterator[Path]:
        """Yield a folder that can be reached only in the group."""
        with self.file_access():
            folder = Path(tempfile.mkdtemp(dir=self._folder))
        try:
            yield folder
        finally:
            with self.file_access():
                shutil.rmtree(folder, ignore_errors=True)


_private_group: PrivateGroup | None = None


def private_group() -> PrivateGroup | None:
    """Return the private group, or None unless this process has been through `leave_root`."""
    return _private_group


def leave_root(name: str) -> None:
    """Become this user, and keep the group NAME-private in reserve. Call it before any thread."""
    global _private_group
    try:
        user, gid = pwd.getpwnam(name), grp.getgrnam(f"{name}-private").gr_gid
    except KeyError:
        raise InvalidError(
            f"WAKEFUL_USER is {name}, so there must be a user {name} and a group {name}-private. "
            "Create them, or unset the variable."
        ) from None
    root_home = pwd.getpwuid(0).pw_dir
    # The groups that the container was given stay, since they may be what opens a mounted folder.
    groups = {*os.getgroups(), *os.getgrouplist(name, user.pw_gid)} - {0, gid}
    try:
        os.setgroups(sorted(groups))
        _private_group = PrivateGroup(gid)
        os.setresgid(user.pw_gid, user.pw_gid, gid)
        os.setresuid(user.pw_uid, user.pw_uid, user.pw_uid)
    except PermissionError as error:
        raise InvalidError(
            f"The service could not change from root to {name}: {error.strerror}. "
            "It needs the capabilities SETUID and SETGID."
        ) from None
    # The change of user has done this already, unless the host has set fs.suid_dumpable to 1.
    ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)
    # A command can still send git a signal, and could then read the token in its core file.
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
    if os.environ.get("HOME", root_home) == root_home:
        os.environ["HOME"] = user.pw_dir
    os.environ.update(USER=name, LOGNAME=name)
    # This leaves the variables in `os.environ`, but a child no longer gets them by default.
    for variable in os.environ:
        if variable.startswith("WAKEFUL_"):
            os.unsetenv(variable)
