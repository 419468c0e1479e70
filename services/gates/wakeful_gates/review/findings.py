"""Puts what the checks found into the words of a verdict."""

from collections.abc import Sequence

from wakeful.domain.gate_results import GateResult
from wakeful.domain.transitions import verdicts
from wakeful.foundation.errors import WakefulError

_MAX_LENGTH = 20_000

Judgement = tuple[verdicts.Verdict, Sequence[GateResult]]
"""A verdict, and the results to store with it."""


def format_findings(results: Sequence[GateResult], lead: str = "") -> str:
    """Describe the results that failed, below an optional first line."""
    lines = [lead] if lead else []
    for result in results:
        if not result.passed:
            lines += [f"{result.gate}: {result.summary}", *(f"- {f}" for f in result.findings)]
    text = "\n".join(lines)
    return f"{text[:_MAX_LENGTH]}…" if len(text) > _MAX_LENGTH else text


def rejection(result: GateResult, lead: str) -> verdicts.Rejected:
    return verdicts.Rejected(format_findings([result], lead))


def gate_failure(error: Exception) -> verdicts.GateFailed:
    return verdicts.GateFailed(f"A gate itself failed, so the change was not judged. {error}")


def describe_error(error: Exception) -> str:
    """Return an error as a reason for the user. An unexpected one also shows its type."""
    is_plain = isinstance(error, WakefulError) or (isinstance(error, OSError) and error.errno)
    return str(error) if is_plain else repr(error)
