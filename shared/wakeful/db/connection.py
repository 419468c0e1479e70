"""Connections to Postgres, and the errors after which it is worth trying again."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING, Any, TypeVar

import asyncpg
import msgspec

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
        self, url: str, *, service: str, idle_timeout: float, size: int = 8, by_key: bool = False
    ) -> None:
        """Set up the pool, which connects on first use.

        Postgres ends a transaction that is idle for `idle_timeout` seconds, which frees the locks
        of a frozen process. `by_key` says that every query finds a few rows by an index.
        """
        self._url = url
        self._settings = {
            "application_name": f"wakeful-{service}",
            "idle_in_transaction_session_timeout": str(int(idle_timeout * 1000)),
            **(_PLAN_ONCE if by_key else {}),
        }
        self._pool = asyncpg.create_pool(
            url,
            min_size=0,
            max_size=size,
            timeout=10,
            command_timeout=120,
            init=_set_json_codec,
            reset=_skip_reset,
            server_settings=self._settings,
        )

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[Connection]:
        """Lend a connection. An error that may pass is raised as DatabaseUnavailableError."""
        task = asyncio.current_task()
        assert task
        cancellations = task.cancelling()
        try:
            await self._pool
            async with self._pool.acquire() as connection:
                yield connection
        except _TRANSIENT_ERRORS as error:
            if task.cancelling() > cancellations:
                # The rollback after a cancellation failed. That must not be retried as an outage.
                raise asyncio.CancelledError from error
            raise DatabaseUnavailableError(str(error) or type(error).__name__) from error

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
            connection = await asyncpg.connect(
                self._url, timeout=10, server_settings=self._settings
            )
            try:
                broken = asyncio.Event()
                connection.add_termination_listener(lambda _: broken.set())
                await connection.add_listener(
                    channel, lambda *args: notifications.put_nowait(str(args[3]))
                )
                notifications.put_nowait("")
                await broken.wait()
            finally:
                connection.terminate()
        except _TRANSIENT_ERRORS as error:
            raise DatabaseUnavailableError(str(error) or type(error).__name__) from error

    async def close(self) -> None:
        await self._pool
        self._pool.terminate()


async def _set_json_codec(connection: "asyncpg.Connection[Any]") -> None:
    await connection.set_type_codec(
        "jsonb",
        schema="pg_catalog",
        format="binary",
        encoder=lambda value: b"\x01" + msgspec.json.encode(value),
        decoder=lambda data: msgspec.json.decode(data[1:]),
    )


async def _skip_reset(_: object) -> None:
    """Skip the pool's reset query, since we leave no state on a connection."""
