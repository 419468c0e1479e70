"""What the gates found, as it is stored with a commit and shown to coders and people."""

from datetime import datetime
from typing import TypeVar

import msgspec
from msgspec import Struct

from wakeful.foundation.secrets import redacted_json

S = TypeVar("S", bound=Struct)

CHANGED_EXPECTATION = "Changed expectation"
"""How a note begins that shows a test's old and new assertions."""


class Finding(Struct, frozen=True):
    """One thing for the coder to fix."""

    message: str
    path: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.path, self.line) if part)
        return f"{place}: {self.message}" if place else self.message


class Flag(Struct, frozen=True):
    """A warning: something that is often wrong, but not certainly.

    It sends the work back once. If it remains, the task lands with it as a flag.
    """

    kind: str
    detail: str

    def __str__(self) -> str:
        return f"{self.kind}: {self.detail}"


class GateStep(Struct):
    """One thing that a gate does, such as running the tests. Steps can overlap."""

    name: str
    started_at: datetime
    seconds: float | None = None
    """How long it took, or null while it is under way."""


class GateActivity(Struct, frozen=True):
    """A check that is under way, with its steps so far."""

    task: str | None
    """The task under review, or null for a check of the target: before a run, or to land work."""
    steps: list[GateStep]


class GateResult(Struct, frozen=True, kw_only=True):
    gate: str
    passed: bool
    """False if the gate rejects the change. One that passes can still have warnings or holds."""
    summary: str
    """One line that says what ran, and with what result."""
    findings: tuple[Finding, ...] = ()
    warnings: tuple[Flag, ...] = ()
    holds: tuple[Finding, ...] = ()
    """The tests that the change loses, skips or weakens, which only a person can accept."""
    notes: tuple[str, ...] = ()
    """What the user should know, although it rejects nothing."""
    figures: dict[str, int | bool | None] = {}
    commit_message: str | None = None
    """In QA's result, the message that the task's commit will have."""
    uncovered: dict[str, tuple[int, ...]] = {}
    """For each file, the first line of each changed statement that was measured and did not run."""
    steps: tuple[GateStep, ...] = ()


def storable_copy(value: S) -> S:
    """Return a copy of a struct, without secrets or characters that Postgres refuses."""
    return msgspec.convert(redacted_json(value), type(value))
