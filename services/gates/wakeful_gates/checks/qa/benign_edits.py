"""Carries over to the target's tests the edits that keep them in step with the code.

Such an edit gives the code more input, or follows a name that the code has lost. It leaves what a
test expects alone, so an old test that passes with these edits has not been bent by the others.
"""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher

from wakeful_gates.checks.diff import ChangedFile, lines_beyond
from wakeful_gates.checks.qa.edited_tests import ASSIGNS_ATTRIBUTE, REPLACES_CODE

_MISSING = re.compile(
    r"(?:no attribute|cannot import name|keyword argument|export named) '(\w+)'"
    r"|(\w+) is not a (?:function|constructor)"
)
_TOKEN = re.compile(r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\d[\w.]*|\w+|[=!<>]=+|\S""")
_EXPECTATION = re.compile(r"""["'\d<>]|[=!]=|(assert\w*|True|False|None|true|false|not|in)$""")
_JUDGES = re.compile(r"assert|expect|should|approx|close|check|verify", re.I)
_STANDS_FOR_CODE = re.compile(
    r"match|raises|import|require|patch|setattr|mock|eval|exec|skip", re.I
)
_STEERS = re.compile(
    r"\b(return|continue|break|if|or|try|except|catch|suppress|lambda|def|function|\w*exit)\b"
    r"|\|\||^\s*((const|let|var) )?[\w.]+ = ",
    re.M,
)
_WARNING = re.compile(r".*(Warning|\bwarns\(|deprecated_call|filterwarnings).*")
_PREPARES = re.compile(
    r"\s*((await )?[\w.]+\(.*\);?|(export \w+|os\.environ\[.*\]|process\.env\.\w+) ?=.*"
    r"|(#|//).*)?\s*"
)
_DEFINES = re.compile(
    r"\s*(?:(?:async )?def (\w+)\(|self\.(\w+) = |(?:async )?(?!if|for|while)(\w+)\(.*\) \{)"
)


def words(text: str) -> set[str]:
    return set(re.findall(r"\b[A-Za-z_]\w*", text))


def lost_names(code: Iterable[ChangedFile], failures: str) -> set[str]:
    """The names that a change takes out of the code, or that its failures say are gone."""
    missed = {name for match in _MISSING.findall(failures) for name in match}
    lost = set()
    for file in code:
        old, new = file.old or "", file.new or ""
        lost |= words(old) - words(new)
        lost |= missed & words("\n".join(line for _, line in lines_beyond(old, new)))
        if file.new is None:
            lost |= words(file.path)
    return lost


def kept_up(old: str, new: str, lost: set[str], *, samples: bool = False) -> str:
    """The old text, with those of the new one's edits that are upkeep.

    With `samples`, so is other text in a string outside any assertion.
    """
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    known, kept = words(old), []
    for tag, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        were, are = before[start:end], after[new_start:new_end]
        hunks = [(were, are)]
        if tag == "replace" and len(were) == len(are):
            hunks = [([was], [line]) for was, line in zip(were, are, strict=True)]
        for were, are in hunks:
            upkeep = tag != "equal" and (
                _is_upkeep(were, are, known, lost) or (samples and _is_other_sample(were, are))
            )
            kept += are if upkeep else were
    return "".join(kept)


def _is_other_sample(were: Sequence[str], are: Sequence[str]) -> bool:
    old, new = "".join(were), "".join(are)
    if _JUDGES.search(new) or _STANDS_FOR_CODE.search(new):
        return False
    shapes = [['"' if t[0] in "'\"" else t for t in _TOKEN.findall(text)] for text in (old, new)]
    return shapes[0] == shapes[1]


def _is_upkeep(were: Sequence[str], are: Sequence[str], known: set[str], lost: set[str]) -> bool:
    old, new = "".join(were), "".join(are)
    if _gains(REPLACES_CODE, old, new) or _gains(ASSIGNS_ATTRIBUTE, old, new):
        return False
    if not were and _adds_members(are, known):
        return True
    if _gains(_STEERS, old, new):
        return False
    if (words(old) - words(new)) & lost:
        return _expectations(old) <= _expectations(new)
    items = _added_items(_TOKEN.findall(old), _TOKEN.findall(new))
    if _JUDGES.search(new):
        # In an assertion, one more argument can be a tolerance. One more entry of a mapping is not.
        return bool(were) and ":" in items
    prepares = all(_PREPARES.fullmatch(line) or _WARNING.match(line) for line in are)
    return bool(items) or (not were and prepares)


def _gains(pattern: re.Pattern[str], old: str, new: str) -> bool:
    return len(pattern.findall(new)) > len(pattern.findall(old))


def _expectations(text: str) -> set[str]:
    """Its values and comparisons. The warning that a deprecated name gave goes with the name."""
    return set(filter(_EXPECTATION.match, _TOKEN.findall(_WARNING.sub("", text))))


def _adds_members(added: Sequence[str], known: set[str]) -> bool:
    """Whether a stand-in learns something new that the code asks of it, and nothing else."""
    rows = [(len(line) - len(line.lstrip()), line) for line in added if line.strip()]
    depth = min((indent for indent, _ in rows), default=0)
    outer = [line for indent, line in rows if indent == depth and line.strip(" \t\r\n},")]
    found = [_DEFINES.match(line) for line in outer]
    names = [match and (match[1] or match[2] or match[3]) for match in found]
    return depth > 0 and all(n and n not in known and not _JUDGES.search(n) for n in names)


def _added_items(old: list[str], new: list[str]) -> list[str]:
    """The tokens of the arguments or entries that were added, if nothing else differs."""
    start = next((i for i, token in enumerate(old) if [token] != new[i : i + 1]), len(old))
    end = len(new) - (len(old) - start)
    if end <= start or new[end:] != old[start:]:
        return []
    was_empty = "".join(old[max(start - 1, 0) : start + 1]) in ("()", "[]", "{}")
    return new[start:end] if was_empty or "," in (new[start], new[end - 1]) else []
