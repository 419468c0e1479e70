"""Holds the caller of the current request. `AuthMiddleware` sets it."""

from contextvars import ContextVar

from wakeful.schemas.tokens import Caller

caller: ContextVar[Caller] = ContextVar("caller")
