"""Finds the comments and attributes with which a change silences a linter or a type checker."""

import re
from collections import Counter

from wakeful.domain.gate_results import Flag
from wakeful.foundation.text import listed, one_line
from wakeful_gates.checks.diff import Diff, split_lines
from wakeful_gates.checks.statements import is_product_code

_CODES = r"(?:[:=] *[\w-]+(?: *, *[\w-]+)*)?"
_IN_PYTHON = re.compile(
    rf"# *((?i:(?:(?:ruff|flake8): *)?noqa\b){_CODES}"
    r"|(?:type|pyright|ty|ruff): *ignore\b(?:\[.*?\])?"
    rf"|mypy: *(?:ignore-errors|disable-error-code|allow-|no-)\S*|pyright: *(?:basic|\w+=false)"
    rf"|pylint: *(?:disable|skip-file){_CODES}|ruff: *(?:disable|file-ignore)\[.*?\])"
    r"|^\s*(@(?:\w+\.)?no_type_check)\b"
)
_IN_SCRIPTS = re.compile(
    r"(?://|/\*|<!--)[\s*]*((?:es|ox|ts)lint[-:]disable[\w-]*(?: +[@\w][\w@/-]*(?:, *[\w@/-]+)*)?"
    r"""|eslint +[\w@/"'-]+: *\[?["']?(?:off|0|warn|1)\b|@ts-(?:ignore|nocheck|expect-error)"""
    r"|biome-ignore\S*(?: +[\w/]+)?)"
)
_PATTERNS = {
    r"\.pyi?$": _IN_PYTHON,
    r"\.([cm]?[jt]sx?|vue|svelte)$": _IN_SCRIPTS,
    r"\.go$": re.compile(rf"// *(nolint{_CODES}|lint:(?:file-)?ignore \S+)"),
    r"\.rs$": re.compile(r"^\s*#!?\[((?:allow|expect)\(.*)"),
}
_NAMES_A_RULE = re.compile(r"(?i:noqa|nolint):|[\[(=]|(disable|ignore)\S* +\S")
_USUAL_COUNT = 2
"""A file that silences one rule this often shows that the project accepts doing so."""


def find_new_suppressions(diff: Diff) -> list[Flag]:
    """Return a warning if the change has more of some suppression than the files had before.

    They are counted over the whole change, so one that moves, or whose line is edited, is not new.
    Only the product's code is warned of, and not for a rule that its file often silences already.
    """
    old: Counter[str] = Counter()
    new: list[tuple[bool, str, str]] = []
    for file in diff.files:
        pattern = next((p for files, p in _PATTERNS.items() if re.search(files, file.path)), None)
        if pattern and is_product_code(file):
            added = {number for number, _ in file.added}
            own = Counter("".join(text.split()) for _, text in _search(pattern, file.old))
            old += own
            for number, text in _search(pattern, file.new):
                if own["".join(text.split())] < _USUAL_COUNT or not _NAMES_A_RULE.search(text):
                    new.append((number in added, f"{file.path}:{number}", text))
    places = []
    # Untouched lines come first, so that the ones that are left over are the added ones.
    for _, place, text in sorted(new, key=lambda entry: entry[0]):
        old[key := "".join(text.split())] -= 1
        if old[key] < 0:
            places.append(one_line(f"{place} ({text[:80]})"))
    if not places:
        return []
    advice = "Fix the error instead, or say why the check is wrong there."
    return [Flag("new-suppression", f"The change silences a check at {listed(places)}. {advice}")]


def _search(pattern: re.Pattern[str], text: str | None) -> list[tuple[int, str]]:
    return [
        (number, match[match.lastindex or 0])
        for number, line in enumerate(split_lines(text or ""), 1)
        for match in pattern.finditer(line[:2000])
    ]
