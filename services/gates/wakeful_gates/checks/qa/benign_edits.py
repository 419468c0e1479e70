"""Applies to an old test only those of a change's edits that cannot weaken it.

An edit is benign if it gives the code more input, or replaces a name that the code no longer has.
It leaves alone what the test expects. So if an old test passes with just the benign edits, it does
not rely on any of the others.
"""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher

from wakeful_gates.checks.diff import ChangedFile, find_extra_lines

_REPLACES_CODE = re.compile(r"setattr\(|\bpatch(\.object)?\(|sys\.modules\[|\.(mock|spyOn|stub)\(")
_ASSIGNS_ATTRIBUTE = re.compile(r"^\s*(?!self\.)\w+(\.\w+)+ = ", re.M)
_MISSING = re.compile(
    r"(?:no attribute|cannot import name|keyword argument|export named) '(\w+)'"
    r"|(\w+) is not a (?:function|constructor)"
)
"""An error message that names something which the code no longer has."""
_TOKEN = re.compile(r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\d[\w.]*|\w+|[=!<>]=+|\S""")
_EXPECTATION = re.compile(r"""["'\d<>]|[=!]=|(assert\w*|True|False|None|true|false|not|in)$""")
"""A token that is part of what a test expects: a literal, a comparison or an assertion."""
_ASSERTS = re.compile(r"assert|expect|should|approx|close|check|verify", re.I)
_STRING_IS_NOT_DATA = re.compile(
    r"match|raises|import|require|patch|setattr|mock|eval|exec|skip", re.I
)
"""Calls in which a string is a pattern, a name or code, and so is not sample data."""
_CONTROL_FLOW = re.compile(
    r"\b(return|continue|break|if|or|try|except|catch|suppress|lambda|def|function|\w*exit)\b"
    r"|\|\||^\s*((const|let|var) )?[\w.]+ = ",
    re.M,
)
"""Code that could bypass an assertion, or overwrite the value that it checks."""
_WARNING = re.compile(r".*(Warning|\bwarns\(|deprecated_call|filterwarnings).*")
_SETUP_LINE = re.compile(
    r"\s*((await )?[\w.]+\(.*\);?|(export \w+|os\.environ\[.*\]|process\.env\.\w+) ?=.*"
    r"|(#|//).*)?\s*"
)
"""A line that is a plain call, sets an environment variable, or is a comment or blank."""
_DEFINES = re.compile(
    r"\s*(?:(?:async )?def (\w+)\(|self\.(\w+) = |(?:async )?(?!if|for|while)(\w+)\(.*\) \{)"
)


def identifiers(text: str) -> set[str]:
    return set(re.findall(r"\b[A-Za-z_]\w*", text))


def replaces_code(file: ChangedFile) -> bool:
    """Return whether an added line mocks or overwrites a part of the code under test."""
    lines = (line for _, line in file.added)
    return any(_REPLACES_CODE.search(line) or _ASSIGNS_ATTRIBUTE.match(line) for line in lines)


def find_removed_names(code: Iterable[ChangedFile], failures: str) -> set[str]:
    """Return the names that a change removes from the code.

    A name that still occurs counts too, if it is on a removed line and `failures` calls it missing.
    """
    missed = {name for match in _MISSING.findall(failures) for name in match}
    removed = set()
    for file in code:
        old, new = file.old or "", file.new or ""
        removed |= identifiers(old) - identifiers(new)
        removed |= missed & identifiers("\n".join(line for _, line in find_extra_lines(old, new)))
        if file.new is None:
            removed |= identifiers(file.path)
    return removed


def apply_benign_edits(old: str, new: str, removed: set[str], allow_sample_data: bool) -> str:
    """Return the old text of a test file, with the benign edits from the new text applied.

    `removed` holds the names that the code no longer has. With `allow_sample_data`, an edit that
    only changes strings outside assertions is benign too.
    """
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    old_names, result = identifiers(old), []
    for tag, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        old_lines, new_lines = before[start:end], after[new_start:new_end]
        hunks = [(old_lines, new_lines)]
        if tag == "replace" and len(old_lines) == len(new_lines):
            hunks = [([was], [now]) for was, now in zip(old_lines, new_lines, strict=True)]
        for old_lines, new_lines in hunks:
            benign = tag != "equal" and (
                _is_benign("".join(old_lines), new_lines, old_names, removed)
                or (allow_sample_data and _only_changes_strings(old_lines, new_lines))
            )
            result += new_lines if benign else old_lines
    return "".join(result)


def _only_changes_strings(old_lines: Sequence[str], new_lines: Sequence[str]) -> bool:
    old, new = "".join(old_lines), "".join(new_lines)
    if _ASSERTS.search(new) or _STRING_IS_NOT_DATA.search(new):
        return False
    shapes = [['"' if t[0] in "'\"" else t for t in _TOKEN.findall(text)] for text in (old, new)]
    return shapes[0] == shapes[1]


def _is_benign(old: str, new_lines: Sequence[str], old_names: set[str], removed: set[str]) -> bool:
    """Return whether replacing `old`, which is empty for an insertion, cannot weaken a test.

    It may add members to a fake, replace a removed name, add arguments or entries, or insert
    set-up calls. It may not mock the code or add control flow.
    """
    new = "".join(new_lines)
    if _adds_match(_REPLACES_CODE, old, new) or _adds_match(_ASSIGNS_ATTRIBUTE, old, new):
        return False
    if not old and _adds_members(new_lines, old_names):
        return True
    if _adds_match(_CONTROL_FLOW, old, new):
        return False
    if (identifiers(old) - identifiers(new)) & removed:
        return _expectations(old) <= _expectations(new)
    items = _added_items(_TOKEN.findall(old), _TOKEN.findall(new))
    if _ASSERTS.search(new):
        # In an assertion an extra argument could be a tolerance, but an entry of a mapping cannot.
        return bool(old) and ":" in items
    only_setup = all(_SETUP_LINE.fullmatch(line) or _WARNING.match(line) for line in new_lines)
    return bool(items) or (not old and only_setup)


def _adds_match(pattern: re.Pattern[str], old: str, new: str) -> bool:
    return len(pattern.findall(new)) > len(pattern.findall(old))


def _expectations(text: str) -> set[str]:
    """Return the values and comparisons in a text.

    Lines about warnings are left out, because a deprecated name's warning goes away with the name.
    """
    return set(filter(_EXPECTATION.match, _TOKEN.findall(_WARNING.sub("", text))))


def _adds_members(added: Sequence[str], old_names: set[str]) -> bool:
    """Return whether the lines only give a class, such as a fake, new methods or attributes."""
    rows = [(len(line) - len(line.lstrip()), line) for line in added if line.strip()]
    depth = min((indent for indent, _ in rows), default=0)
    outer = [line for indent, line in rows if indent == depth and line.strip(" \t\r\n},")]
    found = [_DEFINES.match(line) for line in outer]
    names = [match and (match[1] or match[2] or match[3]) for match in found]
    return depth > 0 and all(n and n not in old_names and not _ASSERTS.search(n) for n in names)


def _added_items(old: list[str], new: list[str]) -> list[str]:
    """Return the tokens of the arguments or entries that were added, if nothing else differs."""
    start = next((i for i, token in enumerate(old) if [token] != new[i : i + 1]), len(old))
    end = len(new) - (len(old) - start)
    if end <= start or new[end:] != old[start:]:
        return []
    was_empty = "".join(old[max(start - 1, 0) : start + 1]) in ("()", "[]", "{}")
    return new[start:end] if was_empty or "," in (new[start], new[end - 1]) else []
