"""Finds the changed Python conditions that no test made false."""

import re
from collections.abc import Iterator, Sequence, Set

from wakeful_gates.checks.diff import split_lines
from wakeful_gates.checks.line_coverage.exclusions import Exclusions
from wakeful_gates.checks.statements import CodeChange, CodeStatement


def find_always_true(
    change: CodeChange,
    statements: Sequence[CodeStatement],
    jumps: Set[tuple[int, int]],
    exclusions: Exclusions,
) -> Iterator[int]:
    """Yield the line of each `if` that only ever led into its body, unless the project allows that.

    As in coverage.py, it does so by marking the `if`, or by excluding what would run instead.
    """
    lines = split_lines(change.file.new or "")
    excluded, partial = exclusions.excluded_statements(change), exclusions.partial_lines(change)
    for statement in statements:
        if statement.kind != "condition" or not statement.children:
            continue
        start, end = statement.children[0].line, statement.last_line + 1
        alternative = re.compile(rf"\s{{{statement.column}}}(else|elif)\b")
        end = next((n for n in range(start, end) if alternative.match(lines[n - 1])), end)
        header, body = range(statement.line, start), range(start, end)
        reached = [to for line, to in jumps if line in header and to not in header]
        if reached and all(line in body for line in reached) and partial.isdisjoint(header):
            instead = next((later for later in change.new.statements if later.line >= end), None)
            if not (instead and instead in excluded and instead.function is statement.function):
                yield statement.line
