"""Whoever made the request in hand."""

from contextvars import ContextVar

from wakeful.schemas.tokens import Caller

caller: ContextVar[Caller] = ContextVar("caller")
