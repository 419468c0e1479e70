"""Chooses the changed statements that a test should execute, and weighs those that none did."""

import re
from collections.abc import Mapping

from wakeful_gates.checks.line_coverage.exclusions import Exclusions
from wakeful_gates.checks.statements import CodeChange, CodeStatement

_DEPENDS_ON_PLATFORM = re.compile(
    r"\b(sys\.(platform|version_info|implementation)|os\.(name|platform)|platform\.\w+\("
    r"|process\.(platform|versions?|arch)|runtime\.GO\w+|TYPE_CHECKING|__name__==|require\.main"
    r"|typeof (window|document|navigator|self|define|Deno|Bun)|ImportError|ModuleNotFoundError"
    r"|_?(IS_)?(WIN(DOWS|32)?|CYGWIN|MAC(OS)?|PYPY|PY\d\w*)|(?i:is_?(win(dows)?|mac(os)?|pypy)))"
    r"(?![A-Za-z_])"
)
_HAS_FAILED = re.compile(r"if\(err(or)?\)")
_PASSES_ERROR_ON = re.compile(r"(raise|throw|panic)\b|return\b.*([eE]rr(or[sf]?)?\b|\bErr)")
_TOLERATED_SHARE = 0.25
_TOLERATED_STATEMENTS = 5


def select_statements(change: CodeChange, exclusions: Exclusions) -> list[CodeStatement]:
    """Return the changed statements that do something, on any platform, and are not excluded."""
    if exclusions.excludes_file(change.path):
        return []
    excluded = exclusions.excluded_statements(change)
    return [
        statement
        for statement in change.changed
        if statement.kind in ("action", "condition") and statement not in excluded
        if not any(map(_is_platform_branch, statement.ancestors()))
    ]


def _is_platform_branch(statement: CodeStatement) -> bool:
    is_branch = statement.kind in ("condition", "handler")
    return is_branch and bool(_DEPENDS_ON_PLATFORM.search(statement.text))


def deserves_warning(
    results: Mapping[CodeStatement, bool], changes: list[CodeChange], is_refactor: bool = False
) -> bool:
    """Return whether the statements that did not run matter, given whether each changed one ran.

    Passing on an error does not matter. Nor do a few added statements beside others that ran.
    A refactor need not test old code that it only rewrites.
    """
    missed = [s for s, ran in results.items() if not ran and not _only_passes_error_on(s)]
    if is_refactor:
        missed = [s for s in missed if not any(s in change.rewritten for change in changes)]
    if len(missed) > min(_TOLERATED_SHARE * len(results), _TOLERATED_STATEMENTS):
        return True
    entered = {statement.function for statement, ran in results.items() if ran}
    replacing = {statement for change in changes for statement in change.replacing}
    return any(s in replacing or s.function not in entered for s in missed)


def _only_passes_error_on(statement: CodeStatement) -> bool:
    """Return whether a statement is in a handler that ends by raising or returning an error."""
    block = statement.parent
    if not block or not (block.kind == "handler" or _HAS_FAILED.fullmatch(block.text)):
        return False
    return bool(_PASSES_ERROR_ON.match(block.children[-1].text))
