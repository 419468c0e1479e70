"""The state that QA's steps share, and the error with which a step rejects a change."""

from collections.abc import Collection, Iterable

from msgspec import Struct

from wakeful.domain.gate_results import Finding, Flag
from wakeful.domain.model import TaskSpec
from wakeful.foundation.text import listed
from wakeful_gates.checks.context import CheckContext
from wakeful_gates.checks.diff import Diff


class QaRejectedError(Exception):
    """Ends QA with a one-line summary and the findings for the coder."""

    def __init__(self, summary: str, *findings: Finding) -> None:
        self.summary, self.findings = summary, findings


def reject_if_any(summary: str, findings: Iterable[Finding]) -> None:
    """Raise QaRejectedError if there is at least one finding."""
    if found := tuple(findings):
        raise QaRejectedError(summary, *found)


class QaContext(Struct, frozen=True):
    """One run of QA: the change, and what is gathered for its result."""

    context: CheckContext
    diff: Diff
    check_integrity: bool
    """True for a coder's own commit. A merge of commits that have passed is only tested."""
    spec: TaskSpec | None
    warnings: list[Flag] = []
    holds: list[Finding] = []
    lint_errors: list[Finding] = []
    """These reject the change too, but only after the tests have run."""
    notes: list[str] = []
    figures: dict[str, int | bool | None] = {}
    uncovered: dict[str, tuple[int, ...]] = {}

    @property
    def may_remove_tests(self) -> bool:
        return self.spec is not None and "test-removal" in self.spec.allow

    def note_flaky(self, names: Collection[str]) -> None:
        """Record the tests or commands that passed only when they were repeated."""
        self.note("Flaky tests, which failed and then passed", names)
        self.figures["flaky"] = (self.figures.get("flaky") or 0) + len(names)

    def note(self, title: str, names: Collection[str]) -> None:
        """Add a note that lists the names under a title, unless there are none."""
        if names:
            self.notes.append(f"{title}: {listed(names)}")
