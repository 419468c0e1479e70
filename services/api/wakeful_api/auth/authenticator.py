"""Tells whose a token, a sign-in code or a browser's session is."""

import hmac
import secrets
from datetime import datetime, timedelta
from typing import Literal

from asyncpg import ForeignKeyViolationError, Record
from litestar.exceptions import NotAuthorizedException
from msgspec.structs import replace

from wakeful.db import tokens
from wakeful.db.connection import Database
from wakeful.schemas.tokens import OWNER, Caller

Kind = Literal["code", "session"]
LIFETIMES: dict[Kind, timedelta] = {"code": timedelta(minutes=5), "session": timedelta(days=7)}

_HOLDER = "SELECT name, read_only, token FROM found LEFT JOIN tokens ON id = token"
_LIVE = "digest = $1 AND expires_at > now()"


class Authenticator:
    def __init__(self, database: Database, owner_token: str) -> None:
        self._database = database
        self._owner_token = owner_token.encode()

    async def identify_token(self, token: str) -> Caller | None:
        if hmac.compare_digest(token.encode(), self._owner_token):
            return OWNER
        if not token.startswith(tokens.PREFIX):
            return None
        async with self._database.connection() as db:
            return await tokens.holder(db, token)

    async def identify_session(self, session: str) -> Caller | None:
        digest = self._digest("session", session)
        async with self._database.connection() as db:
            query = f"WITH found AS (SELECT token FROM sign_ins WHERE {_LIVE}) {_HOLDER}"
            row = await db.fetchrow(query, digest)
        return replace(_caller(row), session=digest) if row else None

    async def redeem_code(self, code: str) -> Caller | None:
        async with self._database.connection() as db:
            query = f"WITH found AS (DELETE FROM sign_ins WHERE {_LIVE} RETURNING token) {_HOLDER}"
            row = await db.fetchrow(query, self._digest("code", code))
        return _caller(row) if row else None

    async def issue_secret(self, kind: Kind, caller: Caller) -> tuple[str, datetime]:
        """A secret that stands for the caller's token, and when it stops doing so."""
        secret = secrets.token_urlsafe(32)
        async with self._database.connection() as db:
            await db.execute("DELETE FROM sign_ins WHERE expires_at < now()")
            try:
                expires_at = await db.fetchval(
                    "INSERT INTO sign_ins VALUES ($1, $2, $3, now() + $4) RETURNING expires_at",
                    *(self._digest(kind, secret), kind, caller.token, LIFETIMES[kind]),
                )
            except ForeignKeyViolationError:
                raise NotAuthorizedException("The token has just been revoked.") from None
        return secret, expires_at

    async def end_session(self, caller: Caller) -> None:
        async with self._database.connection() as db:
            await db.execute("DELETE FROM sign_ins WHERE digest = $1", caller.session)
            await tokens.have_feeds_look(db)

    def csrf_key(self, session: str) -> str:
        return self._digest("csrf", session).hex()

    def _digest(self, purpose: str, secret: str) -> bytes:
        # Keyed, so that changing WAKEFUL_TOKEN signs every browser out.
        return hmac.digest(self._owner_token, f"{purpose} {secret}".encode(), "sha256")


def _caller(row: Record) -> Caller:
    return OWNER if row["token"] is None else Caller(*row.values())
