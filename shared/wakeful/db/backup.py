"""The SQL that `wakeful restore` runs before, around and after the loading of a backup."""

import asyncpg

from wakeful.db.migrate import migrate
from wakeful.foundation.errors import ConflictError
from wakeful.foundation.text import counted

BEGIN_AND_DROP_ALL = b"""
BEGIN;
SET LOCAL client_min_messages = warning;
SET LOCAL lock_timeout = '30s';
DO $$ DECLARE statement text; BEGIN
    FOR statement IN
        SELECT format('DROP %s IF EXISTS %s CASCADE', named.type, named.identity)
        FROM pg_depend d, pg_identify_object(d.classid, d.objid, 0) named
        WHERE d.refclassid = 'pg_namespace'::regclass
          AND d.refobjid = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
          AND named.type IN ('table', 'view', 'sequence', 'function', 'type')
          -- What belongs to an extension stays, and an identity's sequence goes with its table.
          AND NOT EXISTS (SELECT FROM pg_depend e WHERE e.deptype IN ('e', 'i')
                          AND (e.classid, e.objid) = (d.classid, d.objid) AND e.objsubid = 0)
        ORDER BY d.objid
    LOOP EXECUTE statement; END LOOP;
END $$;
"""
"""A psql script that opens a transaction and drops everything in the current schema.

It keeps the schema itself: dropping that needs its owner's rights, and loses what was granted.
"""


async def check_restore_target(url: str, *, replace: bool) -> None:
    """Raise ConflictError unless a backup may be restored into this database.

    No service may be connected, and the database must be empty or Wakeful's own. Without `replace`,
    it must also hold no data.
    """
    db = await asyncpg.connect(url, timeout=10)
    try:
        connected = await db.fetchval(
            """SELECT string_agg(DISTINCT application_name, ', ') FROM pg_stat_activity
               WHERE datname = current_database() AND application_name LIKE 'wakeful-%'"""
        )
        if connected:
            raise ConflictError(f"The database is in use by {connected}. Stop the services first.")
        query = "SELECT quote_ident(tablename) FROM pg_tables WHERE schemaname = current_schema()"
        tables = {name for (name,) in await db.fetch(query)}
        if tables and not tables >= {"migrations", "outbox", "agents"}:
            raise ConflictError("The database holds another program's tables. Use an empty one.")
        for table in [] if replace else tables - {"migrations"}:
            if await db.fetchval(f"SELECT EXISTS (SELECT FROM {table})"):
                projects = await db.fetchval("SELECT count(*) FROM projects")
                raise ConflictError(
                    f"The database is not empty: it has {counted(projects, 'project')}. "
                    "Keep a copy with `wakeful backup FILE`, then restore with --replace."
                )
    finally:
        await db.close()


async def finish_restore(url: str) -> list[str]:
    """Migrate a restored database, and return the names of its projects."""
    await migrate(url)
    db = await asyncpg.connect(url, timeout=10)
    try:
        # A backup has no statistics, and without them the first claims get poor query plans.
        await db.execute("ANALYZE")
        return [name for (name,) in await db.fetch("SELECT name FROM projects ORDER BY name")]
    finally:
        await db.close()
