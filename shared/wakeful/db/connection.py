"""Connections to Postgres, and which of their errors pass."""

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

_AWAY = (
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
# Postgres would plan a statement that takes arrays anew each time, for longer than it runs. A plan
# that is kept must not be a scan, chosen while its table was small.
_PLAN_ONCE = {"plan_cache_mode": "force_generic_plan", "enable_seqscan": "off", "jit": "off"}


class DatabaseUnavailableError(Exception):
    """Postgres is down, full or busy. Trying again later may work."""


async def retry_while_down(action: Callable[[], Awaitable[T]]) -> T:
    """Repeat an action for as long as Postgres is away. It must be safe to repeat."""
    while True:
        try:
            return await action()
        except DatabaseUnavailableError:
            await asyncio.sleep(0.25)


class Database:
    def __init__(
        self, url: str, *, service: str, patience: float, size: int = 8, by_key: bool = False
    ) -> None:
        """Postgres ends a transaction that stays silent for `patience` seconds, and so frees the
        locks of a frozen process. `by_key` says that every query finds a few rows by an index."""
        self._url = url
        self._settings = {
            "application_name": f"wakeful-{service}",
            "idle_in_transaction_session_timeout": str(int(patience * 1000)),
            **(_PLAN_ONCE if by_key else {}),
        }
        self._pool = asyncpg.create_pool(
            url,
            min_size=0,
            max_size=size,
            timeout=10,
            command_timeout=120,
            init=_speak_json,
            reset=_keep_as_is,
            server_settings=self._settings,
        )

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[Connection]:
        task = asyncio.current_task()
        assert task
        cancellations = task.cancelling()
        try:
            await self._pool
            async with self._pool.acquire() as connection:
                yield connection
        except _AWAY as error:
            if task.cancelling() > cancellations:
                # It is the rollback that failed, and a caller would try again after an outage.
                raise asyncio.CancelledError from error
            raise DatabaseUnavailableError(str(error) or type(error).__name__) from error

    async def read(self, query: Callable[[Connection], Awaitable[T]]) -> T:
        """With no transaction, and as soon as Postgres is there."""

        async def once() -> T:
            async with self.connection() as db:
                return await query(db)

        return await retry_while_down(once)

    async def answers(self) -> bool:
        with suppress(DatabaseUnavailableError, TimeoutError):
            async with asyncio.timeout(3), self.connection() as connection:
                return bool(await connection.fetchval("SELECT true"))
        return False

    async def listen(self, channel: str, heard: "asyncio.Queue[str]") -> None:
        """Pass on a channel's notifications until the connection breaks. "" means: look anyway."""
        try:
            connection = await asyncpg.connect(
                self._url, timeout=10, server_settings=self._settings
            )
            try:
                broken = asyncio.Event()
                connection.add_termination_listener(lambda _: broken.set())
                await connection.add_listener(channel, lambda *said: heard.put_nowait(str(said[3])))
                heard.put_nowait("")
                await broken.wait()
            finally:
                connection.terminate()
        except _AWAY as error:
            raise DatabaseUnavailableError(str(error) or type(error).__name__) from error

    async def close(self) -> None:
        await self._pool
        self._pool.terminate()


async def _speak_json(connection: "asyncpg.Connection[Any]") -> None:
    await connection.set_type_codec(
        "jsonb",
        schema="pg_catalog",
        format="binary",
        encoder=lambda value: b"\x01" + msgspec.json.encode(value),
        decoder=lambda data: msgspec.json.decode(data[1:]),
    )


async def _keep_as_is(_: object) -> None:
    """Nothing here outlives a transaction, so a returned connection needs no reset query."""
