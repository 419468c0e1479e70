"""What the gates found, as it is stored with a commit and shown to coders and people."""

from msgspec import Struct


class Finding(Struct, frozen=True):
    """One thing for the coder to put right."""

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
    """One line: what ran, and with what result."""
    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
    """What a person should know, though it rejects nothing."""
    figures: dict[str, int | bool | None] = {}
