"""The one kind of body that messages on the bus carry."""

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
    """Set if the module has more agents than were sent this wake, for the engine to pass it on."""
