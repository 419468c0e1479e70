"""Runs one round: prepares a worktree, runs the coder in it, and stores its work in Postgres."""

import asyncio
from contextlib import AsyncExitStack

import structlog
from msgspec import Struct

from wakeful.branching.pull_stacks import NoStartPointError
from wakeful.coders import Coder, CoderJob, choose_coder, new_job
from wakeful.coders.lineup import CoderChoice
from wakeful.db import attempts
from wakeful.db.connection import retry_while_down
from wakeful.db.leases import Lease
from wakeful.db.output_recorder import OutputRecorder
from wakeful.domain import round_results
from wakeful.domain.budget import Allowance, Reservation
from wakeful.domain.model import CoderReport, Task
from wakeful.domain.outages import ProviderOutage
from wakeful.domain.round_results import RoundResult
from wakeful.foundation.errors import WakefulError
from wakeful.git.command import RemoteError
from wakeful.git.removal import remove_folder
from wakeful.git.snapshot import ChangeTooLargeError
from wakeful.runtime.extra_usage import ExtraUsageMeter
from wakeful.runtime.job_context import JobContext
from wakeful.runtime.suite_lock import StoredSuiteLock
from wakeful_engine.queries.rounds import RoundRecord
from wakeful_engine.rounds.conclusion import conclude_round
from wakeful_engine.rounds.finishing import FinishedRound, RoundFinisher
from wakeful_engine.rounds.formatting import format_changes
from wakeful_engine.rounds.limits import run_within_limits
from wakeful_engine.rounds.preparation import PreparedWorktree, prepare_worktree
from wakeful_engine.rounds.prompt import build_prompt
from wakeful_engine.rounds.watcher import RoundWatcher
from wakeful_engine.rounds.worktree import SavedWork, Worktree

log = structlog.get_logger()


class StartedRound(Struct, frozen=True):
    """A round that a claim transaction has started, and that this engine must now run."""

    lease: Lease
    task: Task
    record: RoundRecord
    reservation: Reservation | None
    """Set for an attempt's first round. A later round loads what is left of it."""
    coder: CoderChoice
    earlier_outage: ProviderOutage | None
    """The last outage of the coder's provider, if no round has yet shown that it is over."""


