"""The QA gate: the rules, setup, the tests against the target's, and the task's check."""

from wakeful_gates.checks.qa.gate import run_qa

__all__ = ["run_qa"]
