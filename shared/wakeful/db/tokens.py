"""The `tokens` table, which holds a digest of each named token."""

import hashlib
import re
import secrets

from wakeful.db import events
from wakeful.db.connection import Connection
from wakeful.foundation.errors import ConflictError, InvalidError, NotFoundError
from wakeful.foundation.text import quote, storable
from wakeful.schemas.tokens import OWNER, Caller, IssuedToken, NewToken, TokenView

PREFIX = "wakeful_"
_VIEW = "name, read_only, created_at"


async def issue(db: Connection, wanted: NewToken) -> IssuedToken:
    if not re.fullmatch(r"\w[\w.@-]{0,63}", wanted.name):
        raise InvalidError(
            f"{quote(wanted.name)} cannot name a token. Use up to 64 letters, digits and _ . @ -"
        )
    if wanted.name == OWNER.name:
        raise ConflictError(f'"{OWNER.name}" is the name of WAKEFUL_TOKEN. Choose another.')
    token = PREFIX + secrets.token_urlsafe(32)
    row = await db.fetchrow(
        f"""INSERT INTO tokens (name, digest, read_only) VALUES ($1, $2, $3)
            ON CONFLICT DO NOTHING RETURNING {_VIEW}""",
        *(wanted.name, _digest(token), wanted.read_only),
    )
    if row is None:
        raise ConflictError(f'There is already a token "{wanted.name}". Revoke it first.')
    return IssuedToken(**row, token=token)


async def list_all(db: Connection) -> list[TokenView]:
    rows = await db.fetch(f"SELECT {_VIEW} FROM tokens ORDER BY id")
    first = TokenView(name=OWNER.name, read_only=False, created_at=None)
    return [first, *(TokenView(**row) for row in rows)]


async def revoke(db: Connection, name: str) -> None:
    if name == OWNER.name:
        raise ConflictError(f'"{name}" is WAKEFUL_TOKEN. To revoke it, give the api another.')
    if not await db.fetchval("DELETE FROM tokens WHERE name = $1 RETURNING true", storable(name)):
        raise NotFoundError(f"There is no token {quote(name)}.")
    await recheck_event_streams(db)


async def find_caller(db: Connection, token: str) -> Caller | None:
    """Return who holds this token, or None if it is not valid."""
    row = await db.fetchrow(
        "SELECT name, read_only, id FROM tokens WHERE digest = $1", _digest(token)
    )
    return Caller(*row.values()) if row else None


async def is_still_valid(db: Connection, caller: Caller) -> bool:
    """Return whether the caller's token and browser session are both still valid."""
    admitted = await db.fetchval(
        """SELECT ($1::bigint IS NULL OR EXISTS (SELECT FROM tokens WHERE id = $1))
              AND ($2::bytea IS NULL
                   OR EXISTS (SELECT FROM sign_ins WHERE digest = $2 AND expires_at > now()))""",
        caller.token,
        caller.session,
    )
    return bool(admitted)


async def recheck_event_streams(db: Connection) -> None:
    """Make every open event feed, on every replica, check that its reader is still signed in."""
    await db.execute("SELECT pg_notify($1, '')", events.CHANNEL)


def _digest(token: str) -> bytes:
    # A token is 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(token.encode()).digest()