class Round:
    """One run of the coder on a task, under the round's lease."""

    def __init__(
        self,
        job: JobContext,
        started: StartedRound,
        finisher: RoundFinisher,
        watcher: RoundWatcher,
        stop: asyncio.Event,
    ) -> None:
        """`stop` is set when the engine shuts down. The round then saves its work and ends."""
        task, record = started.task, started.record
        self._job = job
        self._finisher = finisher
        self._watcher = watcher
        self._stop = stop
        self._started = started
        self._settings = started.coder.settings
        self._task = task
        self._record = record
        self._reservation = started.reservation
        self._worktree = Worktree(job.mirror, record.worktree)
        self._recorder = OutputRecorder(record.id, task.id, record.number, record.attempt)
        self._allowance = Allowance(None)
        self._extra_usage: ExtraUsageMeter | None = None
        self._coder_job: CoderJob | None = None

    async def run(self) -> None:
        """Run the coder, save its files however it ended, and store the result in Postgres."""
        structlog.contextvars.bind_contextvars(
            project=self._job.project.name,
            agent=self._task.claim and self._task.claim.agent,
            task=self._task.key,
            attempt=self._record.attempt,
            round=self._record.number,
        )
        # The worktree's lock goes on this stack, so that it is held until the result is stored.
        async with AsyncExitStack() as locks:
            result = await self._run_until_interrupted(locks)
            result, saved, report = await self._save_work(result)
            await self._watcher.until_stored(self._job.database.lease)
            self._recorder.close()
            finished = FinishedRound(
                *(self._job.database.lease, self._record, result, saved, report),
                coder=self._started.coder,
                earlier_outage=self._started.earlier_outage,
                model=self._coder_job.statement.model if self._coder_job else None,
            )
            await retry_while_down(lambda: self._finisher.finish(finished, self._recorder))

    async def _run_until_interrupted(self, locks: AsyncExitStack) -> RoundResult:
        """Return the coder's result, unless the watcher or a shutdown ends the round first."""
        work = asyncio.create_task(self._prepare_and_run(locks))
        lease, attempt = self._job.database.lease, self._record.attempt
        monitor = asyncio.create_task(
            self._watcher.watch(lease, attempt, self._recorder, self._check_budget)
        )
        shutdown = asyncio.create_task(self._stop.wait())
        try:
            await asyncio.wait([work, monitor, shutdown], return_when=asyncio.FIRST_COMPLETED)
        finally:
            for running in (work, monitor, shutdown):
                running.cancel()
            # The coder's processes must be gone before its files are read.
            await asyncio.wait([work, monitor, shutdown])
        if not work.cancelled():
            return work.result()
        if not monitor.cancelled():
            return monitor.result()
        return round_results.Stopped("Wakeful was asked to stop.")

    def _check_budget(self) -> RoundResult | None:
        is_exceeded = self._allowance.is_exceeded_by(self._recorder.cost_micros)
        return self._out_of_budget_result() if is_exceeded else None

    async def _prepare_and_run(self, locks: AsyncExitStack) -> RoundResult:
        """Choose the coder, prepare the worktree and run. Every error becomes a result."""
        try:
            try:
                coder = None if self._settings.coder == "noop" else choose_coder(self._settings)
            except WakefulError as error:
                return round_results.Unavailable(str(error))
            reservation = self._reservation or await self._job.database.unfenced.read(
                lambda db: attempts.remaining_budget(db, self._record.attempt)
            )
            self._recorder.prepaid = coder is not None and coder.prepaid
            self._allowance = reservation.allowance(prepaid=self._recorder.prepaid)
            self._extra_usage = ExtraUsageMeter(self._job, self._recorder, reservation)
            if coder and self._allowance.micros == 0:
                self._recorder.spent(0)
                return self._out_of_budget_result()
            try:
                await locks.enter_async_context(self._worktree.lock())
                write_log = self._recorder.write
                prepared = await prepare_worktree(
                    self._job, self._settings, self._task, self._record, write_log
                )
            except (WakefulError, OSError) as error:
                return self._failed_preparation_result(error)
            if coder is None:
                return await self._run_noop(prepared)
            suite_lock = StoredSuiteLock(self._job.database, write_log)
            result, _ = await suite_lock.run("coder", lambda: self._run_coder(coder, prepared))
            return result
        except Exception as error:
            log.exception("round failed", task=self._task.key)
            return round_results.Crashed(f"{type(error).__name__}: {error}")

    async def _run_coder(self, coder: Coder, prepared: PreparedWorktree) -> RoundResult:
        assert self._task.claim
        spec, prompt = await build_prompt(self._job, self._task, prepared, coder)
        self._coder_job = coder_job = new_job(
            spec,
            prompt,
            prepared.sandbox,
            variables={
                "WAKEFUL_AGENT": self._task.claim.agent,
                "WAKEFUL_ROUND": str(self._record.number),
            },
            settings=self._settings,
            budget_micros=self._allowance.micros,
            log=self._recorder.write,
            spent=self._recorder.spent,
            extra_usage=self._extra_usage,
        )
        result = await run_within_limits(coder, coder_job)
        if isinstance(result, round_results.OutOfBudget):
            return self._out_of_budget_result()
        if isinstance(result, round_results.Finished):
            await format_changes(self._job.mirror, prepared, spec, self._recorder.write)
        return result

    async def _run_noop(self, prepared: PreparedWorktree) -> RoundResult:
        """Check that a file can be written and committed, then discard the worktree."""
        (self._worktree.tree / "wakeful-noop.txt").write_text("Written by the noop coder.\n")
        await self._worktree.save(prepared.state)
        await remove_folder(self._worktree.folder)
        return round_results.SmokeTested()

    async def _save_work(
        self, result: RoundResult
    ) -> tuple[RoundResult, SavedWork | None, CoderReport | None]:
        """Turn the files into a commit. If that fails, the failure replaces the round's result."""
        tree = self._worktree.tree
        try:
            state = self._worktree.read_state()
            if state is None or state.round != self._record.id:
                return result, None, None  # The coder never started, so there is nothing new.
            if self._coder_job is None:
                return result, await self._worktree.save(state), None
            return await conclude_round(self._task, self._coder_job, self._worktree, state, result)
        except ChangeTooLargeError as error:
            cause = f"{result.reason}\n" if isinstance(result, round_results.GaveUp) else ""
            reason = f"{cause}{error} The files are in {tree}."
            return round_results.GaveUp("policy", reason), None, None
        except Exception as error:
            log.exception("saving failed", task=self._task.key)
            crashed = round_results.Crashed(f"The files in {tree} could not be saved: {error}")
            return crashed, None, None

    def _failed_preparation_result(self, error: Exception) -> RoundResult:
        reason = f"The worktree could not be made. {error}"
        if self._settings.coder == "noop":
            return round_results.SmokeTested(reason)
        if isinstance(error, NoStartPointError):
            return round_results.GaveUp("code", str(error), counts=False)
        if isinstance(error, RemoteError) and self._job.project.forge:
            return round_results.ForgeDown(f"The forge cannot be reached. {error}")
        return round_results.GaveUp("infra", reason)

    def _out_of_budget_result(self) -> RoundResult:
        allowance = (self._extra_usage and self._extra_usage.exceeded) or self._allowance
        shortfall = allowance.ran_out(self._task.key, "the coder", self._recorder.cost_micros)
        if shortfall.requeues:
            return round_results.Stopped(shortfall.reason)
        return round_results.GaveUp("policy", shortfall.reason)
