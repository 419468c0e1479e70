"""The checks that a commit must pass: QA, SecOps and the reviewer. They touch no database."""

from wakeful_gates.checks.context import Baselines, CheckContext, GateFault, ReviewBudgetError
from wakeful_gates.checks.pipeline import judge, keeps_gains, retest, retest_together
from wakeful_gates.checks.preflight import BaseReport, check_base

__all__ = [
    "BaseReport",
    "Baselines",
    "CheckContext",
    "GateFault",
    "ReviewBudgetError",
    "check_base",
    "judge",
    "keeps_gains",
    "retest",
    "retest_together",
]
