"""Answers the requests that a shutdown cuts short."""

import asyncio

import msgspec
from litestar.types import ASGIApp, Message, Receive, Scope, Send

from wakeful.schemas.response_bodies import Problem

_STOPPING = Problem(
    title="Service Unavailable",
    status=503,
    detail="The api stopped before it could finish this request. Try again.",
)
_HEADERS = [(b"content-type", b"application/problem+json")]


class ShutdownMiddleware:
    """Answers 503 to a request that is cancelled. Uvicorn would send 500, which nobody retries."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        has_begun = False

        async def send_and_note(message: Message) -> None:
            nonlocal has_begun
            has_begun = True
            await send(message)

        try:
            await self._app(scope, receive, send_and_note)
        except asyncio.CancelledError:
            if has_begun or "method" not in scope:
                raise
            body = msgspec.json.encode(_STOPPING)
            await send({"type": "http.response.start", "status": 503, "headers": _HEADERS})
            await send({"type": "http.response.body", "body": body, "more_body": False})
