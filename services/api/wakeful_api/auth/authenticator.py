"""Finds the caller behind a token, a sign-in code or a browser session."""

import hmac
import secrets
from datetime import datetime, timedelta
from typing import Literal

from litestar.exceptions import NotAuthorizedException
from msgspec.structs import replace

from wakeful.db import tokens
from wakeful.db.connection import Database
from wakeful.schemas.tokens import OWNER, Caller
from wakeful_api.queries import sign_ins

Kind = Literal["code", "session"]
LIFETIMES: dict[Kind, timedelta] = {"code": timedelta(minutes=5), "session": timedelta(days=7)}


class Authenticator:
    """Checks and issues credentials. The owner's token is WAKEFUL_TOKEN, which is not stored."""

    def __init__(self, database: Database, owner_token: str) -> None:
        self._database = database
        self._owner_token = owner_token.encode()

    async def identify_token(self, token: str) -> Caller | None:
        if hmac.compare_digest(token.encode(), self._owner_token):
            return OWNER
        if not token.startswith(tokens.PREFIX):
            return None
        async with self._database.connection() as db:
            return await tokens.find_caller(db, token)

    async def identify_session(self, session: str) -> Caller | None:
        digest = self._digest("session", session)
        async with self._database.connection() as db:
            caller = await sign_ins.find_sign_in(db, digest)
        return replace(caller, session=digest) if caller else None

    async def redeem_code(self, code: str) -> Caller | None:
        """Use up a sign-in code and return its caller. An unknown or expired code gives None."""
        async with self._database.connection() as db:
            return await sign_ins.consume_sign_in(db, self._digest("code", code))

    async def issue_secret(self, kind: Kind, caller: Caller) -> tuple[str, datetime]:
        """Create a code or a session with the caller's rights, and return it with its expiry."""
        secret = secrets.token_urlsafe(32)
        digest, lifetime = self._digest(kind, secret), LIFETIMES[kind]
        async with self._database.connection() as db:
            expires_at = await sign_ins.insert_sign_in(db, digest, kind, caller.token, lifetime)
        if expires_at is None:
            raise NotAuthorizedException("The token has just been revoked.")
        return secret, expires_at

    async def end_session(self, caller: Caller) -> None:
        """Sign a browser out, and close the event streams that it has open."""
        async with self._database.connection() as db:
            await sign_ins.delete_sign_in(db, caller.session)
            await tokens.recheck_event_streams(db)

    def csrf_key(self, session: str) -> str:
        """Return the key that this session must send with every request that changes something."""
        return self._digest("csrf", session).hex()

    def _digest(self, purpose: str, secret: str) -> bytes:
        # The digest is keyed, so that changing WAKEFUL_TOKEN signs every browser out.
        return hmac.digest(self._owner_token, f"{purpose} {secret}".encode(), "sha256")
