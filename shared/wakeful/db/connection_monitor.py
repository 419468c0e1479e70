"""Opens connections to Postgres, and drops them when they have gone silent.

A firewall, a proxy or a failover can leave a connection open while nothing passes through it. A
timeout cannot tell that from a slow statement. So when a reply is late, we ask Postgres over a new
connection whether it is still working on that statement.
"""

import asyncio
import contextvars
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from datetime import datetime
from functools import wraps
from typing import TYPE_CHECKING, Any

import asyncpg
import msgspec
import structlog

if TYPE_CHECKING:
    _Base = asyncpg.Connection[asyncpg.Record]
else:
    _Base = asyncpg.Connection

CONNECT_SECONDS = 10

# With these, Postgres ends the sessions of a host that has been gone for 30 seconds. By default it
# keeps them for over two hours, and a few lost hosts would use up all of its connections. They are
# sent as the session starts, since a host can be lost before its first statement arrives.
_KEEPALIVES = {
    "tcp_keepalives_idle": "15",
    "tcp_keepalives_interval": "5",
    "tcp_keepalives_count": "3",
    "tcp_user_timeout": "30000",
}

# A pooler such as PgBouncer refuses most settings as startup parameters. It also makes up the
# process id that it tells the client.
_SET_UP = """
    SELECT pid, backend_start, (
        SELECT count(set_config(name, value, false))
        FROM unnest($1::text[], $2::text[]) AS settings (name, value))
    FROM pg_stat_get_activity(pg_backend_pid())"""
_IS_WORKING = """
    SELECT wait_event IS DISTINCT FROM 'ClientRead'
           OR state_change > clock_timestamp() - make_interval(secs => $4)
    FROM pg_stat_activity
    WHERE pid = $1 AND backend_start = $2 AND application_name = left($3, 63)"""
_END_SESSIONS = """
    SELECT pg_terminate_backend(pid)
    FROM pg_stat_activity JOIN unnest($1::int[], $2::timestamptz[]) AS ours (pid, backend_start)
         USING (pid, backend_start)
    WHERE application_name = left($3, 63)"""

log = structlog.get_logger()


def _monitored(statement: Callable[..., Awaitable[Any]]) -> Any:
    @wraps(statement)
    async def run(self: "MonitoredConnection", *arguments: Any, **options: Any) -> Any:
        # Some statements run others, and the outermost is the one that is watched.
        monitor = None if self.reply_timer else self.monitor
        if monitor:
            monitor.await_reply(self)
        try:
            return await statement(self, *arguments, **options)
        except asyncpg.InternalClientError as error:
            # This is how asyncpg fails if Postgres has ended the session between two statements.
            raise ConnectionError(f"The connection to Postgres was ended: {error}") from error
        except AttributeError as error:
            # This is how asyncpg fails if the connection is dropped between a statement's steps.
            if self.is_closed():
                raise ConnectionError("The connection to Postgres was dropped.") from error
            raise
        finally:
            if monitor:
                self.stop_waiting()

    return run


class MonitoredConnection(_Base):
    """A connection that tells its monitor whenever it waits for a reply."""

    monitor: "ConnectionMonitor | None" = None
    reply_timer: asyncio.TimerHandle | None = None
    """Set while a statement waits for its reply."""
    backend: tuple[int, datetime]
    """The id and start time of its process in Postgres."""
    _transport: asyncio.Transport

    execute = _monitored(_Base.execute)
    fetch = _monitored(_Base.fetch)
    fetchrow = _monitored(_Base.fetchrow)
    fetchval = _monitored(_Base.fetchval)
    copy_records_to_table = _monitored(_Base.copy_records_to_table)

    def stop_waiting(self) -> None:
        if self.reply_timer:
            self.reply_timer.cancel()
        self.reply_timer = None

    def unsent_bytes(self) -> int:
        return 0 if self.is_closed() else self._transport.get_write_buffer_size()


