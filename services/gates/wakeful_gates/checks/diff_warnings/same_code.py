"""Finds the files whose text a change alters, although their code stays the same."""

import posixpath
import re

from wakeful.domain.model import TaskSpec
from wakeful_gates.checks.diff import ChangedFile, Diff, find_extra_lines
from wakeful_gates.checks.file_kinds import is_test
from wakeful_gates.checks.statements import CodeChange, Source

_REFORMAT = r"re-?format\w*|formatter|format (the |all )?(code|files)"
_ABOUT_LAYOUT = re.compile(
    rf"^(chore|style)[:(]|\b({_REFORMAT}|(go|rust)fmt|(code|coding) style"
    r"|\w*lint\w*|pep ?8|black|ruff|flake8|prettier|biome|pre-commit)\b",
    re.I,
)
_ABOUT_WORDS = re.compile(
    r"\b(\w*docs?|docstrings?|documentation|typos?|spell\w*|grammar|wording|reword|readme"
    r"|change ?log|copyright|clarif\w+|noqa|pragma|mypy|pyright|version(added|changed))\b",
    re.I,
)
_MAYBE_LAYOUT = r"format\w*|fmt|style|whitespace|indent\w*|tidy|clean\w*|lines?|quotes|semicolons?"
_MAYBE_WORDS = (
    r"comments?|links?|urls?|examples?|descriptions?|notes?|guide|coverage|ignores?|typ(es|ing)"
    r"|annotat\w+|deprecat\w+|references?|release|\w*warnings?"
    r"|document\w*|licen[cs]e( headers?)?|explain|describe|mention|todos?"
)
"""These words are as much at home in a feature's title, such as "Support comments in a query"."""
_FEATURE = re.compile(
    r"feat\b|(add|support|implement|allow|make|let|handle|accept|reject|raise|return|parse)\b", re.I
)
_PROJECT_DOCUMENT = re.compile(
    r"(^|/)(readme|change(s|log)|history|news)\b|^docs?/.*\.(md|rst)$", re.I
)
_DIRECTIVE = re.compile(r"#!|//go:|// \+build|/// <|.*(@__PURE__|@jsx|coding[:=])")
"""A comment that is an instruction to a compiler."""
_FORMATTER_SETTINGS = re.compile(r"(^|/)\.?(pre-commit-config|prettier(rc|\.config)|rustfmt)\b")
_MIN_REFORMATTED_LINES = 3


def find_comment_only_files(spec: TaskSpec, diff: Diff, changes: list[CodeChange]) -> list[str]:
    """Return all the changed files, if no code differs and the task is not about documentation.

    Only the title and the description's first clause can show that, since the description of a
    feature often goes on to ask for its docs too.
    """
    title = spec.title
    if _ABOUT_WORDS.search(title) or _ABOUT_LAYOUT.search(title):
        return []
    only_tests = all(is_test(file.path) for file in diff.files)
    if only_tests and re.search(r"\bin (the |a )?tests?\b", f"{title} {spec.description}", re.I):
        return []
    if _is_subject(f"{_MAYBE_LAYOUT}|{_MAYBE_WORDS}", title):
        return []
    opening = re.split(r"[.;]\s|\n\s*[\n*-]|\s(?:and|also|plus)\s", spec.description.strip())[0]
    same = {change.path for change in changes if _has_same_code(change)}

    def is_document(file: ChangedFile) -> bool:
        """A document counts if the change only adds to it, and the task does not name it."""
        name = posixpath.splitext(posixpath.basename(file.path))[0].lower()
        is_named = name in f"{title} {opening}".lower()
        is_extended = bool(file.old) and not find_extra_lines(file.old or "", file.new or "")
        is_enough = bool(same) or (is_extended and not is_named)
        return is_enough and bool(_PROJECT_DOCUMENT.search(file.path))

    if not all(file.path in same or is_document(file) for file in diff.files):
        return []
    if same and re.search(r"\b(docstring|comment|typo)s?\b", opening, re.I):
        return []
    return [file.path for file in diff.files]


def find_reformatted_files(spec: TaskSpec, diff: Diff, changes: list[CodeChange]) -> list[str]:
    """Return the files in which several lines differ, but no code and no word of a comment.

    A description that only names a linter or a formatter usually asks that it should pass.
    """
    if _ABOUT_LAYOUT.search(spec.title) or _is_subject(_MAYBE_LAYOUT, spec.title):
        return []
    if re.search(rf"\b({_REFORMAT})\b", spec.description, re.I):
        return []
    if any(_FORMATTER_SETTINGS.search(file.path) for file in diff.files):
        return []
    task = f"{spec.title}\n{spec.description}"
    return [
        change.path
        for change in changes
        if _has_same_code(change) and _comment_words(change.old) == _comment_words(change.new)
        if _count_changed_lines(change.file) >= _MIN_REFORMATTED_LINES and change.path not in task
    ]


def _is_subject(words: str, title: str) -> bool:
    """Return whether a title is about one of the words, and not about a feature that names it."""
    if _FEATURE.match(title):
        return bool(
            re.match(rf"add (\w+ ){{0,2}}({words})( (to|for|on|about|in) |\W*$| \(#)", title, re.I)
        )
    return bool(re.search(rf"(?<![`.-])\b({words})\b(?![`(])", title, re.I))


def _has_same_code(change: CodeChange) -> bool:
    old, new = (
        (side.code, [text for _, text in side.comments if _DIRECTIVE.match(text)])
        for side in (change.old, change.new)
    )
    return (
        bool(change.file.old and change.file.new)
        and change.file.old != change.file.new
        and old == new
    )


def _comment_words(source: Source) -> list[str]:
    return re.findall(r"\w+", " ".join(text for _, text in source.comments))


def _count_changed_lines(file: ChangedFile) -> int:
    old, new = (set((text or "").split("\n")) for text in (file.old, file.new))
    return max(len(old - new), len(new - old))
