"""Matches the cases of two test runs, although their ids may differ.

An id differs when its test was moved or renamed, and on every run if it contains the time, an
address or a random value.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable

from msgspec.structs import replace

from wakeful_gates.checks.qa.edited_tests import SuiteEdits
from wakeful_gates.checks.qa.test_parsers import ParsedTest
from wakeful_gates.checks.report_parsers import CaseResult, ResultsById
from wakeful_gates.checks.suite_runs import CommandRun

_Key = Callable[[CaseResult], Hashable | None]
_NUMBER = re.compile(r"[\da-fA-F]*\d[\da-fA-F]*")


def match_cases(
    before: ResultsById, after: ResultsById, edits: SuiteEdits | None = None
) -> dict[str, CaseResult]:
    """Return the case in `after` that each id in `before` has become, if there is one.

    Without `edits`, both runs are of the same tests.
    """
    matches = {key: after[key] for key in before if key in after}
    old = [case for key, case in before.items() if key not in after and case.name]
    new = {key: case for key, case in after.items() if key not in before and case.name}

    def pair(old_key: _Key, new_key: _Key | None = None, *, all_or_none: bool = False) -> None:
        """Match the cases that are left and have the same key, in the order in which they ran."""
        groups: dict[Hashable, tuple[list[CaseResult], ...]] = defaultdict(lambda: ([], []))
        for case in old:
            if case.id not in matches:
                groups[old_key(case)][0].append(case)
        for case in new.values():
            groups[(new_key or old_key)(case)][1].append(case)
        for key, (olds, news) in groups.items():
            if key is not None and (len(olds) == len(news) or not all_or_none):
                matches.update({a.id: new.pop(b.id) for a, b in zip(olds, news, strict=False)})

    def has_fixed_name(case: CaseResult) -> bool:
        return bool(edits and (edits.old_source(case) or edits.new_source(case)))

    def by_source(source: ParsedTest | None, case: CaseResult) -> Hashable | None:
        # The name is left out, so that tests with the same text are matched in order.
        return source and (source.path, source.owner, source.text, case.variant)

    def successor(case: CaseResult) -> Hashable | None:
        source = edits and edits.old_source(case)
        successors = edits.successors[source] if edits and source else []
        return by_source(next(iter(successors), None), case)

    if edits:
        pair(successor, lambda case: by_source(edits.new_source(case), case))
        pair(lambda case: (case.name, case.variant))
    pair(lambda case: (case.function, _NUMBER.sub("0", case.variant)), all_or_none=True)
    pair(lambda case: case.function, all_or_none=True)
    pair(lambda case: None if has_fixed_name(case) else _NUMBER.sub("0", case.id))
    pair(lambda case: None if has_fixed_name(case) else case.suite, all_or_none=True)
    return matches


def with_ids_of(reference: ResultsById | None, run: CommandRun) -> CommandRun:
    """Return a run in which each case has the id that it has in another run of the same tests."""
    if not reference or not run.tests:
        return run
    same = {new.id: reference[key] for key, new in match_cases(reference, run.tests).items()}
    cases = (
        replace(case, suite=other.suite, name=other.name, variant=other.variant)
        for case in run.tests.values()
        for other in [same.get(case.id, case)]
    )
    return replace(run, tests={case.id: case for case in cases})
