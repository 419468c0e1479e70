"""Runs a check in a folder of its own, and retries it when the gate itself fails."""

import asyncio
import os
import time
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import TypeVar

import structlog
from msgspec.structs import replace

from wakeful.db import gate_steps
from wakeful.db.connection import DatabaseUnavailableError
from wakeful.db.leased import LeasedDatabase
from wakeful.db.leases import LeaseLostError
from wakeful.db.output_recorder import OutputRecorder
from wakeful.domain.gate_results import GateStep
from wakeful.foundation.errors import WakefulError
from wakeful.foundation.locks import lock, try_lock
from wakeful.git.checkout_pool import keep_as_spare, remove_old_spares
from wakeful.git.copied_files import load_copied_files
from wakeful.git.removal import remove_folder
from wakeful.git.workspace import Workspace, resolve_base
from wakeful.runtime.job_context import JobContext
from wakeful.runtime.suite_lock import StoredSuiteLock
from wakeful.settings import Settings
from wakeful.toolchain import find_toolchain
from wakeful_gates.checks import (
    CheckContext,
    GateFault,
    ReviewBudgetError,
    ReviewerOutageError,
    ReviewerUnavailableError,
)
from wakeful_gates.checks.side_tasks import running_beside
from wakeful_gates.queries import baselines
from wakeful_gates.review.findings import describe_error

T = TypeVar("T")

RETRY_DELAYS = (1, 3)
STEP_SECONDS = 0.5
"""How often the steps of a check are stored, if they have changed."""

_under_way: set[Path] = set()
"""The folders of the checks that this process is running."""

log = structlog.get_logger()


async def run_check(
    job: JobContext,
    check: Callable[[CheckContext], Awaitable[T]],
    *,
    recorder: OutputRecorder | None = None,
    budget_micros: int | None = None,
    settings: Settings | None = None,
) -> T:
    """Run a check, in a new folder for each try. Raise GateFault once the tries are used up.

    `settings` replace the project's own, so that a fallback can stand in for the reviewer.
    """
    delays = list(RETRY_DELAYS)
    while True:
        await job.wait_for_repository()
        try:
            return await _run_once(
                job, settings or job.project.settings, check, recorder, budget_micros
            )
        except (ReviewBudgetError, ReviewerOutageError, ReviewerUnavailableError, LeaseLostError):
            raise
        except Exception as error:
            if not isinstance(error, WakefulError):
                log.exception("gate failed")
            reason = describe_error(error)
            if not delays:
                raise GateFault(reason) from error
            delay = delays.pop(0)
            if recorder:
                recorder.write(f"A gate failed, and is tried again in {delay:.0f} s: {reason}\n")
            await asyncio.sleep(delay)


async def remove_abandoned(workspace: Workspace) -> None:
    """Remove the checkouts of gates that died, and spare checkouts that have gone unused."""
    for project in workspace.projects():
        await remove_old_spares(workspace.folder / str(project))
        for folder in workspace.checkouts(project).glob("*"):
            with suppress(OSError):
                # A folder is made a moment before its lock is taken.
                if time.time() - folder.stat().st_mtime > 10:
                    with try_lock(folder / "lock") as held:
                        if held is not None:
                            await remove_folder(folder)


async def _run_once(
    job: JobContext,
    settings: Settings,
    check: Callable[[CheckContext], Awaitable[T]],
    recorder: OutputRecorder | None,
    budget_micros: int | None,
) -> T:
    project, mirror = job.project, job.mirror
    # Setup and tests are detected on base, where no task can have changed them.
    _, base = resolve_base(project, settings, await mirror.latest_heads())
    folder = job.workspace.checkouts(project.id) / uuid.uuid4().hex[:12]
    already_spent = (recorder.cost_micros or 0) if recorder else 0
    write_log = recorder.write if recorder else lambda _: None
    context = CheckContext(
        mirror=mirror,
        settings=settings,
        toolchain=await find_toolchain(mirror, base, settings),
        folder=folder,
        copied=await load_copied_files(mirror, settings, base),
        baselines=_StoredBaselines(job.database),
        log=write_log,
        suite_lock=StoredSuiteLock(job.database, write_log),
        budget_micros=None if budget_micros is None else max(budget_micros - already_spent, 0),
        spent=lambda micros: recorder.spent(already_spent + micros) if recorder else None,
        has_spare_core=lambda: len(_under_way) < _count_cores(),
    )
    folder.mkdir(parents=True)
    _under_way.add(folder)
    try:
        async with lock(folder / "lock"), _showing_steps(job.database, context.steps):
            result = await check(context)
            for tree in list(folder.glob("*/tree")):
                keep_as_spare(mirror, tree)
            return result
    finally:
        _under_way.discard(folder)
        # Deleting what setup installed can take seconds, which the verdict need not wait for.
        job.cleanup_tasks.start(remove_folder(folder))


def _count_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@asynccontextmanager
async def _showing_steps(database: LeasedDatabase, steps: list[GateStep]) -> AsyncIterator[None]:
    """Keep the steps in Postgres during the block. A check that ends at once writes nothing."""
    stored: list[GateStep] = []

    async def store(current: list[GateStep]) -> None:
        if current != stored:
            with suppress(DatabaseUnavailableError):
                async with database.unfenced.connection() as db:
                    await gate_steps.save(db, database.lease.token, current)
                stored[:] = current

    async def follow() -> None:
        while not ended.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(ended.wait(), STEP_SECONDS)
            await store([] if ended.is_set() else list(map(replace, steps)))

    ended = asyncio.Event()
    async with running_beside(follow()) as following:
        try:
            yield
        except Exception:
            ended.set()
            await following
            raise
        ended.set()
        await following


class _StoredBaselines:
    """Gives the checks their cache of test results, which is kept in Postgres."""

    def __init__(self, database: LeasedDatabase) -> None:
        self._database = database
        self._project = database.lease.project

    async def get(self, key: str) -> bytes | None:
        return await self._database.unfenced.read(lambda db: baselines.load(db, self._project, key))

    async def put(self, key: str, value: bytes) -> None:
        await self._database.write(
            lambda tx: baselines.save(tx.db, self._project, key, value), lock_project=False
        )
