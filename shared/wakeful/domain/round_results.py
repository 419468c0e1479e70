"""The ways in which a round can end.

A result is stored under its tag. Results that differ only for the state machine share one.
"""

from typing import Literal

from msgspec import Struct

from wakeful.domain.model import Origin

EndingName = Literal[
    "finished", "gave_up", "asked", "outage", "unavailable", "crashed", "stopped", "interrupted"
]
"""The names under which results are stored with a round and shown in the api."""


class Finished(Struct, frozen=True, tag="finished"):
    """The coder says that it is done. The gates decide whether it is."""


class GaveUp(Struct, frozen=True, tag="gave_up"):
    """The round failed, and the task is to be blocked."""

    origin: Origin
    reason: str
    counts: bool = True
    """Whether it counts toward the breaker."""


class Asked(Struct, frozen=True, tag="asked"):
    """The coder needs an answer from the user."""

    question: str


class OutOfBudget(Struct, frozen=True):
    """The coder stopped, or was never started, because the round's money is used up."""


class Outage(Struct, frozen=True, tag="outage"):
    """The provider is out of quota or down."""

    reason: str
    retry_after_seconds: float | None = None


class Unavailable(Struct, frozen=True, tag="unavailable"):
    """The coder is missing or not logged in. Waiting will not help."""

    reason: str


CoderResult = Finished | GaveUp | Asked | OutOfBudget | Outage | Unavailable


class SentBack(Struct, frozen=True, tag="finished"):
    """The coder ended normally, but its work must not go to the gates. This uses a correction."""

    reason: str
    """What is wrong and what to do, for the coder and the user."""


class ForgeDown(Struct, frozen=True, tag="outage"):
    """The round could not begin, because the forge cannot be reached. No other coder would help."""

    reason: str


class Crashed(Struct, frozen=True, tag="crashed"):
    """An unexpected error in Wakeful itself."""

    error: str


class Stopped(Struct, frozen=True, tag="stopped"):
    """The round was asked to stop. Its task returns to `todo` with its saved work."""

    reason: str


class Interrupted(Struct, frozen=True, tag="interrupted"):
    """The round's lease ran out, because its engine died or lost its connection."""

    where_work_is: str
    retry: bool


class SmokeTested(Struct, frozen=True):
    """The noop coder's round is over, and has left its task as it was."""

    problem: str | None = None


RoundResult = (
    Finished
    | SentBack
    | GaveUp
    | Asked
    | Outage
    | Unavailable
    | ForgeDown
    | Crashed
    | Stopped
    | Interrupted
    | SmokeTested
)
"""What the state machine accepts. The engine turns `OutOfBudget` into one of these."""
