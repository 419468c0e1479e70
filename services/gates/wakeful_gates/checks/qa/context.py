"""What the steps of QA share: the change, the evidence so far, and how a step rejects it."""

from collections.abc import Collection, Iterable

from msgspec import Struct

from wakeful.domain.gate_results import Finding
from wakeful.foundation.text import listed
from wakeful_gates.checks.context import CheckContext
from wakeful_gates.checks.diff import Diff


class QaRejectedError(Exception):
    def __init__(self, summary: str, *findings: Finding) -> None:
        self.summary, self.findings = summary, findings


def reject_if_any(summary: str, findings: Iterable[Finding]) -> None:
    if found := tuple(findings):
        raise QaRejectedError(summary, *found)


class QaContext(Struct, frozen=True, kw_only=True):
    context: CheckContext
    diff: Diff
    check_integrity: bool
    """True for a coder's own commit. A merge of judged commits is only tested."""
    may_remove_tests: bool
    """The task has `allow: test-removal`."""
    notes: list[str] = []
    figures: dict[str, int | bool | None] = {}

    def note(self, title: str, names: Collection[str]) -> None:
        if names:
            self.notes.append(f"{title}: {listed(names)}")
