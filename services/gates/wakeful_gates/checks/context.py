"""Where and how checks run, and the ways in which a gate itself can fail."""

import os
import tempfile
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from wakeful.domain.model import Sha
from wakeful.foundation.errors import WakefulError
from wakeful.git.checkout import check_out
from wakeful.git.command import git
from wakeful.git.mirror import Mirror
from wakeful.sandbox import Role, Sandbox
from wakeful.settings import Settings
from wakeful.toolchain import Toolchain


class GateFault(WakefulError):
    """The gate's own fault, which says nothing about the change. It is never an approval."""

    def __init__(self, message: str, retry_after_seconds: float | None = None) -> None:
        super().__init__(message)
        self.retry_after_seconds = retry_after_seconds
        """How long the reviewer's provider asked to be left alone, if it did."""


class ReviewBudgetError(GateFault):
    """The task has no money left for its review."""


class Baselines(Protocol):
    """Keeps test results, so that a tree is tested once."""

    async def get(self, key: str) -> bytes | None: ...

    async def put(self, key: str, value: bytes) -> None: ...


class CheckContext(Struct, kw_only=True):
    mirror: Mirror
    settings: Settings
    toolchain: Toolchain
    folder: Path
    """Exists, and is the caller's to remove."""
    baselines: Baselines
    log: Callable[[str], None]
    budget_micros: int | None = None
    """What the reviewer may spend. None is unlimited."""
    spent: Callable[[int], None] = lambda micros: None
    """Takes the reviewer's whole cost so far."""

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(prefix="", dir=self.folder))

    async def clean_checkout(self, commit: Sha, role: Role = "gate") -> Sandbox:
        """The commit's files and nothing else, in a place that no other command has touched."""
        place = self.new_folder()
        await check_out(self.mirror, commit, place / "tree")
        return Sandbox(
            settings=self.settings,
            role=role,
            mirror=self.mirror,
            tree=place / "tree",
            scratch=place / "scratch",
        )

    async def mixed_checkout(
        self, commit: Sha, other: Sha, paths: Collection[str], role: Role = "gate"
    ) -> Sandbox:
        """A clean checkout in which these paths are as `other` has them, or lacks them."""
        sandbox = await self.clean_checkout(commit, role)
        if paths:
            listed = b"".join(os.fsencode(path) + b"\0" for path in paths)
            options = ("--worktree", "--staged", "--pathspec-from-file=-", "--pathspec-file-nul")
            await git("restore", f"--source={other}", *options, cwd=sandbox.tree, stdin=listed)
        return sandbox
