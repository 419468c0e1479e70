"""Brings a database's schema up to date. Any number of processes may try at once."""

from importlib.resources import files
from importlib.resources.abc import Traversable

from wakeful.db.connection_monitor import ConnectionMonitor, MonitoredConnection
from wakeful.foundation.errors import InvalidError

_SESSION = {"idle_in_transaction_session_timeout": "30s"}
_REPLY_SECONDS = 5
_LONGEST_SECONDS = 24 * 3600
"""A migration of a large table is slow. The monitor tells that from a silent connection."""


async def migrate(url: str) -> int:
    """Apply the migrations that are missing, all or none, and return how many there were."""
    monitor = ConnectionMonitor(url, "wakeful-migrate", _SESSION, _REPLY_SECONDS)
    connection = await monitor.connect()
    try:
        # Every start comes here. It takes no lock unless it must, so that a service that freezes
        # or is cut off as it starts does not keep all others from starting.
        return await _apply_missing(connection) if await _find_missing(connection) else 0
    finally:
        monitor.close()
        connection.terminate()


async def _apply_missing(connection: MonitoredConnection) -> int:
    async with connection.transaction():
        await connection.execute(
            "SELECT pg_advisory_xact_lock(hashtext('wakeful.migrate'))", timeout=_LONGEST_SECONDS
        )
        await connection.execute(
            """CREATE TABLE IF NOT EXISTS migrations (
                   name text PRIMARY KEY, at timestamptz NOT NULL DEFAULT now())"""
        )
        missing = await _find_missing(connection)
        for script in missing:
            await connection.execute(script.read_text(), timeout=_LONGEST_SECONDS)
            await connection.execute("INSERT INTO migrations VALUES ($1)", script.name)
    return len(missing)


async def _find_missing(connection: MonitoredConnection) -> list[Traversable]:
    scripts = sorted(files(__package__).joinpath("migrations").iterdir(), key=lambda f: f.name)
    if not await connection.fetchval("SELECT to_regclass('migrations') IS NOT NULL"):
        return scripts
    applied = {row["name"] for row in await connection.fetch("SELECT name FROM migrations")}
    if applied - {script.name for script in scripts}:
        raise InvalidError("A newer Wakeful has used this database. Upgrade Wakeful.")
    return [script for script in scripts if script.name not in applied]
