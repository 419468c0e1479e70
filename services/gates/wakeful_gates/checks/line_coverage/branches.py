"""Finds the changed Python conditions that no test made false."""

import ast
import warnings
from collections.abc import Iterator, Sequence, Set
from itertools import zip_longest

from wakeful_gates.checks.line_coverage.exclusions import Exclusions
from wakeful_gates.checks.statements import CodeChange, CodeStatement

_DO_NOT_FALL_THROUGH = (ast.For, ast.AsyncFor, ast.While, ast.FunctionDef, ast.AsyncFunctionDef)
"""The end of such a statement's body does not lead to the statement after it."""


def find_always_true(
    change: CodeChange,
    statements: Sequence[CodeStatement],
    jumps: Set[tuple[int, int]],
    exclusions: Exclusions,
) -> Iterator[int]:
    """Yield the line of each `if` that only ever led into its body, unless the project allows that.

    As in coverage.py, it does so by marking the `if`, or by excluding what would run instead.
    """
    changed = {statement.line for statement in statements if statement.kind == "condition"}
    excluded = {statement.line for statement in exclusions.excluded_statements(change)}
    partial = exclusions.partial_lines(change)
    with warnings.catch_warnings(action="ignore"):
        module = ast.parse(change.file.new or "")
    for condition, instead in _find_conditions(module, None):
        if condition.lineno not in changed or instead in excluded:
            continue
        header = range(condition.lineno, condition.body[0].lineno)
        body = range(header.stop, (condition.body[-1].end_lineno or 0) + 1)
        reached = [to for line, to in jumps if line in header and to not in header]
        if reached and all(line in body for line in reached) and partial.isdisjoint(header):
            yield condition.lineno


def _find_conditions(node: ast.AST, after: int | None) -> Iterator[tuple[ast.If, int | None]]:
    """Yield each `if` in a node, with the line that runs if it is false. `after` follows `node`."""
    if isinstance(node, ast.If):
        yield node, _first_line(node.orelse, after)
    for name in ("body", "handlers", "orelse", "finalbody", "cases"):
        children = getattr(node, name, [])
        last = _line_after_block(node, name, after)
        for child, sibling in zip_longest(children, children[1:]):
            following = _first_line([sibling], last) if isinstance(sibling, ast.stmt) else last
            yield from _find_conditions(child, following)


def _line_after_block(node: ast.AST, block: str, after: int | None) -> int | None:
    """Return the line that runs when this block of a node has run to its end."""
    if isinstance(node, ast.Try | ast.TryStar) and block != "finalbody":
        return _first_line([*(node.orelse if block == "body" else ()), *node.finalbody], after)
    return None if block == "body" and isinstance(node, _DO_NOT_FALL_THROUGH) else after


def _first_line(statements: Sequence[ast.stmt], default: int | None) -> int | None:
    """Return the line on which the statements begin, which may be a decorator's."""
    if not statements:
        return default
    return min(
        node.lineno for node in (statements[0], *getattr(statements[0], "decorator_list", ()))
    )
