"""Ends the sessions of services that have stopped in the middle of a statement.

A new statement takes two round trips. Between them Postgres calls the session active, so its
`idle_in_transaction_session_timeout` does not apply. A service that freezes or is cut off just
then would keep its locks, and with them a whole project, for as long as it stays away.
"""

from wakeful.db.connection import Connection

# A healthy COPY also waits for its client, again and again, for as long as it runs.
_END_STALLED = """
    SELECT application_name, pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = current_database() AND usename = session_user
      AND application_name LIKE 'wakeful-%' AND state = 'active' AND wait_event = 'ClientRead'
      AND query NOT LIKE 'COPY %'
      AND state_change < clock_timestamp() - make_interval(secs => $1)"""


async def end_stalled_sessions(db: Connection, seconds: float) -> list[str]:
    """End each session that has waited this long for its service, and return their names."""
    return [name for name, _ in await db.fetch(_END_STALLED, seconds)]
