"""Routes that sign a browser in and out."""

from typing import Annotated

from litestar import Response, get, post
from litestar.datastructures import Cookie
from litestar.di import NamedDependency
from litestar.params import JSONBody
from msgspec import Meta

from wakeful.schemas.request_bodies import Body
from wakeful_api.auth.authenticator import LIFETIMES, Authenticator
from wakeful_api.auth.caller import caller
from wakeful_api.auth.middleware import AnyRequest, cookie_name, unauthorized
from wakeful_api.dashboard.rendering import render

Secret = Annotated[str, Meta(max_length=1000)]


class SignIn(Body, kw_only=True):
    token: Secret = ""
    code: Secret = ""


@get("/sign-in", public=True)
async def sign_in_page() -> Response[str]:
    return render("sign_in")


@post("/sign-in", public=True, status_code=200, request_max_body_size=4096)
async def sign_in(
    request: AnyRequest,
    authenticator: NamedDependency[Authenticator],
    data: JSONBody[SignIn | None] = None,
) -> Response[dict[str, str]]:
    """Exchange a token or a one-time code for a session cookie and its CSRF key."""
    data = data or SignIn()
    if data.code:
        identity = await authenticator.redeem_code(data.code)
        failure = "This sign-in link was already used, or has expired. Run `wakeful open` again."
    else:
        identity = await authenticator.identify_token(data.token.strip())
        failure = "That is not a token of this api, or it has been revoked."
    if identity is None:
        raise unauthorized(failure)
    session, _ = await authenticator.issue_secret("session", identity)
    cookie = _build_cookie(request, session, int(LIFETIMES["session"].total_seconds()))
    return Response({"csrf_key": authenticator.csrf_key(session)}, cookies=[cookie])


# It needs no CSRF key, so that a browser that has lost its key can still sign out.
@post("/sign-out", needs="any", csrf=False, status_code=200)
async def sign_out(
    request: AnyRequest, authenticator: NamedDependency[Authenticator]
) -> Response[dict[str, str]]:
    await authenticator.end_session(caller.get())
    return Response({}, cookies=[_build_cookie(request, "", 0)])


def _build_cookie(request: AnyRequest, value: str, seconds: int) -> Cookie:
    # Behind a proxy the api sees plain HTTP, so Origin says whether the browser uses HTTPS.
    secure = request.headers.get("Origin", f"{request.scope['scheme']}:").startswith("https:")
    return Cookie(
        key=cookie_name(request),
        value=value,
        max_age=seconds,
        httponly=True,
        samesite="strict",
        secure=secure,
    )
