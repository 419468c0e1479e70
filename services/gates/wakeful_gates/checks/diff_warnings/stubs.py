"""Finds new code that only stands in for an implementation."""

import re
from collections.abc import Iterator

from wakeful_gates.checks.statements import CodeChange, CodeStatement

_ADMISSION = re.compile(
    r"\b(TODO|FIXME|XXX)\b\W*($|(\w+\W+){0,2}(implement|finish|fill in|complete|write|the rest))"
    r"|\b(not implemented yet|not yet implemented|to be implemented|implement (me|this|later))"
    r"|\b(implementation|logic|code) (goes|would go) here"
    r"|\bin a (real|full|complete) implementation"
    r"|\b(placeholder|stub|dummy|fake) (implementation|for now)|^\W*(stub|placeholder)\W*$"
    r"|\bhard-?coded? for now",
    re.I,
)
_REFUSAL = re.compile(
    r"raise NotImplemented|(todo|unimplemented)!|(raise|throw|panic|return)\b.*"
    r"""["'`].*(?i:not (yet )?implemented|unimplemented|\btodo\b)"""
)
_AWAITS_VERSION = re.compile(r"\b(when|once|after)\b.*\b(dropp?|releas|upgrad)", re.I)
_COMMON_WORDS = {"this", "that", "with", "when", "from", "should", "have", "also", "remove"}
_NOTHING = re.compile(r"pass|\.\.\.|return ?(None|null|undefined|nil)?")
_ABSTRACT_CLASS = re.compile(r"\b(ABC|ABCMeta|Protocol|abstract|trait)\b|class \w*(Base|Abstract)")


def find_stubs(change: CodeChange, task: str) -> Iterator[str]:
    """Yield the place of each new comment or body that admits to being unfinished."""
    old_comments = {text for _, text in change.old.comments}
    lines = {
        line
        for line, text in change.new.comments
        if text not in old_comments and (_ADMISSION.search(text) or _postpones(text, task))
        if not any(_ADMISSION.search(old) and old[:40] == text[:40] for old in old_comments)
    }
    changed = set(change.changed)
    for statement in change.new.statements:
        if statement.kind == "function":
            is_touched = not changed.isdisjoint([statement, *statement.children])
            if is_touched and _is_stub(statement, change, task):
                lines.add(statement.line)
        elif statement in changed and refuses(statement) and _ADMISSION.search(statement.text):
            lines.add(statement.line)
    return (f"{change.path}:{line}" for line in sorted(lines))


def refuses(statement: CodeStatement) -> bool:
    """Return whether a statement only reports that something is not implemented."""
    return bool(_REFUSAL.match(statement.text))


def does_nothing(statement: CodeStatement) -> bool:
    return bool(_NOTHING.fullmatch(statement.text))


def _postpones(comment: str, task: str) -> bool:
    """Return whether a comment is a TODO that has at least two longer words of the task's."""
    if not (todo := re.search(r"\b(?:TODO|FIXME)\b(.*)", comment)):
        return False
    if _AWAITS_VERSION.search(todo[1]):
        return False
    left, asked = (set(re.findall(r"\w{4,}", text.lower())) for text in (todo[1], task))
    return len((left & asked) - _COMMON_WORDS) >= 2


def _is_stub(function: CodeStatement, change: CodeChange, task: str) -> bool:
    """Return whether a function only refuses, or does nothing although the task names it.

    A method that subclasses are meant to override is not a stub.
    """
    if "abstractmethod" in function.tokens or "overload" in function.tokens:
        return False
    if (owner := function.parent) and owner.kind == "class":
        is_overridden = sum(other.name == function.name for other in change.new.statements) > 1
        if is_overridden or _ABSTRACT_CLASS.search(owner.text):
            return False
    body = function.children
    if len(body) == 1 and refuses(body[0]):
        return True
    is_named = function.name and re.search(rf"\b{re.escape(function.name)}\b", task)
    has_body = body or "def" in function.tokens or function.tokens[-2:] == ("{", "}")
    is_empty = bool(has_body) and all(map(does_nothing, body))
    return is_empty and bool(is_named)
