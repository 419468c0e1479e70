"""What the checks need in order to run, and the errors raised when a gate itself fails."""

import os
import tempfile
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from wakeful.coders.protocol import ExtraUsage
from wakeful.domain.gate_results import GateStep
from wakeful.domain.model import Sha
from wakeful.foundation.errors import WakefulError
from wakeful.git.checkout import check_out
from wakeful.git.checkout_pool import keep_as_spare
from wakeful.git.command import git
from wakeful.git.copied_files import NO_COPIED_FILES, CopiedFiles
from wakeful.git.mirror import Mirror
from wakeful.sandbox import Role, Sandbox
from wakeful.settings import Settings
from wakeful.toolchain import Toolchain
from wakeful_gates.checks.clashes import SuiteLock


class GateFault(WakefulError):
    """A gate could not do its job. That neither approves nor rejects the change."""


class ReviewerOutageError(GateFault):
    """The reviewer's provider is out of quota or down."""

    def __init__(self, message: str, retry_after_seconds: float | None) -> None:
        super().__init__(message)
        self.retry_after_seconds = retry_after_seconds
        """How long the provider asked us to wait before trying again, if it did."""


class ReviewerUnavailableError(GateFault):
    """The reviewer is missing, logged out or out of credit. Waiting will not help."""


class ReviewBudgetError(GateFault):
    """The task has no money left for its review."""


class Baselines(Protocol):
    """A cache of encoded test results, so that each tree is tested only once."""

    async def get(self, key: str) -> bytes | None: ...

    async def put(self, key: str, value: bytes) -> None: ...


class CheckContext(Struct, kw_only=True):
    """The project's repository and settings, and a folder in which to make checkouts."""

    mirror: Mirror
    settings: Settings
    toolchain: Toolchain
    folder: Path
    """An existing folder for the checkouts. The caller removes it afterwards."""
    baselines: Baselines
    log: Callable[[str], None]
    suite_lock: SuiteLock
    copied: CopiedFiles = NO_COPIED_FILES
    """The user's git-ignored files, which every checkout gets."""
    budget_micros: int | None = None
    """What the reviewer may spend, in millionths of a dollar. None means no limit."""
    spent: Callable[[int], None] = lambda micros: None
    """Called with the reviewer's total cost so far, not with each increment."""
    extra_usage: ExtraUsage | None = None
    steps: list[GateStep] = []
    """What the checks have done and are doing, for the user to see."""
    refused_hosts: set[str] = set()
    """The hosts that the checks asked for, and that `allow_hosts` does not list."""
    has_spare_core: Callable[[], bool] = lambda: False
    """Says whether a core is free, on which lint could run beside the tests."""

    @contextmanager
    def step(self, name: str) -> Iterator[GateStep]:
        """Time the block, and show it in the log and among the `steps`."""
        step, began = GateStep(name, datetime.now(UTC)), time.monotonic()
        self.steps.append(step)
        self.log(f"{name}…\n")
        try:
            yield step
        finally:
            step.seconds = round(time.monotonic() - began, 3)
            self.log(f"{name} took {step.seconds:,.1f}s.\n")

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(prefix="", dir=self.folder))

    async def clean_checkout(self, commit: Sha, role: Role = "gate") -> Sandbox:
        """Check the commit out in a new folder that no other command has touched."""
        folder, mirror = self.new_folder(), self.mirror
        tree, scratch = folder / "tree", folder / "scratch"
        await check_out(mirror, commit, tree)
        self.copied.write_into(tree)
        return Sandbox(
            settings=self.settings,
            role=role,
            mirror=mirror,
            tree=tree,
            scratch=scratch,
            copied=self.copied,
            commit=commit,
            job_folder=self.folder,
            base=self.toolchain.commit,
            refused_hosts=self.refused_hosts,
        )

    def give_back(self, sandbox: Sandbox) -> None:
        """Let the next checkout start from the untouched files of one that is no longer needed."""
        keep_as_spare(self.mirror, sandbox.tree)

    async def mixed_checkout(
        self, commit: Sha, other: Sha, paths: Collection[str], role: Role = "gate"
    ) -> Sandbox:
        """Check `commit` out, but take `paths` from `other`, deleting those that it lacks."""
        sandbox = await self.clean_checkout(commit, role)
        if paths:
            listed = b"".join(os.fsencode(path) + b"\0" for path in paths)
            options = ("--worktree", "--staged", "--pathspec-from-file=-", "--pathspec-file-nul")
            source = await self.mirror.filters.clear(other)
            await git("restore", f"--source={source}", *options, cwd=sandbox.tree, stdin=listed)
        return sandbox
