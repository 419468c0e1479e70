"""Watches all of an engine's rounds together, so that the statements do not grow with them."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from uuid import UUID

from wakeful.db import attempts
from wakeful.db.connection import Database, DatabaseUnavailableError
from wakeful.db.leases import Lease
from wakeful.db.output_recorder import OutputRecorder, store_output
from wakeful.domain.round_results import RoundResult, Stopped
from wakeful.runtime.batching import MAX_BATCH_SIZE
from wakeful.runtime.main_loop import LoopStep

WATCH_SECONDS = 0.5
"""How often output is stored, and rounds are checked for a cancellation or an exceeded budget."""


@dataclass(frozen=True, slots=True)
class _WatchedRound:
    lease: Lease
    attempt: UUID
    recorder: OutputRecorder
    check_budget: Callable[[], RoundResult | None]
    interrupted: asyncio.Future[RoundResult]

    def interrupt(self, result: RoundResult) -> None:
        if not self.interrupted.done():
            self.interrupted.set_result(result)


class RoundWatcher:
    """Stores the output and costs of running rounds, and tells those that must stop."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._rounds: dict[UUID, _WatchedRound] = {}
        self._writes: dict[UUID, asyncio.Event] = {}
        """For each round whose output is being stored, an event that is set afterwards."""

    @property
    def loops(self) -> list[tuple[LoopStep, float]]:
        """The steps to repeat. Each has its own loop, so that a slow one delays no other."""
        steps = (self.stop_over_budget, self.stop_cancelled, self.store_output)
        return [(step, WATCH_SECONDS) for step in steps]

    async def watch(
        self,
        lease: Lease,
        attempt: UUID,
        recorder: OutputRecorder,
        check_budget: Callable[[], RoundResult | None],
    ) -> RoundResult:
        """Watch a round until this is cancelled. Return its result if the round must stop."""
        interrupted: asyncio.Future[RoundResult] = asyncio.get_running_loop().create_future()
        watched = _WatchedRound(lease, attempt, recorder, check_budget, interrupted)
        self._rounds[lease.token] = watched
        try:
            return await interrupted
        finally:
            del self._rounds[lease.token]

    async def until_stored(self, lease: Lease) -> None:
        """Wait for any write of the round's output, which must not overlap the round's last."""
        if written := self._writes.get(lease.token):
            await written.wait()

    async def stop_over_budget(self) -> None:
        for watched in self._rounds.values():
            if result := watched.check_budget():
                watched.interrupt(result)

    async def stop_cancelled(self) -> None:
        """Stop each round whose attempt has an outcome already."""
        if rounds := {watched.attempt: watched for watched in self._rounds.values()}:
            async with self._database.connection() as db:
                outcomes = await attempts.load_outcomes(db, list(rounds))
            for attempt, outcome in outcomes.items():
                rounds[attempt].interrupt(Stopped(outcome.reason))

    async def store_output(self) -> None:
        """Store what the rounds have printed and spent since the last call."""
        due = [watched for watched in self._rounds.values() if watched.recorder.has_unstored]
        for start in range(0, len(due), MAX_BATCH_SIZE):
            await self._store(due[start : start + MAX_BATCH_SIZE])

    async def _store(self, rounds: Sequence[_WatchedRound]) -> None:
        # A round that has ended meanwhile stores its own output.
        if not (rounds := [watched for watched in rounds if not watched.interrupted.done()]):
            return
        try:
            await self._write(rounds)
        except DatabaseUnavailableError:
            raise
        except Exception as error:
            if len(rounds) > 1:
                # Retry each round alone, so that one bad value does not hold up the others.
                for watched in rounds:
                    await self._store([watched])
            elif not rounds[0].interrupted.done():
                rounds[0].interrupted.set_exception(error)

    async def _write(self, rounds: Sequence[_WatchedRound]) -> None:
        written = asyncio.Event()
        self._writes = {watched.lease.token: written for watched in rounds}
        try:
            await store_output(self._database, [(w.lease, w.recorder) for w in rounds])
        finally:
            self._writes = {}
            written.set()
