"""The authenticated caller, and the public bodies of the routes that create and list tokens."""

from datetime import datetime

from msgspec import Struct

from wakeful.schemas.request_bodies import Body


class Caller(Struct, frozen=True):
    name: str
    """The name of the caller's token."""
    read_only: bool = False
    token: int | None = None
    """The id of the token's row, or None for WAKEFUL_TOKEN, which is not stored."""
    session: bytes | None = None
    """The digest of the caller's browser session, if the request came from one."""


OWNER = Caller("owner")
"""The caller who presents WAKEFUL_TOKEN."""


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
    """The secret token. It is shown only in this response."""


class SignInCode(Struct, kw_only=True):
    """A code that signs in one browser, with the rights of the token that requested it."""

    code: str
    expires_at: datetime
