"""Runs the project's own linters and type checkers, and reports the errors that a change adds.

`verdict` decides what counts. `runs` runs a check, and `problems` reads and compares its output.
"""

from wakeful_gates.checks.lint.runs import try_on_base
from wakeful_gates.checks.lint.verdict import has_checks_for, run_lint

__all__ = ["has_checks_for", "run_lint", "try_on_base"]
