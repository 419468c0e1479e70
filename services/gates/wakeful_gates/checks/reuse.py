"""Remembers for an hour that something passed, so that the same work is not done again.

A result also depends on what Wakeful cannot see, such as a server, a mounted folder or the date.
That is why it is kept only briefly, and why a failure is never reused.
"""

import hashlib
import os
import socket
import time
from typing import Generic, TypeVar

import msgspec
from msgspec import Struct

from wakeful.sandbox.variables import variables_that_matter
from wakeful_gates.checks.context import CheckContext

T = TypeVar("T")

REUSE_SECONDS = 3600


class Stamp(Struct, frozen=True):
    """When and where a result was obtained."""

    at: float
    surroundings: str

    @classmethod
    def now(cls, context: CheckContext) -> "Stamp":
        settings = context.settings
        variables = variables_that_matter(settings.env, confined=settings.sandbox == "required")
        machine = (socket.gethostname(), os.environ.get("PATH"), variables)
        limits = (settings.sandbox, settings.test_timeout, settings.test_network, settings.mount)
        return cls(time.time(), _digest(machine, limits, context.copied.digest))

    def is_current(self, context: CheckContext) -> bool:
        now = Stamp.now(context)
        return self.surroundings == now.surroundings and 0 <= now.at - self.at < REUSE_SECONDS


class _Stamped(Struct, Generic[T]):
    stamp: Stamp
    value: T


def make_key(kind: str, *inputs: object) -> str:
    return f"{kind}-{_digest(*inputs)}"


async def remember(context: CheckContext, key: str, value: object) -> None:
    await context.baselines.put(key, msgspec.json.encode(_Stamped(Stamp.now(context), value)))


async def recall(context: CheckContext, key: str, kind: type[T]) -> T | None:
    """Return what was remembered under the key, unless it is old or comes from elsewhere."""
    if not (encoded := await context.baselines.get(key)):
        return None
    stored = msgspec.json.decode(encoded, type=_Stamped[object])
    is_usable = stored.value is not None and stored.stamp.is_current(context)
    return msgspec.convert(stored.value, kind) if is_usable else None


def _digest(*inputs: object) -> str:
    return hashlib.sha256(msgspec.json.encode(inputs, order="deterministic")).hexdigest()[:32]
