"""The programs that can confine a command, and the choice between them."""

import os
import sys
from pathlib import Path
from typing import Protocol

from wakeful.foundation.errors import InvalidError
from wakeful.sandbox.backends import bubblewrap, sandbox_runtime
from wakeful.sandbox.mount_table import MountTable
from wakeful.sandbox.process import Launch
from wakeful.settings import Settings


class SandboxBackend(Protocol):
    """A program that confines commands. Each is a module of this package."""

    NAME: str
    HAS_MOUNTS: bool
    """Whether it can show a folder at another path than the folder's own."""

    async def problem(self) -> str | None:
        """Return why it cannot run on this machine and what to do about it, or None if it can."""

    async def supports_overlay(self, folder: Path) -> bool:
        """Return whether an overlay can keep its changes in this folder."""

    async def confine(self, launch: Launch, table: MountTable, *, network: bool) -> Launch:
        """Return a launch of the same command that sees only the table's files.

        Without `network`, it can reach no other machine. It inherits the launch's descriptors.
        """


_BACKENDS: tuple[SandboxBackend, ...] = (bubblewrap, sandbox_runtime)


def choose_backend() -> SandboxBackend:
    """Return the backend that WAKEFUL_SANDBOX_BACKEND names, or else this system's usual one."""
    usual = bubblewrap.NAME if sys.platform == "linux" else sandbox_runtime.NAME
    name = os.environ.get("WAKEFUL_SANDBOX_BACKEND") or usual
    by_name = {backend.NAME: backend for backend in _BACKENDS}
    if name not in by_name:
        raise InvalidError(f'WAKEFUL_SANDBOX_BACKEND must be {" or ".join(by_name)}, not "{name}".')
    return by_name[name]


async def sandbox_problem() -> str | None:
    """Return why this machine cannot run a sandbox and what to do about it, or None if it can."""
    return await choose_backend().problem()


async def explain_unconfined(settings: Settings) -> str | None:
    """Return why commands will have no sandbox, or None if they will have one.

    Raise InvalidError if the settings ask for one that this machine cannot give.
    """
    if settings.sandbox == "off":
        also = " So is allow_hosts." if settings.allow_hosts else ""
        return f"The sandbox is turned off.{also}"
    if (problem := await sandbox_problem()) is None:
        return None
    if settings.sandbox == "required":
        raise InvalidError(f"The sandbox is required, and there is none. {problem}")
    if settings.allow_hosts:
        raise InvalidError(f"allow_hosts needs a sandbox, and there is none. {problem}")
    return f"There is no sandbox. {problem}"
