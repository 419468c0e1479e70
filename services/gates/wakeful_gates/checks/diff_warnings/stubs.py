"""Finds new code that only stands in for an implementation."""

import re
from collections import Counter
from collections.abc import Iterator

from wakeful_gates.checks.diff import split_lines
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
_PARAMETER = re.compile(r"(?<=[(,])[A-Za-z]\w*(?=[,)=?:])")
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
            if not changed.isdisjoint([statement, *statement.children]):
                lines.update([statement.line] if _is_stub(statement, change, task) else ())
        elif statement in changed and _REFUSAL.match(statement.text):
            lines.update([statement.line] if _ADMISSION.search(statement.text) else ())
    return (f"{change.path}:{line}" for line in sorted(lines))


def find_ignored_parameters(change: CodeChange, task: str) -> Iterator[str]:
    """Yield each parameter that the task names, and that an old function gains but never uses."""
    known: dict[tuple[str, str], set[str]] = {}
    for old in change.old.statements:
        if old.kind == "function" and old.name:
            known.setdefault(_place(old), set()).update(old.tokens)
    lines = split_lines(change.file.new or "")
    for function in change.changed:
        if function.kind != "function" or _place(function) not in known:
            continue
        body = [statement.text for statement in function.children]
        if all(_NOTHING.fullmatch(text) or _REFUSAL.match(text) for text in body):
            continue
        words = Counter(re.findall(r"\w+", " ".join(lines[function.line - 1 : function.last_line])))
        for name in _PARAMETER.findall(function.text):
            is_new = name not in known[_place(function)] and re.search(rf"\b{name}\b", task)
            if is_new and words[name] == 1 and not words.keys() & {"locals", "arguments"}:
                yield f"`{name}` at {change.path}:{function.line}"


def _place(function: CodeStatement) -> tuple[str, str]:
    return function.parent.name if function.parent else "", function.name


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
    body = [statement.text for statement in function.children]
    if len(body) == 1 and _REFUSAL.match(body[0]):
        return True
    is_named = function.name and re.search(rf"\b{re.escape(function.name)}\b", task)
    has_body = function.children or "def" in function.tokens or function.tokens[-2:] == ("{", "}")
    is_empty = bool(has_body) and all(map(_NOTHING.fullmatch, body))
    return is_empty and bool(is_named)
