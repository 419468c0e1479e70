"""Connections to Postgres, and the errors after which it is worth trying again."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING, TypeVar

import asyncpg

from wakeful.db.connection_monitor import ConnectionMonitor

if TYPE_CHECKING:
    Connection = asyncpg.pool.PoolConnectionProxy[asyncpg.Record]
else:
    Connection = asyncpg.pool.PoolConnectionProxy

T = TypeVar("T")

_TRANSIENT_ERRORS = (
    OSError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.TransactionRollbackError,
    asyncpg.IdleInTransactionSessionTimeoutError,
    asyncpg.PostgresSystemError,
    asyncpg.ReadOnlySQLTransactionError,
)
# By default Postgres plans a statement that takes arrays each time, which takes longer than running
# it. Scans are turned off, so that a plan made while a table was small stays good as it grows.
_PLAN_ONCE = {"plan_cache_mode": "force_generic_plan", "enable_seqscan": "off", "jit": "off"}


class DatabaseUnavailableError(Exception):
    """Postgres is down, full or busy. Trying again later may work."""


async def retry_while_down(action: Callable[[], Awaitable[T]]) -> T:
    """Repeat an action for as long as Postgres is unavailable. It must be safe to repeat."""
    while True:
        try:
            return await action()
        except DatabaseUnavailableError:
            await asyncio.sleep(0.25)


class Database:
    """A pool of connections."""

    def __init__(
        self,
        url: str,
        *,
        service: str,
        idle_timeout: float,
        lease_seconds: float = 15,
        size: int = 8,
        by_key: bool = False,
    ) -> None:
        """Set up the pool, which connects on first use.

        Postgres ends a transaction that is idle for `idle_timeout` seconds, which frees the locks
        of a frozen process. A silent connection is found soon enough that no lease runs out.
        `by_key` says that every query finds a few rows by an index.
        """
        settings = {
            "idle_in_transaction_session_timeout": str(int(idle_timeout * 1000)),
            **(_PLAN_ONCE if by_key else {}),
        }
        self._reply_seconds = lease_seconds / 3
        self._monitor = ConnectionMonitor(url, f"wakeful-{service}", settings, self._reply_seconds)
        self._pool = asyncpg.create_pool(
            min_size=0, max_size=size, connect=self._monitor.connect, reset=_skip_reset
        )

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[Connection]:
        """Lend a connection. An error that may pass is raised as DatabaseUnavailableError."""
        task = asyncio.current_task()
        assert task
        cancellations = task.cancelling()
        try:
            await self._pool
            connection = await self._pool.acquire()
            try:
                yield connection
            finally:
                await asyncio.shield(self._release(connection))
        except _TRANSIENT_ERRORS as error:
            if task.cancelling() > cancellations:
                # The rollback after a cancellation failed. That must not be retried as an outage.
                raise asyncio.CancelledError from error
            raise DatabaseUnavailableError(str(error) or type(error).__name__) from error

    async def _release(self, connection: Connection) -> None:
        """Return a connection to the pool, which closes it if that fails.

        This waits for a cancelled statement, which a silent connection never ends. The borrower
        may be cancelled again meanwhile, so nobody could receive the error.
        """
        with suppress(*_TRANSIENT_ERRORS):
            await self._pool.release(connection, timeout=self._reply_seconds)

    async def read(self, query: Callable[[Connection], Awaitable[T]]) -> T:
        """Run a query with no transaction, waiting while Postgres is unavailable."""

        async def once() -> T:
            async with self.connection() as db:
                return await query(db)

        return await retry_while_down(once)

    async def is_reachable(self) -> bool:
        """Return whether Postgres answers within three seconds."""
        with suppress(DatabaseUnavailableError, TimeoutError):
            async with asyncio.timeout(3), self.connection() as connection:
                return bool(await connection.fetchval("SELECT true"))
        return False

    async def listen(self, channel: str, notifications: "asyncio.Queue[str]") -> None:
        """Pass on a channel's notifications until the connection breaks.

        An empty string is sent first, since notifications may have been missed before this began.
        """
        try:
            connection = await self._monitor.connect()
            try:
                broken = asyncio.Event()
                connection.add_termination_listener(lambda _: broken.set())
                await connection.add_listener(
                    channel, lambda *args: notifications.put_nowait(str(args[3]))
                )
                notifications.put_nowait("")
                while not broken.is_set():
                    with suppress(TimeoutError):
                        await asyncio.wait_for(broken.wait(), self._reply_seconds)
                    if not connection.is_closed():
                        # Only a statement shows whether a quiet connection still works.
                        await connection.execute("SELECT")
            finally:
                connection.terminate()
        except _TRANSIENT_ERRORS as error:
            raise DatabaseUnavailableError(str(error) or type(error).__name__) from error

    async def close(self) -> None:
        await self._pool
        self._monitor.close()
        self._pool.terminate()


async def _skip_reset(_: object) -> None:
    """Skip the pool's reset query, which would undo the session's settings."""
