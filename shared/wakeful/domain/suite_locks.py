"""Which runs of a project's tests may overlap.

Two runs clash if both need one port or one database. So each run holds a lock, in a mode that says
what it can be run beside. A coder may run the tests at any moment, and holds it for a whole round.
"""

from datetime import timedelta
from typing import Literal

LockMode = Literal["coder", "shared", "alone", "exclusive"]

CONFLICTS: dict[LockMode, tuple[LockMode, ...]] = {
    "coder": ("exclusive",),
    "shared": ("alone", "exclusive"),
    "alone": ("shared", "alone", "exclusive"),
    "exclusive": ("coder", "shared", "alone", "exclusive"),
}
"""The modes for which each mode waits. Once runs have clashed, "shared" waits as "alone" does."""

CERTAIN_CLASH_LASTS = timedelta(days=30)
DOUBTFUL_CLASH_LASTS = timedelta(days=1)
"""How long a clash is remembered if a flaky test could explain it. A new run forgets any clash."""

CLASH_WARNING = (
    "A test run failed beside another and then passed alone, so the tests were switched to run one "
    "at a time. They may share a port or a database, or one is flaky. The next `wakeful run` tries "
    "them side by side again."
)
