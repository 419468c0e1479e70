"""The `sign_ins` table: digests of one-time sign-in codes and of browser sessions."""

from datetime import datetime, timedelta

from asyncpg import ForeignKeyViolationError, Record

from wakeful.db.connection import Connection
from wakeful.schemas.tokens import OWNER, Caller

_CALLER = "SELECT name, read_only, token FROM found LEFT JOIN tokens ON id = token"
_UNEXPIRED = "digest = $1 AND expires_at > now()"


async def find_sign_in(db: Connection, digest: bytes) -> Caller | None:
    query = f"WITH found AS (SELECT token FROM sign_ins WHERE {_UNEXPIRED}) {_CALLER}"
    return _to_caller(row) if (row := await db.fetchrow(query, digest)) else None


async def consume_sign_in(db: Connection, digest: bytes) -> Caller | None:
    """Delete an unexpired sign-in and return its caller, so that it can be used only once."""
    query = f"WITH found AS (DELETE FROM sign_ins WHERE {_UNEXPIRED} RETURNING token) {_CALLER}"
    return _to_caller(row) if (row := await db.fetchrow(query, digest)) else None


async def insert_sign_in(
    db: Connection, digest: bytes, kind: str, token: int | None, lifetime: timedelta
) -> datetime | None:
    """Store a sign-in and return when it expires, or None if its token has just been revoked.

    Expired sign-ins are deleted first.
    """
    await db.execute("DELETE FROM sign_ins WHERE expires_at < now()")
    query = "INSERT INTO sign_ins VALUES ($1, $2, $3, now() + $4) RETURNING expires_at"
    try:
        expires_at: datetime = await db.fetchval(query, digest, kind, token, lifetime)
    except ForeignKeyViolationError:
        return None
    return expires_at


async def delete_sign_in(db: Connection, digest: bytes | None) -> None:
    await db.execute("DELETE FROM sign_ins WHERE digest = $1", digest)


def _to_caller(row: Record) -> Caller:
    return OWNER if row["token"] is None else Caller(*row.values())
