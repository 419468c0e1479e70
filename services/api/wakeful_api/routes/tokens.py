import structlog
from litestar import Response, delete, get, post
from litestar.di import NamedDependency
from litestar.params import FromPath, JSONBody

from wakeful.db import tokens
from wakeful.schemas.tokens import IssuedToken, NewToken, SignInCode, TokenView
from wakeful_api.auth.authenticator import Authenticator
from wakeful_api.auth.caller import caller
from wakeful_api.backend import Backend
from wakeful_api.routes.paging import Page

# The event log is a project's, and a token is good for all of them.
log = structlog.get_logger()


@post("/tokens")
async def add_token(backend: NamedDependency[Backend], data: JSONBody[NewToken]) -> IssuedToken:
    """Make a token. Only its hash is stored, so this answer is the one sight of it."""
    async with backend.database.connection() as db:
        issued = await tokens.issue(db, data)
    log.info("token.added", name=data.name, read_only=data.read_only, by=caller.get().name)
    return issued


@get("/tokens", needs="full")
async def list_tokens(
    backend: NamedDependency[Backend], page: NamedDependency[Page]
) -> Response[list[TokenView]]:
    async with backend.database.connection() as db:
        return page.of((await tokens.views(db))[page.after :][: page.limit])


@delete("/tokens/{name:str}")
async def revoke_token(backend: NamedDependency[Backend], name: FromPath[str]) -> None:
    """End a token, with its browsers' sessions and its open feeds."""
    async with backend.database.connection() as db:
        await tokens.revoke(db, name)
    log.info("token.revoked", name=name, by=caller.get().name)


@post("/sign-in-codes", needs="any")
async def add_sign_in_code(authenticator: NamedDependency[Authenticator]) -> SignInCode:
    """A code with which one browser can sign in, at /sign-in#code=CODE."""
    code, expires_at = await authenticator.issue_secret("code", caller.get())
    return SignInCode(code=code, expires_at=expires_at)


ROUTES = (add_token, list_tokens, revoke_token, add_sign_in_code)
