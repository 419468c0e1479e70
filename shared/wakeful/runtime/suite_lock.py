"""Takes the lock on a project's tests, which works across hosts and keeps no transaction open."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar
from uuid import UUID, uuid4

from wakeful.db import suite_locks
from wakeful.db.connection import DatabaseUnavailableError
from wakeful.db.leased import LeasedDatabase
from wakeful.db.unit_of_work import UnitOfWork
from wakeful.domain.suite_locks import CLASH_WARNING, LockMode
from wakeful.domain.transitions.transition import Event

T = TypeVar("T")

POLL_SECONDS = 0.2
_WAITING: dict[LockMode, str] = {
    "coder": "Waiting while the gates repeat a failed test run with no coder at work.\n",
    "shared": "Waiting for a test run that must run alone.\n",
    "alone": "Waiting for the project's other test runs to end.\n",
    "exclusive": "Waiting for the coders' rounds to end, since they may be running the tests.\n",
}


class StoredSuiteLock:
    """The lock as one job uses it. `domain.suite_locks` explains the modes."""

    def __init__(self, database: LeasedDatabase, log: Callable[[str], None]) -> None:
        self._database = database
        self._lease = database.lease
        self._log = log

    async def run(self, mode: LockMode, work: Callable[[], Awaitable[T]]) -> tuple[T, bool]:
        """Do the work under the lock. Also return whether another job held it meanwhile."""
        id = uuid4()
        try:
            await self._take(id, mode)
            result = await work()
        except asyncio.CancelledError:
            # The job is ending. If this fails, the end of its lease frees the lock.
            with suppress(DatabaseUnavailableError, TimeoutError):
                async with asyncio.timeout(1), self._database.unfenced.connection() as db:
                    await suite_locks.release(db, id)
            raise
        except Exception:
            await self._release(id)
            raise
        return result, await self._release(id)

    async def has_confirmed_clash(self) -> bool:
        database, project = self._database.unfenced, self._lease.project
        return await database.read(lambda db: suite_locks.has_confirmed_clash(db, project))

    async def record_clash(self, *, certain: bool) -> None:
        """Make the project's tests run one at a time, and tell the user once."""

        async def store(tx: UnitOfWork) -> None:
            if not await suite_locks.has_clashed(tx.db, tx.project.id):
                tx.record(Event("tests.clashed", CLASH_WARNING))
            await suite_locks.record_clash(tx.db, tx.project.id, certain=certain)

        await self._database.write(store, lock_project=True)

    async def _take(self, id: UUID, mode: LockMode) -> None:
        database, has_waited = self._database.unfenced, False
        while not await database.read(lambda db: suite_locks.try_take(db, id, self._lease, mode)):
            if not has_waited:
                self._log(_WAITING[mode])
            has_waited = True
            await asyncio.sleep(POLL_SECONDS)

    async def _release(self, id: UUID) -> bool:
        return await self._database.unfenced.read(lambda db: suite_locks.release(db, id))
