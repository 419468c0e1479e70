"""Compares a commit's per-test results with the target's."""

from collections import defaultdict
from collections.abc import Iterable

from wakeful.domain.gate_results import Finding
from wakeful_gates.checks.qa.edited_tests import MAY_REMOVE, Edits, Loss
from wakeful_gates.checks.qa.test_parsers import ParsedTest
from wakeful_gates.checks.report_parsers import CaseResult, Tests, having

Pair = tuple[list[CaseResult], list[CaseResult]]
"""The cases of one of the target's tests, and those in their place."""


class Comparison:
    def __init__(self, before: Tests, after: Tests, edits: Edits, *, suite_edited: bool) -> None:
        self.before, self._after, self._edits = before, after, edits
        self._suite_edited = suite_edited
        self._now = _functions(after.values())
        self._moved = self._moves()
        earlier = before | {new.id: before[old] for old, new in self._moved.items()}
        self.new = [case for case in after.values() if case.id not in earlier]
        self._unclaimed = _functions(c for c in self.new if c.name and c.outcome == "passed")
        self._running = defaultdict(list)
        for case in having("passed", after):
            self._running[edits.new_source(case)].append(case)

        failed = having("failed", after)
        was_failing = {key for key, case in earlier.items() if case.outcome == "failed"}
        self.old_failures = [case for case in failed if case.id in was_failing]
        self.failing = [case for case in failed if case.id not in was_failing]
        self.lost: list[Loss] = []
        self.renamed = [f"{old} → {new.id}" for old, new in self._moved.items()]
        self.followed: list[Pair] = []
        for cases in _functions(c for c in before.values() if c.outcome != "skipped").values():
            self._follow(cases)

    def failures(self) -> list[Finding]:
        new = {case.id for case in self.new}
        findings = []
        for case in self.failing:
            how = "is new and fails" if case.id in new else "fails, and did not on the target"
            if not case.name:
                how = "fails as a whole"
            findings.append(self._finding(case, f"{case.id} {how}:\n{case.message}"))
        return findings

    def written(self) -> list[CaseResult]:
        """The cases that pass, of the tests that the change adds or edits."""
        new, written = {case.id for case in self.new}, set(self._edits.written)
        return [
            case
            for case in having("passed", self._after)
            if case.name and (case.id in new or self._edits.new_source(case) in written)
        ]

    def disabled(self) -> list[Finding]:
        """New tests that fail under xfail or never run. A skip on some systems only is honest."""
        return [
            self._finding(case, f"{case.id} is new, but skipped or marked xfail. It must pass.")
            for case, *others in _functions(self.new).values()
            if case.outcome == "skipped"
            and any(
                source.disabled or all(c.message.startswith("xfail") for c in (case, *others))
                for source in self._fresh_sources(case)
            )
        ]

    def _fresh_sources(self, case: CaseResult) -> list[ParsedTest]:
        edits = self._edits
        whole_file = [test for test in edits.new if not case.name and test.path == case.path]
        sources = [source] if (source := edits.new_source(case)) else whole_file
        return [test for test in sources if all(old.text != test.text for old in edits.old)]

    def _moves(self) -> dict[str, CaseResult]:
        arrived = defaultdict(list)
        for case in self._after.values():
            if case.id not in self.before and case.name:
                arrived[case.name, case.variant].append(case)
        return {
            case.id: arrived[case.name, case.variant].pop(0)
            for case in self.before.values()
            if case.id not in self._after and arrived[case.name, case.variant]
        }

    def _follow(self, cases: list[CaseResult]) -> None:
        first = cases[0]
        found = [self._after.get(case.id) or self._moved.get(case.id) for case in cases]
        if not first.name:
            if first.outcome == "failed" and not any(
                case.suite.startswith(first.suite) and case.outcome != "skipped"
                for case in self._after.values()
            ):
                self._lose(first, "could not be loaded on the target, and now is not run at all")
            return
        for case in found:
            if case and case.outcome == "skipped":
                reason = f" ({case.message})" if case.message else ""
                self._lose(case, f"ran on the target and is now skipped{reason}")
                return
        source = self._edits.old_source(first)
        homes = {first.function, *(case.function for case in found if case)}
        now = [c for home in homes for c in self._now.get(home, []) if c.outcome != "skipped"]
        if all(found) or len(now) >= len(cases):
            self.followed.append((cases, now))
        elif heirs := self._heirs(first, len(cases) - len(now)):
            self.renamed.append(f"{first.function} → {heirs[0].function}")
            self.followed.append((cases, [*now, *heirs]))
        elif not now:
            deleted = source and not self._edits.successors[source]
            how = "was deleted" if deleted else "no longer runs: it is deselected or not found"
            self._lose(first, f"ran on the target and {how}", first.function)
        elif self._suite_edited:
            # With the suite untouched, the cases come from the code's own data, and follow it.
            missing = cases[found.index(None)]
            self._lose(missing, "ran on the target, and this case was deleted or deselected")

    def _heirs(self, lost: CaseResult, count: int) -> list[CaseResult]:
        """The passing cases that stand in for a test that is gone, or has fewer cases."""
        if source := self._edits.old_source(lost):
            sources = dict.fromkeys([*self._edits.successors[source], *self._edits.heirs(source)])
            found = [case for heir in sources for case in self._running.get(heir, [])]
            heirs = [case for case in found if case.function != lost.function]
            return heirs if len(heirs) >= count else []
        # Without its source, a new test in the same place is all there is to go by.
        for function, cases in self._unclaimed.items():
            if cases[0].suite == lost.suite and not self._edits.new_source(cases[0]):
                return self._unclaimed.pop(function)
        return []

    def _lose(self, case: CaseResult, what: str, name: str | None = None) -> None:
        name = name or case.id
        self.lost.append(Loss(name, self._finding(case, f"{name} {what}. {MAY_REMOVE}")))

    def _finding(self, case: CaseResult, message: str) -> Finding:
        source = self._edits.new_source(case)
        return Finding(message, *((source.path, source.line) if source else (case.path, case.line)))


def _functions(cases: Iterable[CaseResult]) -> dict[str, list[CaseResult]]:
    grouped = defaultdict(list)
    for case in cases:
        grouped[case.function].append(case)
    return dict(grouped)
