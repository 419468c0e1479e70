"""The database server's clock, by which leases expire."""

from datetime import datetime

from wakeful.db.connection import Connection


async def read_server_times(db: Connection) -> tuple[datetime, datetime]:
    """Return when the Postgres server started, and its present time."""
    ((started, now),) = await db.fetch("SELECT pg_postmaster_start_time(), now()")
    return started, now
