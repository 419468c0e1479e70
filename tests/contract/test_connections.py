"""Connections to Postgres that go silent, that are merely slow, or that pass through a pooler."""

import asyncio
import gc
import os
import shutil
import socket
import subprocess
from contextlib import asynccontextmanager, closing, suppress
from functools import partial
from unittest.mock import AsyncMock
from urllib.parse import urlsplit

import asyncpg
import pytest
from structlog.testing import capture_logs

from tests.support.proxy import SilencingProxy
from tests.support.waiting import until
from wakeful.db.connection import Database, DatabaseUnavailableError
from wakeful.db.migrate import migrate
from wakeful_cli.launcher.port import Port

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")


@pytest.fixture
def proxy(stack):
    with closing(SilencingProxy(stack.postgres.url)) as proxy:
        yield proxy


@asynccontextmanager
async def opened(url, **options):
    database = Database(url, service="test", idle_timeout=600, lease_seconds=0.3, **options)
    try:
        async with asyncio.timeout(60):
            yield database
    finally:
        await database.close()


def test_silent_connections_are_replaced_and_their_locks_are_freed(stack, proxy):
    lock = "SELECT pg_advisory_xact_lock(19), 'locked'"

    async def run():
        async with opened(proxy.url) as database:
            with pytest.raises(DatabaseUnavailableError):
                async with database.connection() as db, db.transaction():
                    await db.execute(lock)
                    await database.read(lambda other: other.execute("SELECT"))
                    proxy.go_silent()
                    await db.execute("SELECT")
            # The connection that was idle has been replaced too.
            async with database.connection() as one, database.connection() as other:
                return [await db.fetchval(lock, column=1) for db in (one, other)]

    with capture_logs() as logged:
        assert stack.wait_on(run()) == ["locked", "locked"]
    assert [line["event"] for line in logged] == ["connections to Postgres went silent"]


def test_the_search_for_silence_goes_on_if_postgres_ends_the_session_that_asks(stack, proxy):
    notice = b"SFATAL\0C57P01\0Mterminating connection due to administrator command\0\0"

    async def run():
        async with opened(proxy.url) as database, database.connection() as db:
            monitor = db.monitor

            async def open_one_that_is_ended():
                del monitor._open_connection
                fresh = await monitor._open_connection()
                # Postgres has said that it is shutting down, and has not yet closed the socket.
                fresh._protocol.data_received(b"E" + (len(notice) + 4).to_bytes(4) + notice)
                return fresh

            monitor._open_connection = open_one_that_is_ended
            proxy.go_silent()
            await db.execute("SELECT")

    with capture_logs() as logged, pytest.raises(DatabaseUnavailableError):
        stack.wait_on(run())
    assert logged[-1]["event"] == "connections to Postgres went silent"


def test_a_slow_statement_is_not_taken_for_silence(stack):
    async def run():
        async with opened(stack.postgres.url) as database, database.connection() as db:
            return await db.fetchval("SELECT 'answered', pg_sleep(0.5)")

    assert stack.wait_on(run()) == "answered"


def test_a_listener_notices_that_its_connection_is_silent(stack, proxy):
    async def run():
        async with opened(proxy.url) as database:
            notifications = asyncio.Queue()
            listening = asyncio.create_task(database.listen("quiet", notifications))
            await notifications.get()
            proxy.go_silent()
            await listening

    with pytest.raises(DatabaseUnavailableError):
        stack.wait_on(run())


def test_a_statement_that_is_cancelled_on_a_silent_connection_ends(stack, proxy):
    async def run():
        async with opened(proxy.url, size=1) as database:
            with suppress(TimeoutError):
                async with asyncio.timeout(None) as limit, database.connection() as db:
                    proxy.go_silent()
                    limit.reschedule(0)
                    await db.execute("SELECT")
            return await database.read(lambda db: db.fetchval("SELECT 'answered'"))

    assert stack.wait_on(run()) == "answered"


def test_a_borrower_that_is_cancelled_twice_leaves_no_error_behind(stack, proxy, caplog):
    """Seed 204 of the soak found the pool's timeout in the log, as an error that nobody handled."""

    async def borrow(database):
        async with database.connection() as db:
            proxy.go_silent()
            cancel_me = partial(asyncio.get_running_loop().call_soon, asyncio.current_task().cancel)
            cancel_me()
            try:
                await db.execute("SELECT")
            finally:
                cancel_me()

    async def run():
        async with opened(proxy.url, size=1) as database:
            await asyncio.wait([asyncio.create_task(borrow(database))])
            await database.read(lambda db: db.execute("SELECT"))

    stack.wait_on(run())
    gc.collect()
    assert "never retrieved" not in caplog.text


async def test_a_session_that_cannot_start_counts_as_an_outage(monkeypatch):
    """In seed 208 of the soak, Postgres gave this error while its disk was full."""
    error = asyncpg.InternalServerError("could not write init file")
    monkeypatch.setattr(asyncpg, "connect", AsyncMock(side_effect=error))
    async with opened("postgresql://unused") as database:
        with pytest.raises(DatabaseUnavailableError, match="init file"):
            async with database.connection():
                pass


def test_a_session_has_keepalives_from_its_start(stack):
    """In seeds 601 and 701 of the soak, Postgres kept sessions of a host that was lost."""
    query = "SELECT reset_val FROM pg_settings WHERE name = 'tcp_keepalives_idle'"

    async def run():
        async with opened(stack.postgres.url) as database:
            return await database.read(lambda db: db.fetchval(query))

    assert stack.wait_on(run()) == "15"


@pytest.fixture
def pgbouncer(stack, tmp_path):
    """The URL of a PgBouncer with its default settings, which include session mode."""
    if not PGBOUNCER:
        pytest.skip("PgBouncer is not installed.")
    server, port = urlsplit(stack.postgres.url), Port()
    (tmp_path / "users").write_text(f'"{server.username}" "{server.password}"\n')
    (tmp_path / "pgbouncer.ini").write_text(
        f"[databases]\n* = host={server.hostname} port={server.port}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port.number}\nunix_socket_dir =\n"
        f"auth_file = {tmp_path / 'users'}\n"
    )

    def is_listening():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port.number)) == 0

    user = ["--user", "nobody"] if os.geteuid() == 0 else []
    with subprocess.Popen([PGBOUNCER, *user, tmp_path / "pgbouncer.ini"]) as process:
        try:
            until(is_listening, 20)
            yield stack.postgres.url.replace(f":{server.port}", f":{port.number}")
        finally:
            process.kill()


def test_pgbouncer_in_session_mode_takes_our_settings(stack, pgbouncer):
    query = """SELECT current_setting('idle_in_transaction_session_timeout'),
                      current_setting('enable_seqscan'), current_setting('application_name'),
                      current_setting('tcp_keepalives_idle'), pg_sleep(0.3)"""

    async def run():
        await migrate(pgbouncer)
        async with opened(pgbouncer, by_key=True) as database, database.connection() as db:
            return (await db.fetchrow(query))[:4]

    assert stack.wait_on(run()) == ("10min", "off", "wakeful-test", "15")
