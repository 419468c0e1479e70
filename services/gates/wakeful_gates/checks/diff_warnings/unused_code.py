"""Finds new parameters and private names that no code uses, so that they have no effect."""

import re
from collections import Counter
from collections.abc import Iterator

from wakeful_gates.checks.diff import split_lines
from wakeful_gates.checks.diff_warnings.stubs import does_nothing, refuses
from wakeful_gates.checks.statements import CodeChange, CodeStatement

_PARAMETER = re.compile(r"(?<=[(,])[A-Za-z]\w*(?=[,)=?:])")
_PRIVATE_FUNCTION = re.compile(r"(?:async )?def (_[A-Za-z]\w*)\(")
_STORED_VALUE = re.compile(r"self\.(_[A-Za-z]\w*)=(\w+)$")


def find_parameters(change: CodeChange, task: str) -> Iterator[str]:
    """Yield each new parameter that the task names, and that its function never uses.

    A new function counts only if the task names it too and it is no method. Any other may be a
    callback or an override, whose parameters are not its own choice.
    """
    known: dict[tuple[str, str], set[str]] = {}
    for old in change.old.statements:
        if old.kind == "function" and old.name:
            known.setdefault(_place(old), set()).update(old.tokens)
    lines, asked = split_lines(change.file.new or ""), _count_words(task)
    for function in change.changed:
        is_requested = not function.parent and function.name in asked
        if function.kind != "function" or not (_place(function) in known or is_requested):
            continue
        if all(does_nothing(statement) or refuses(statement) for statement in function.children):
            continue
        words = _count_words(" ".join(lines[function.line - 1 : function.last_line]))
        comments = (
            text for n, text in change.new.comments if function.line <= n <= function.last_line
        )
        words -= _count_words(" ".join(comments))
        for name in _PARAMETER.findall(function.text):
            is_new = name in asked and name not in known.get(_place(function), ())
            if is_new and words[name] == 1 and not words.keys() & {"locals", "arguments"}:
                yield f"`{name}` at {change.path}:{function.line}"


def find_private_names(product: list[CodeChange], task: str) -> Iterator[str]:
    """Yield each new private name of Python's that the changed code defines and never mentions.

    That is a module's undecorated function, or an attribute that stores a value which the task
    names. A method is left out, since a base class may call it.
    """
    words = _count_words("\n".join(change.file.new or "" for change in product))
    old_words = _count_words("\n".join(change.file.old or "" for change in product))
    asked = _count_words(task)
    for change in product:
        for statement in change.changed:
            function = None if statement.parent else _PRIVATE_FUNCTION.match(statement.text)
            stored = _STORED_VALUE.match(statement.text)
            if not (found := function or (stored if stored and stored[2] in asked else None)):
                continue
            if words[name := found[1]] == 1 and name not in old_words and name not in asked:
                yield f"`{name}` at {change.path}:{statement.line}"


def _count_words(text: str) -> Counter[str]:
    return Counter(re.findall(r"\w+", text))


def _place(function: CodeStatement) -> tuple[str, str]:
    return function.parent.name if function.parent else "", function.name
