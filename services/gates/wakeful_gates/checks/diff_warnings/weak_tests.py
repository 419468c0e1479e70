"""Finds new assertions that would pass for wrong code too."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from wakeful_gates.checks.statements import CodeChange, CodeStatement

_ASSERTS = re.compile(r"assert|expect\(|\.should\b|^t\.|\b(raises|warns)\(")
_ONLY_EXISTS = re.compile(
    r"assert (.*is not None|(isinstance|callable|hasattr)\(.*\)|True)"
    r"|self\.assertIs(NotNone|Instance)\(.*"
    r"|expect\(.*\)\.(toBe(Defined|InstanceOf|TypeOf)|not\.toBe(Null|Undefined))\(.*"
    r"|expect\(typeof .*"
)
_EXACT = re.compile(r"(assert .+?)==|(expect\(.+\))\.to(Be|Equal|StrictEqual)\(")
_INEXACT = re.compile(
    r"(assert .+?)(?:[<>]|!=| ?\bis not None| ?\bin\b)"
    r"|(expect\(.+\))\.(not\.|toBe(Greater|Less|Truthy|Defined))"
)
_CATCHES_ASSERTIONS = re.compile(r"except:|except\b.*\b(AssertionError|(Base)?Exception)\b|catch\b")


def find_caught_assertions(test_file: CodeChange) -> Iterator[str]:
    """Yield the place of each new handler that discards the failure of an assertion."""
    for handler in test_file.changed:
        if handler.kind == "handler" and handler.parent and _CATCHES_ASSERTIONS.match(handler.text):
            is_empty = all(child.text in ("pass", "...") for child in handler.children)
            if is_empty and any(map(_is_assertion, handler.parent.children)):
                yield f"{test_file.path}:{handler.line} (its failure is caught)"


def find_loosened_assertions(test_file: CodeChange) -> Iterator[str]:
    """Yield the place of each new assertion that only bounds a value which one used to equal."""

    def count_exact(statements: Iterable[CodeStatement]) -> Counter[str]:
        matches = (_EXACT.match(statement.text) for statement in statements)
        return Counter(match[1] or match[2] for match in matches if match)

    lost = count_exact(test_file.old.statements) - count_exact(test_file.new.statements)
    added = count_exact(test_file.changed)
    for statement in test_file.changed:
        if (match := _INEXACT.match(statement.text)) and (value := match[1] or match[2]) in lost:
            # A new assertion may check a part of the value exactly, such as `result.code`.
            parts = tuple(value.removesuffix(")") + rest for rest in (".", "[", ").", ")["))
            if not any(other.startswith(parts) for other in added):
                yield f"{test_file.path}:{statement.line} (it used to be exact)"


def find_checks_of_existence(test_files: list[CodeChange]) -> list[str]:
    """Return the places of the new assertions, if all only check for a value or for its type."""
    added = [(file, s) for file in test_files for s in file.changed if _is_assertion(s)]
    if not all(_ONLY_EXISTS.fullmatch(s.text) and " and " not in s.text for _, s in added):
        return []
    return [f"{file.path}:{s.line} (it checks only for a value or a type)" for file, s in added]


def _is_assertion(statement: CodeStatement) -> bool:
    return statement.kind == "action" and bool(_ASSERTS.search(statement.text))
