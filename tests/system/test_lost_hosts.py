"""A host that vanishes, or a process that freezes, must leave nothing held in Postgres."""

import asyncio
from contextlib import asynccontextmanager, closing
from multiprocessing import forkserver

import asyncpg
import pytest

from tests.support.hosts import HostsStack
from tests.support.network import Network, NoNamespacesError
from tests.support.waiting import until
from wakeful.db.connection_monitor import ConnectionMonitor
from wakeful.db.migrate import migrate

pytestmark = [pytest.mark.stack, pytest.mark.extended]


@pytest.fixture
def hosts(tmp_path):
    # Later tests fork their services from this process too, so it must not start in the network.
    forkserver.ensure_running()
    try:
        network = Network()
    except NoNamespacesError as error:
        pytest.skip(f"No network namespace can be made: {error}")
    with closing(network), HostsStack(tmp_path, network) as stack:
        stack.postgres.start()
        stack.nats.start()
        yield stack


@asynccontextmanager
async def connected(stack, name):
    connection = await asyncpg.connect(
        stack.postgres.url, server_settings={"application_name": name}
    )
    try:
        yield connection
    finally:
        connection.terminate()


def test_the_sessions_of_a_host_that_never_returns_are_ended(hosts):
    """One session has not yet run a statement, as may have happened in seeds 601 and 701."""
    host = hosts.hosts[0]
    query = "SELECT FROM pg_stat_activity WHERE host(client_addr) = $1"
    host.drain.start()
    with host.node.entered():
        monitor = ConnectionMonitor(hosts.postgres.url, "test", {}, 1)
        unused = hosts.wait_on(monitor._open_connection())
    hosts.lose_host(host)
    unused.terminate()
    assert hosts.sql(query, host.node.address)
    until(lambda: not hosts.sql(query, host.node.address), 60)


def test_a_service_that_stops_within_a_statement_loses_its_locks(stack):
    async def run():
        async with (
            connected(stack, "wakeful-gates") as frozen,
            connected(stack, "another program") as foreign,
            connected(stack, "test") as other,
        ):
            for number, connection in enumerate((foreign, frozen)):
                await connection.execute("SET idle_in_transaction_session_timeout = 1000")
                await connection.execute(f"BEGIN; SELECT pg_advisory_xact_lock({number})")
                # This is the first of a new statement's two round trips.
                await connection.prepare("SELECT 1")
            await other.execute("SELECT pg_advisory_xact_lock(1)", timeout=30)
            return await foreign.fetchval("SELECT 'still connected'")

    assert stack.wait_on(run()) == "still connected"


def test_a_service_that_stops_as_it_starts_keeps_no_other_from_starting(stack):
    async def run():
        async with connected(stack, "test") as frozen:
            await frozen.execute("BEGIN; SELECT pg_advisory_xact_lock(hashtext('wakeful.migrate'))")
            return await asyncio.wait_for(migrate(stack.postgres.url), 20)

    assert stack.wait_on(run()) == 0
