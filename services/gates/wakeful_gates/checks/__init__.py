"""The checks that a commit must pass before it lands: QA, SecOps and the reviewer.

Start reading at `pipeline.run_gates`, which runs the first two gates side by side:

1. QA (`qa/`) runs the tests and compares their results with the target's. `suite_runs` runs a
   command, `run_with_reports` gets per-test results out of it, and `baselines` caches them.
2. SecOps (`secops`) looks for the `secrets` and the insecure code (`scanners`) that a change adds.
3. The `reviewer`, if one is set, is a model or a coder that reads the task and the diff.

A gate that rejects a change returns a `GateResult` with findings for the coder. A gate that cannot
do its job raises `GateFault`. Nothing here uses the database: all that the checks need comes in a
`CheckContext`.
"""

from wakeful_gates.checks.context import (
    CheckContext,
    GateFault,
    ReviewBudgetError,
    ReviewerOutageError,
    ReviewerUnavailableError,
)
from wakeful_gates.checks.pipeline import new_passes_survive, retest, retest_together, run_gates
from wakeful_gates.checks.preflight import check_base

__all__ = [
    "CheckContext",
    "GateFault",
    "ReviewBudgetError",
    "ReviewerOutageError",
    "ReviewerUnavailableError",
    "check_base",
    "new_passes_survive",
    "retest",
    "retest_together",
    "run_gates",
]
