"""One run of the coder, from an empty folder to the transaction that saves what it did."""

import asyncio
from contextlib import AsyncExitStack, suppress

import structlog

from wakeful.branching.pull_stacks import NoStartPointError
from wakeful.coders import Coder, choose, new_job
from wakeful.db import attempts
from wakeful.db.connection import DatabaseUnavailableError, retry_while_down
from wakeful.db.output_recorder import OutputRecorder
from wakeful.domain import round_results
from wakeful.domain.budget import Allowance
from wakeful.domain.model import Outcome, Project
from wakeful.domain.round_results import RoundResult
from wakeful.foundation.errors import WakefulError
from wakeful.foundation.text import duration
from wakeful.git.checkout import remove
from wakeful.git.command import RemoteError
from wakeful.git.snapshot import ChangeTooLargeError
from wakeful.runtime.service_context import ServiceContext
from wakeful_engine.rounds import prompt
from wakeful_engine.rounds.preparation import PreparedWorktree, prepare_worktree
from wakeful_engine.rounds.round_store import FinishedRound, RoundCommitter, SavedWork, StartedRound
from wakeful_engine.rounds.worktree import Worktree

WATCH_SECONDS = 0.5

log = structlog.get_logger()


class Round:
    def __init__(
        self, service: ServiceContext, project: Project, begun: StartedRound, ends: RoundCommitter
    ) -> None:
        task, record = begun.task, begun.record
        self._job = service.job_context(project, service.under_lease(begun.lease))
        self._begun = begun
        self._ends = ends
        self._service = service
        self._project = project
        self._settings = project.settings
        self._task = task
        self._record = record
        self._worktree = Worktree(self._job.mirror, record.worktree)
        self._recorder = OutputRecorder(record.id, task.id, record.number, record.attempt)
        self._allowance = Allowance(None)

    async def run(self) -> None:
        structlog.contextvars.bind_contextvars(
            project=self._project.name,
            agent=self._task.claim and self._task.claim.agent,
            task=self._task.key,
            attempt=self._record.attempt,
            round=self._record.number,
        )
        async with AsyncExitStack() as held:
            ending = await self._supervise(held)
            ending, saved = await self._save(ending)
            self._recorder.close()
            ended = FinishedRound(self._begun.lease, self._record, ending, saved)
            await retry_while_down(lambda: self._ends.commit(ended, self._recorder))

    async def _supervise(self, held: AsyncExitStack) -> RoundResult:
        """Whichever comes first: the work's own end, or a reason to cut it short."""
        work = asyncio.create_task(self._work(held))
        watch = asyncio.create_task(self._watch())
        stop = asyncio.create_task(self._service.stopping.wait())
        try:
            await asyncio.wait([work, watch, stop], return_when=asyncio.FIRST_COMPLETED)
        finally:
            for job in (work, watch, stop):
                job.cancel()
            # The coder's processes must be gone before its files are read.
            await asyncio.wait([work, watch, stop])
        if not work.cancelled():
            return work.result()
        return (
            round_results.Stopped("Wakeful was asked to stop.")
            if watch.cancelled()
            else watch.result()
        )

    async def _watch(self) -> RoundResult:
        """Store output and cost as they come, until the task is cancelled or the money is gone."""
        while True:
            await asyncio.sleep(WATCH_SECONDS)
            if self._allowance.is_passed(self._recorder.cost_micros):
                return self._ran_out()
            if outcome := await self._outcome():
                return round_results.Stopped(outcome.reason)

    async def _outcome(self) -> Outcome | None:
        attempt = self._record.attempt
        if self._recorder.has_news:
            return await self._job.database.flush_and_read(
                self._recorder, lambda tx: attempts.outcome(tx.db, attempt)
            )
        with suppress(DatabaseUnavailableError):
            async with self._service.database.connection() as db:
                return await attempts.outcome(db, attempt)
        return None

    async def _work(self, held: AsyncExitStack) -> RoundResult:
        try:
            try:
                coder = None if self._settings.coder == "noop" else choose(self._settings)
            except WakefulError as error:
                return round_results.Unavailable(str(error))
            reservation = self._begun.reservation or await self._service.database.read(
                lambda db: attempts.remaining_budget(db, self._record.attempt)
            )
            self._recorder.prepaid = coder is not None and coder.prepaid
            self._allowance = reservation.allowance(prepaid=self._recorder.prepaid)
            if coder and self._allowance.micros == 0:
                self._recorder.spent(0)
                return self._ran_out()
            try:
                await held.enter_async_context(self._worktree.lock())
                prepared = await prepare_worktree(
                    self._job, self._task, self._record, self._recorder.write
                )
            except (WakefulError, OSError) as error:
                if coder and isinstance(error, NoStartPointError):
                    return round_results.GaveUp("code", str(error), counts=False)
                if coder and isinstance(error, RemoteError) and self._project.forge:
                    return round_results.Outage(f"The forge cannot be reached. {error}")
                reason = f"The worktree could not be made. {error}"
                return (
                    round_results.GaveUp("infra", reason)
                    if coder
                    else round_results.SmokeTested(reason)
                )
            return await (self._code(coder, prepared) if coder else self._smoke_test(prepared))
        except Exception as error:
            log.exception("round failed", task=self._task.key)
            return round_results.Crashed(f"{type(error).__name__}: {error}")

    async def _code(self, coder: Coder, prepared: PreparedWorktree) -> RoundResult:
        assert self._task.claim
        spec, text = await prompt.build_prompt(self._job, self._task, prepared, coder)
        job = new_job(
            spec,
            text,
            prepared.sandbox,
            variables={
                "WAKEFUL_AGENT": self._task.claim.agent,
                "WAKEFUL_ROUND": str(self._record.number),
            },
            settings=self._settings,
            budget_micros=self._allowance.micros,
            log=self._recorder.write,
            spent=self._recorder.spent,
        )
        seconds = self._settings.round_timeout
        try:
            async with asyncio.timeout(seconds) as limit:
                ending = await coder.run(job)
        except TimeoutError:
            if seconds is None or not limit.expired():
                raise
            return round_results.GaveUp(
                "policy",
                f"The coder ran out of time: round_timeout is {duration(seconds)}. Raise that, "
                "or split the task.",
            )
        if isinstance(ending, round_results.OutOfBudget):
            return self._ran_out()
        return ending

    async def _smoke_test(self, prepared: PreparedWorktree) -> RoundResult:
        (self._worktree.tree / "wakeful-noop.txt").write_text("Written by the noop coder.\n")
        await self._worktree.save(prepared.note)
        await remove(self._worktree.folder)
        return round_results.SmokeTested()

    async def _save(self, ending: RoundResult) -> tuple[RoundResult, SavedWork | None]:
        try:
            note = self._worktree.read_state()
            if note is None or note.round != self._record.id:
                return ending, None
            return ending, await self._worktree.save(note)
        except ChangeTooLargeError as error:
            where = f"The files are in {self._worktree.tree}."
            return round_results.GaveUp("policy", f"{error} {where}"), None
        except Exception as error:
            log.exception("saving failed", task=self._task.key)
            where = f"The files in {self._worktree.tree} could not be saved"
            return round_results.Crashed(f"{where}: {error}"), None

    def _ran_out(self) -> RoundResult:
        short = self._allowance.ran_out(self._task.key, "the coder", self._recorder.cost_micros)
        if short.requeues:
            return round_results.Stopped(short.reason)
        return round_results.GaveUp("policy", short.reason)
