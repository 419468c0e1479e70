"""What the gates found, as it is stored with a commit and shown to coders and people."""

from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import Struct

from wakeful.foundation.text import storable


class Finding(Struct, frozen=True):
    """One thing for the coder to fix."""

    message: str
    path: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.path, self.line) if part)
        return f"{place}: {self.message}" if place else self.message


class GateResult(Struct, frozen=True, kw_only=True):
    gate: str
    passed: bool
    summary: str
    """One line that says what ran, and with what result."""
    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
    """What the user should know, although it rejects nothing."""
    figures: dict[str, int | bool | None] = {}


def storable_results(results: Sequence[GateResult]) -> list[GateResult]:
    """Return the results with every character that Postgres refuses replaced."""
    return msgspec.convert(_storable(msgspec.to_builtins(results)), list[GateResult])


def _storable(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _storable(part) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return [_storable(part) for part in value]
    return storable(value) if isinstance(value, str) else value
