"""Which runs of a project's tests may overlap.

Two runs clash if both need one port or one database. So each run holds a lock, in a mode that says
what it can be run beside. A coder may run the tests at any moment, and holds it for a whole round.
"""

from typing import Literal

LockMode = Literal["coder", "shared", "alone", "exclusive"]

CONFLICTS: dict[LockMode, tuple[LockMode, ...]] = {
    "coder": ("exclusive",),
    "shared": ("alone", "exclusive"),
    "alone": ("shared", "alone", "exclusive"),
    "exclusive": ("coder", "shared", "alone", "exclusive"),
}
"""The modes for which each mode waits. Once runs have clashed, "shared" is taken as "alone"."""

CLASH_DAYS = 30
"""How long a clash is remembered. The tests may be fixed by then, or one was merely flaky."""

CLASH_WARNING = (
    "This project's tests run one at a time, because a run failed beside another and then passed "
    "alone. They may share a port or a database. With one for each run, checks would be faster."
)
