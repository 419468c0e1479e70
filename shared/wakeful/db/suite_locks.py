"""The `suite_locks` table, which is a queue for the lock on each project's tests.

A row counts only while its job's lease is valid, so a process that dies blocks nobody for long.
"""

from uuid import UUID

from wakeful.db.connection import Connection
from wakeful.db.leases import Lease
from wakeful.domain.suite_locks import (
    CERTAIN_CLASH_LASTS,
    CLASH_WARNING,
    CONFLICTS,
    DOUBTFUL_CLASH_LASTS,
    LockMode,
)

_CLASHED = "coalesce(clash_until > now(), false)"

# Without this lock, two jobs could each miss the other's uncommitted row.
_LOCK_QUEUE = f"""
    SELECT {_CLASHED}, pg_advisory_xact_lock(hashtextextended(id::text, 2))
    FROM projects WHERE id = $1"""
_JOIN_QUEUE = """
    INSERT INTO suite_locks (id, project, lease, mode) SELECT $1, id, $3, $4 FROM projects
    WHERE id = $2 ON CONFLICT DO NOTHING"""
_TAKE = """
    UPDATE suite_locks mine SET held = true WHERE id = $1 AND NOT EXISTS (
        SELECT FROM suite_locks other JOIN leases ON token = other.lease
        WHERE other.project = mine.project AND other.mode = ANY($2) AND other.id <> mine.id
          AND (other.held OR other.position < mine.position) AND expires_at > clock_timestamp())
    RETURNING true"""
_MARK_OVERLAPS = """
    UPDATE suite_locks run SET overlapped = true
    WHERE project = $1 AND mode IN ('shared', 'alone', 'exclusive') AND held AND NOT overlapped
      AND EXISTS (SELECT FROM suite_locks other JOIN leases ON token = other.lease
                  WHERE other.project = $1 AND other.held AND other.id <> run.id)"""
_REMOVE_ABANDONED = """
    DELETE FROM suite_locks
    WHERE project = $1 AND NOT EXISTS (SELECT FROM leases WHERE token = lease)"""


async def try_take(db: Connection, id: UUID, lease: Lease, mode: LockMode) -> bool:
    """Join the queue under this id, unless it is there already. Return whether the lock is held."""
    async with db.transaction():
        has_clashed = await db.fetchval(_LOCK_QUEUE, lease.project)
        conflicts = CONFLICTS["alone" if has_clashed and mode == "shared" else mode]
        if mode != "coder":
            await db.execute(_REMOVE_ABANDONED, lease.project)
        await db.execute(_JOIN_QUEUE, id, lease.project, lease.token, mode)
        if held := bool(await db.fetchval(_TAKE, id, conflicts)):
            await db.execute(_MARK_OVERLAPS, lease.project)
    return held


async def release(db: Connection, id: UUID) -> bool:
    """Leave the queue, and return whether another job may have held the lock at the same time."""
    query = "DELETE FROM suite_locks WHERE id = $1 RETURNING overlapped"
    return await db.fetchval(query, id) is not False


async def has_clashed(db: Connection, project: UUID) -> bool:
    return bool(await db.fetchval(f"SELECT {_CLASHED} FROM projects WHERE id = $1", project))


async def has_confirmed_clash(db: Connection, project: UUID) -> bool:
    query = f"SELECT {_CLASHED} AND clash_confirmed FROM projects WHERE id = $1"
    return bool(await db.fetchval(query, project))


async def record_clash(db: Connection, project: UUID, *, certain: bool) -> None:
    """Remember a clash, and add it to the report's warnings. A second clash confirms the first."""
    query = f"""UPDATE projects SET clash_until = greatest(clash_until, now() + $2),
                    clash_confirmed = $3 OR {_CLASHED},
                    warnings = array_append(array_remove(warnings, $4), $4) WHERE id = $1"""
    lasts = CERTAIN_CLASH_LASTS if certain else DOUBTFUL_CLASH_LASTS
    await db.execute(query, project, lasts, certain, CLASH_WARNING)


async def forget_clash(db: Connection, project: UUID) -> None:
    query = """UPDATE projects SET clash_until = NULL, warnings = array_remove(warnings, $2)
               WHERE id = $1 AND clash_until IS NOT NULL"""
    await db.execute(query, project, CLASH_WARNING)
