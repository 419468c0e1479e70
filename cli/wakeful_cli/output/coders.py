"""Describes what each coder did and cost."""

from collections.abc import Sequence

from wakeful.foundation.text import counted, dollars, one_line
from wakeful.schemas.response_bodies import CoderView, RoundView


def coder_lines(coders: Sequence[CoderView]) -> list[str]:
    """Return a line for each coder, or nothing if a single one did all the work."""
    return [_describe(coder) for coder in coders] if len(coders) > 1 else []


def coder_label(of: CoderView | RoundView) -> str:
    return one_line(":".join(filter(None, (of.coder, of.model))))


def _describe(coder: CoderView) -> str:
    facts = [
        f"{counted(coder.rounds, 'round')} on {counted(coder.tasks, 'task')}",
        f"{coder.passed:,} passed",
        coder.blocked and f"{coder.blocked:,} blocked",
        coder.outages and counted(coder.outages, "outage"),
        _cost(coder),
    ]
    return f"{coder_label(coder)}: {', '.join(fact for fact in facts if fact)}."


def _cost(coder: CoderView) -> str:
    if coder.cost_micros is None:
        return "cost unknown"
    cost = f"{'at least ' if coder.unreported_rounds else ''}{dollars(coder.cost_micros)}"
    if not coder.prepaid_micros:
        return cost
    if coder.prepaid_micros == coder.cost_micros:
        return f"{cost} prepaid"
    return f"{cost}, of which {dollars(coder.prepaid_micros)} prepaid"
