"""Who holds a token, and the bodies, a public interface, with which tokens are made and listed."""

from datetime import datetime

from msgspec import Struct

from wakeful.schemas.api import Body


class Caller(Struct, frozen=True):
    name: str
    """The name of their token."""
    read_only: bool = False
    token: int | None = None
    """Its row. WAKEFUL_TOKEN has none."""
    session: bytes | None = None
    """The digest of their browser's session."""


OWNER = Caller("owner")
"""Whoever holds WAKEFUL_TOKEN."""


class NewToken(Body, kw_only=True):
    name: str
    read_only: bool = False


class TokenView(Struct, kw_only=True):
    name: str
    read_only: bool
    created_at: datetime | None
    """None for WAKEFUL_TOKEN, which is not stored."""


class IssuedToken(TokenView, kw_only=True):
    token: str
    """It is shown this once."""


class SignInCode(Struct, kw_only=True):
    """Signs one browser in, with the rights of the token that asked for it."""

    code: str
    expires_at: datetime
