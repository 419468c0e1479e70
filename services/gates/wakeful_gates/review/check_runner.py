"""Gives the checks a place to run, and tries again when a gate itself fails."""

import asyncio
import time
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

import structlog

from wakeful.db.leases import LeaseLostError
from wakeful.db.output_recorder import OutputRecorder
from wakeful.foundation.errors import WakefulError
from wakeful.foundation.locks import lock, try_lock
from wakeful.git.checkout import remove, remove_old_spares, retire
from wakeful.git.workspace import Workspace, base_of
from wakeful.runtime.job_context import JobContext
from wakeful.toolchain import find_toolchain
from wakeful_gates.checks import CheckContext, GateFault, ReviewBudgetError

T = TypeVar("T")

RETRY_DELAYS = (1, 3)
LONGEST_WAIT = 6 * 3600

log = structlog.get_logger()


async def run_check(
    job: JobContext,
    check: Callable[[CheckContext], Awaitable[T]],
    *,
    recorder: OutputRecorder | None = None,
    budget_micros: int | None = None,
) -> T:
    """Run a check, in a new folder for each try. Raises GateFault once the tries are used up."""
    delays = list(RETRY_DELAYS)
    while True:
        try:
            return await _try(job, check, recorder, budget_micros)
        except (ReviewBudgetError, LeaseLostError):
            raise
        except Exception as error:
            if not isinstance(error, WakefulError):
                log.exception("gate failed")
            said = str(error) if isinstance(error, WakefulError) else repr(error)
            if not delays:
                raise GateFault(said) from error
            asked = error.retry_after_seconds if isinstance(error, GateFault) else None
            delay = max(delays.pop(0), min(asked or 0, LONGEST_WAIT))
            if recorder:
                recorder.write(f"A gate failed, and is tried again in {delay:.0f} s: {said}\n")
            await asyncio.sleep(delay)


async def remove_abandoned(workspace: Workspace) -> None:
    """Remove the checkouts of gates that died, and spares that nobody has needed."""
    for project in workspace.projects():
        await remove_old_spares(workspace.folder / str(project))
        for folder in workspace.checkouts(project).glob("*"):
            with suppress(OSError):
                # A folder is made a moment before its lock is taken.
                if time.time() - folder.stat().st_mtime > 10:
                    with try_lock(folder / "lock") as held:
                        if held is not None:
                            await remove(folder)


async def _try(
    job: JobContext,
    check: Callable[[CheckContext], Awaitable[T]],
    recorder: OutputRecorder | None,
    budget_micros: int | None,
) -> T:
    project, settings, mirror = job.project, job.project.settings, job.mirror
    # How to test is read from base, where no task can have changed it.
    _, base = base_of(project, settings, await mirror.latest_heads())
    folder = job.workspace.checkouts(project.id) / uuid.uuid4().hex[:12]
    earlier = (recorder.cost_micros or 0) if recorder else 0
    bench = CheckContext(
        mirror=mirror,
        settings=settings,
        toolchain=await find_toolchain(mirror, base, settings),
        folder=folder,
        baselines=_Baselines(job),
        log=recorder.write if recorder else lambda _: None,
        budget_micros=None if budget_micros is None else max(budget_micros - earlier, 0),
        spent=lambda micros: recorder.spent(earlier + micros) if recorder else None,
    )
    folder.mkdir(parents=True)
    try:
        async with lock(folder / "lock"):
            result = await check(bench)
            for tree in list(folder.glob("*/tree")):
                retire(mirror, tree)
            return result
    finally:
        # Deleting what setup installed can take seconds, which the verdict need not wait for.
        job.cleanup_tasks.start(remove(folder))


class _Baselines:
    _GET = "SELECT value FROM baselines WHERE project = $1 AND key = $2"
    _PUT = """INSERT INTO baselines VALUES ($1, $2, $3)
              ON CONFLICT (project, key) DO UPDATE SET value = $3, at = now()"""

    def __init__(self, job: JobContext) -> None:
        self._job = job
        self._project = job.database.lease.project

    async def get(self, key: str) -> bytes | None:
        database = self._job.database.unfenced
        row = await database.read(lambda db: db.fetchrow(self._GET, self._project, key))
        return row["value"] if row else None

    async def put(self, key: str, value: bytes) -> None:
        await self._job.database.write(
            lambda tx: tx.db.execute(self._PUT, self._project, key, value), lock_project=False
        )
