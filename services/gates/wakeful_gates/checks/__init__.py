"""The checks that a commit must pass: QA, SecOps and the reviewer. They touch no database."""

from wakeful_gates.checks.base import BaseReport, check_base
from wakeful_gates.checks.bench import Baselines, Bench, GateFault, ReviewBudgetError
from wakeful_gates.checks.verdict import judge, keeps_gains, retest, retest_together

__all__ = [
    "BaseReport",
    "Baselines",
    "Bench",
    "GateFault",
    "ReviewBudgetError",
    "check_base",
    "judge",
    "keeps_gains",
    "retest",
    "retest_together",
]
