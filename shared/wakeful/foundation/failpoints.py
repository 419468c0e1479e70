"""Named points at which a crash test can kill a service, as in WAKEFUL_CRASH_AT=claim.after."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

Failpoint = Literal[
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
    "planning_cost",
    "save_plan",
]
"""A commit, publish, acknowledgement or push. Each has the points STEP.before and STEP.after."""
ForgeFailpoint = Literal["push_branch", "open_pull", "comment"]

_CRASH_AT = os.environ.get("WAKEFUL_CRASH_AT")


@contextmanager
def around(failpoint: Failpoint | ForgeFailpoint | None) -> Iterator[None]:
    """Kill this process before or after the block, if WAKEFUL_CRASH_AT names that point."""
    _crash_if_chosen(f"{failpoint}.before")
    yield
    _crash_if_chosen(f"{failpoint}.after")


def _crash_if_chosen(point: str) -> None:
    if point == _CRASH_AT:
        os.kill(os.getpid(), signal.SIGKILL)
