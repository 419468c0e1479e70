"""Named points at which a crash test kills a service: WAKEFUL_CRASH_AT=claim.after."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

Step = Literal[
    "import",
    "publish",
    "drain",
    "acknowledge",
    "claim",
    "end_round",
    "next_round",
    "finish_task",
    "rescue",
    "salvage",
    "take_lease",
    "verdict",
    "store_landing",
    "push",
    "settle_landing",
    "answer",
]
"""A commit, a publish, an acknowledgement or a push. Each has a point `before` and `after` it."""
ForgeStep = Literal["push_branch", "open_pull", "comment"]

_CRASH_AT = os.environ.get("WAKEFUL_CRASH_AT")


@contextmanager
def around(step: Step | ForgeStep | None) -> Iterator[None]:
    _crash_if_chosen(f"{step}.before")
    yield
    _crash_if_chosen(f"{step}.after")


def _crash_if_chosen(point: str) -> None:
    if point == _CRASH_AT:
        os.kill(os.getpid(), signal.SIGKILL)
