"""Routes that add, list and revoke tokens, and issue sign-in codes."""

import structlog
from litestar import Response, delete, get, post
from litestar.di import NamedDependency
from litestar.params import FromPath, JSONBody

from wakeful.db import tokens
from wakeful.schemas.tokens import IssuedToken, NewToken, SignInCode, TokenView
from wakeful_api.auth.authenticator import Authenticator
from wakeful_api.auth.caller import caller
from wakeful_api.backend import BackendDep
from wakeful_api.routes.paging import PageDep

# Events belong to one project and tokens do not, so token changes go to the service's log.
log = structlog.get_logger()


@post("/tokens")
async def add_token(backend: BackendDep, data: JSONBody[NewToken]) -> IssuedToken:
    """Create a token. Only its hash is stored, so this response is the only time it is shown."""
    async with backend.database.connection() as db:
        issued = await tokens.issue(db, data)
    log.info("token.added", name=data.name, read_only=data.read_only, by=caller.get().name)
    return issued


@get("/tokens", needs="full")
async def list_tokens(backend: BackendDep, page: PageDep) -> Response[list[TokenView]]:
    """List the names and rights of the tokens. A read-only token may not do this."""
    async with backend.database.connection() as db:
        return page.respond((await tokens.list_all(db))[page.after :][: page.limit])


@delete("/tokens/{name:str}")
async def revoke_token(backend: BackendDep, name: FromPath[str]) -> None:
    """Revoke a token, which also ends its browser sessions and its open event streams."""
    async with backend.database.connection() as db:
        await tokens.revoke(db, name)
    log.info("token.revoked", name=name, by=caller.get().name)


@post("/sign-in-codes", needs="any")
async def add_sign_in_code(authenticator: NamedDependency[Authenticator]) -> SignInCode:
    """Create a code that signs one browser in, at /sign-in#code=CODE."""
    code, expires_at = await authenticator.issue_secret("code", caller.get())
    return SignInCode(code=code, expires_at=expires_at)
