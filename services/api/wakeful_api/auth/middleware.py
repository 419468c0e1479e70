"""Authenticates every request, and adds security headers to every response.

A route needs a token unless its options say otherwise. `public` routes need none, and `page` routes
are for browsers. A read-only token may use only GET, HEAD and OPTIONS, but a route can override
that with `needs="any"` or `needs="full"`. With `csrf=False`, a browser needs no CSRF key.
"""

import hmac
import ipaddress
import re
from collections.abc import Collection
from typing import Any

from litestar import Request
from litestar.datastructures import MutableScopeHeaders
from litestar.exceptions import HTTPException, NotAuthorizedException, PermissionDeniedException
from litestar.middleware import ASGIMiddleware
from litestar.types import ASGIApp, Message, Receive, Scope, Send

from wakeful.schemas.tokens import Caller
from wakeful_api.auth.authenticator import Authenticator
from wakeful_api.auth.caller import caller

AnyRequest = Request[Any, Any, Any]

CSRF_HEADER = "X-CSRF-Key"
_SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
_SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class AuthMiddleware(ASGIMiddleware):
    """Identifies the caller, checks their rights, and sets `caller` for the route's handler."""

    def __init__(self, authenticator: Authenticator, public_hosts: Collection[str]) -> None:
        self._authenticator = authenticator
        self._hosts = {
            "localhost",
            *(_split_host(host)[0] for host in public_hosts if host.strip()),
        }

    async def handle(self, scope: Scope, receive: Receive, send: Send, next_app: ASGIApp) -> None:
        request: AnyRequest = Request(scope)
        options = scope["route_handler"].opt
        if options.get("page"):
            self._check_browser(request)
        if options.get("public"):
            return await next_app(scope, receive, send)
        identity = await self._identify(request)
        needs = options.get("needs", "any" if request.method in _SAFE_METHODS else "full")
        if identity.read_only and needs == "full":
            raise PermissionDeniedException(f'The token "{identity.name}" is read-only.')
        previous = caller.set(identity)
        try:
            return await next_app(scope, receive, send)
        finally:
            caller.reset(previous)

    async def _identify(self, request: AnyRequest) -> Caller:
        """Return the caller behind the bearer token or the session cookie, or raise a 401."""
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        identity = None
        if scheme.lower() == "bearer":
            identity = await self._authenticator.identify_token(token)
        elif session := request.cookies.get(cookie_name(request)):
            self._check_browser(request)
            identity = await self._authenticator.identify_session(session)
            needs_key = request.scope["route_handler"].opt.get("csrf", True)
            if identity and needs_key and request.method not in _SAFE_METHODS:
                self._check_csrf_key(request, session)
        if identity is None:
            raise unauthorized("Send a token of this api: Authorization: Bearer TOKEN")
        return identity

    def _check_browser(self, request: AnyRequest) -> None:
        """Refuse a request for an unknown host name, or from another origin.

        The first check stops DNS rebinding: a site that points its own name at this address still
        has to send that name as Host.
        """
        host = request.headers.get("Host", "")
        name = _split_host(host)[0]
        if not (self._hosts & {name, "*"} or _is_ip_address(name)):
            raise HTTPException(
                f'The dashboard is not served as "{name}". WAKEFUL_PUBLIC_HOSTS lists its names.',
                status_code=421,
            )
        origin = request.headers.get("Origin")
        if origin and _split_host(origin.partition("://")[2]) != _split_host(host):
            raise PermissionDeniedException(
                f"The request comes from {origin}, and this api is {host}. "
                "A proxy must pass the Host header on unchanged."
            )

    def _check_csrf_key(self, request: AnyRequest, session: str) -> None:
        # A browser sends a host's cookies to all of its ports, and a coder's own server may listen
        # on one. The key is sent only at sign-in, and the browser stores it for this port alone, so
        # a leaked cookie is not enough to change anything.
        given = request.headers.get(CSRF_HEADER, "")
        if not hmac.compare_digest(given.encode(), self._authenticator.csrf_key(session).encode()):
            raise PermissionDeniedException(
                "This browser must sign in again before it can make changes. Run: wakeful open"
            )


def unauthorized(detail: str) -> NotAuthorizedException:
    return NotAuthorizedException(detail, headers={"WWW-Authenticate": "Bearer"})


def cookie_name(request: AnyRequest) -> str:
    """Return the name of the session cookie.

    It includes the port, because two Wakeful homes on one machine share the browser's cookies.
    """
    return f"wakeful{_split_host(request.headers.get('Host', ''))[1].replace(':', '-')}"


async def add_security_headers(message: Message, _: Scope) -> None:
    if message["type"] == "http.response.start":
        headers = MutableScopeHeaders.from_message(message)
        for name, value in _SECURITY_HEADERS.items():
            headers.setdefault(name, value)


def _split_host(host: str) -> tuple[str, str]:
    """Split a host into its name and its port. The port keeps its colon, or is empty."""
    parts = re.fullmatch(r"(.*?)(:[0-9]+)?", host.strip().lower(), re.DOTALL)
    assert parts
    return parts[1], parts[2] or ""


def _is_ip_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name.strip("[]"))
    except ValueError:
        return False
    return True
