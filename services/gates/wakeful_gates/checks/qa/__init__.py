"""The QA gate: the rules, setup, the tests against the target's, and the task's check."""

from wakeful_gates.checks.qa.gate import qa

__all__ = ["qa"]