class ConnectionMonitor:
    """Opens one pool's connections, and checks on each whose reply takes over `reply_seconds`."""

    def __init__(
        self, url: str, name: str, settings: Mapping[str, str], reply_seconds: float
    ) -> None:
        self._url = url
        self._name = name
        self._settings = {**_KEEPALIVES, **settings}
        self._keepalives = _KEEPALIVES
        self._reply_seconds = reply_seconds
        self._open: set[MonitoredConnection] = set()
        self._checks: set[asyncio.Task[None]] = set()
        self._one_check_at_a_time = asyncio.Lock()
        self._is_unreachable = False

    async def connect(self, *_: object, **__: object) -> MonitoredConnection:
        """Open a connection with the session's settings. The pool's arguments are ignored."""
        connection = await self._open_connection()
        try:
            # A full pooler accepts a connection, and then keeps its first statement waiting.
            names, values = list(self._settings), list(self._settings.values())
            (row,) = await connection.fetch(_SET_UP, names, values, timeout=CONNECT_SECONDS)
            connection.backend, connection.monitor = (row["pid"], row["backend_start"]), self
            await connection.set_type_codec(
                "jsonb",
                schema="pg_catalog",
                format="binary",
                encoder=lambda value: b"\x01" + msgspec.json.encode(value),
                decoder=lambda data: msgspec.json.decode(data[1:]),
            )
        except BaseException as error:
            connection.terminate()
            if isinstance(error, TimeoutError):
                raise TimeoutError(
                    "Postgres accepted a connection, but does not answer on it. If there is a "
                    "pooler in between, raise the size of its pool."
                ) from error
            raise
        self._open = {other for other in self._open if not other.is_closed()} | {connection}
        return connection

    def await_reply(self, connection: MonitoredConnection, unsent: int = 0) -> None:
        """Check on the connection later, unless it has stopped waiting by then."""

        def start_check() -> None:
            # The empty context keeps one job's fields out of the log's line about them all.
            check = self._check(connection, timer, unsent)
            task = asyncio.create_task(check, context=contextvars.Context())
            self._checks.add(task)
            task.add_done_callback(self._checks.discard)

        timer = asyncio.get_running_loop().call_later(self._reply_seconds, start_check)
        connection.reply_timer = timer

    def close(self) -> None:
        for check in self._checks:
            check.cancel()

    async def _open_connection(self) -> MonitoredConnection:
        if self._keepalives:
            # This is how poolers refuse a parameter. `connect` then sets it with a statement.
            with suppress(asyncpg.ProtocolViolationError, asyncpg.FeatureNotSupportedError):
                return await self._start_session(self._keepalives)
        connection = await self._start_session({})
        self._keepalives = {}
        return connection

    async def _start_session(self, parameters: Mapping[str, str]) -> MonitoredConnection:
        try:
            return await asyncpg.connect(
                self._url,
                timeout=CONNECT_SECONDS,
                command_timeout=120,
                connection_class=MonitoredConnection,
                server_settings={"application_name": self._name, **parameters},
            )
        except asyncpg.InternalServerError as error:
            # On a full disk, a new session can fail with no more exact code than this one.
            raise ConnectionError(f"Postgres could not start a session: {error}") from error

    async def _check(
        self, connection: MonitoredConnection, timer: asyncio.TimerHandle, unsent: int
    ) -> None:
        def is_waiting() -> bool:
            return connection.reply_timer is timer and not connection.is_closed()

        async with self._one_check_at_a_time:
            # A large value that is still being sent is progress, although Postgres looks idle.
            if is_waiting() and connection.unsent_bytes() == unsent:
                try:
                    await self._drop_if_silent(connection, is_waiting)
                    self._is_unreachable = False
                except (OSError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
                    if not self._is_unreachable:
                        log.warning("Postgres does not answer", cause=str(error) or repr(error))
                    self._is_unreachable = True
        if is_waiting():
            self.await_reply(connection, connection.unsent_bytes())

    async def _drop_if_silent(
        self, connection: MonitoredConnection, is_waiting: Callable[[], bool]
    ) -> None:
        """Drop every connection if this one is silent, since the others took the same route.

        Their sessions are ended too, because Postgres has not noticed, and keeps their locks.
        """
        fresh = await self._open_connection()
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                about = (*connection.backend, self._name, self._reply_seconds / 2)
                if await fresh.fetchval(_IS_WORKING, *about) or not is_waiting():
                    return
                dropped = [other for other in self._open if not other.is_closed()]
                log.warning("connections to Postgres went silent", dropped=len(dropped))
                for other in dropped:
                    other.terminate()
                ids, starts = zip(*(other.backend for other in dropped), strict=True)
                await fresh.execute(_END_SESSIONS, ids, starts, self._name)
        finally:
            fresh.terminate()
