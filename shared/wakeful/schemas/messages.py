"""The body of every message on the bus."""

from typing import Literal

from msgspec import Struct


class Message(Struct, frozen=True, kw_only=True, omit_defaults=True):
    v: Literal[1]
    kind: str
    project: str
    agent: str | None = None
    task: str | None = None
    event: int | None = None
    module: str | None = None
    """Set if the wake went to only some of this module's agents. The engine then passes it on."""
