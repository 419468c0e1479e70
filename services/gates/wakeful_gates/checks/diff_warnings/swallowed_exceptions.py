"""Finds new code that catches an error and then carries on as if there had been none."""

import re
from collections.abc import Iterator

from wakeful_gates.checks.statements import CodeChange, CodeStatement

_CONSTANT = r"""(None|True|False|null|undefined|nil|true|false|-?\d++|""|''|\[\]|\{\}|\(\))"""
_NOTHING = re.compile(r"pass|\.\.\.|continue")
_DEFAULT = re.compile(rf"(return ?|\w+=)({_CONSTANT},?)*|return \w+")
_CATCHES_ALL = re.compile(r"except:|except\b.*\b(Base)?Exception\b|catch\b|if\b")
_SUPPRESSES = re.compile(r"with (contextlib\.)?suppress\(")
_DISCARDS = re.compile(r"(_=)?recover\(\)$|_=err$|with .*suppress\((Base)?Exception\)")
_EMPTY_CALLBACK = re.compile(
    rf"\.catch\(\s*(\(?\w*\)?\s*=>|function ?\(\w*\))\s*({_CONSTANT}|\{{\s*\}})\s*\)"
)


def find(change: CodeChange) -> Iterator[str]:
    """Yield the place of each new handler that discards its error."""
    changed = set(change.changed)
    lines = {number for number, line in change.file.added if _EMPTY_CALLBACK.search(line)}
    if len(lines) <= len(_EMPTY_CALLBACK.findall(change.file.old or "")):
        lines = set()
    for statement in change.new.statements:
        if statement.kind == "handler" and not changed.isdisjoint([statement, *statement.children]):
            swallows = _swallows(statement, changed, change.replacing)
        else:
            hides_old_code = _SUPPRESSES.match(statement.text) and _is_old(statement, changed)
            swallows = statement in changed and bool(
                hides_old_code or _DISCARDS.match(statement.text)
            )
        if swallows:
            lines.add(statement.line)
    return (f"{change.path}:{line}" for line in sorted(lines))


def _swallows(
    handler: CodeStatement, changed: set[CodeStatement], replacing: set[CodeStatement]
) -> bool:
    """Return whether a handler hides errors that it does not name, or that used to be raised.

    Ignoring one named exception around new code is an ordinary way to write a condition.
    """
    body = [statement.text for statement in handler.children]
    is_empty = all(map(_NOTHING.fullmatch, body))
    gives_default = all(_NOTHING.fullmatch(text) or _DEFAULT.fullmatch(text) for text in body)
    if handler.text.startswith("if"):
        return not body or (body == ["return nil"] and handler in changed)
    if not gives_default or re.search(r"ImportError|ModuleNotFoundError", handler.text):
        return False
    if _CATCHES_ALL.match(handler.text):
        is_python = handler.text.startswith("except")
        return is_empty or is_python or _is_old(handler.parent, changed)
    if handler not in changed:
        return is_empty and not replacing.isdisjoint(handler.children)
    return is_empty and handler.parent in changed and _is_old(handler.parent, changed)


def _is_old(block: CodeStatement | None, changed: set[CodeStatement]) -> bool:
    """Return whether all the code that a block guards was there before the change."""
    guarded = [child for child in block.children if child.kind != "handler"] if block else []
    return bool(guarded) and changed.isdisjoint(guarded)
