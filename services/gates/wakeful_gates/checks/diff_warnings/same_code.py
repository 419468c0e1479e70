"""Finds the files whose text a change alters, although their code stays the same."""

import posixpath
import re
from collections.abc import Sequence

from wakeful.domain.model import TaskSpec
from wakeful.toolchain.lint import LintTool
from wakeful_gates.checks.diff import ChangedFile, Diff, find_extra_lines
from wakeful_gates.checks.statements import CodeChange, Source

_LAYOUT_WORDS = (
    r"\w*format\w*|\w*fmt|style|\w*lint\w*|whitespace|indent\w*|pep ?8|black|ruff|flake8|prettier"
    r"|biome|pre-commit|tidy|clean\w*|line (length|ending)s?|blank lines?|quotes|semicolons?"
)
_ABOUT_LAYOUT = re.compile(rf"\b({_LAYOUT_WORDS})\b", re.I)
_ABOUT_WORDS = re.compile(
    r"\b(\w*docs?|docstrings?|document\w*|comments?|typos?|spell\w*|grammar|\w*word(s|ing)?|readme"
    r"|change ?log|licen[cs]e|copyright|links?|urls?|examples?|clarif\w+|explain|descri\w+|mention"
    r"|notes?|guide|todos?|noqa|pragma|coverage|ignores?|mypy|pyright|typ(es|ing)|annotat\w+"
    r"|deprecat\w+|build (tag|constraint)s?|references?|release|\w*warnings?|versionadded|versionchanged)\b",
    re.I,
)
_PROJECT_DOCUMENT = re.compile(
    r"(^|/)(readme|change(s|log)|history|news)\b|^docs?/.*\.(md|rst)$", re.I
)
_DIRECTIVE = re.compile(r"#!|//go:|// \+build|/// <|.*(@__PURE__|@jsx|coding[:=])")
"""A comment that is an instruction to a compiler."""
_MIN_REFORMATTED_LINES = 3


def find_comment_only_files(spec: TaskSpec, diff: Diff, changes: list[CodeChange]) -> list[str]:
    """Return all the changed files, if no code differs and the task is not about documentation.

    Only the title can show that, since the description of a feature often asks for its docs too.
    """
    if _ABOUT_WORDS.search(spec.title) or _ABOUT_LAYOUT.search(spec.title):
        return []
    same = {change.path for change in changes if _has_same_code(change)}

    def is_document(file: ChangedFile) -> bool:
        """A document counts if the change only adds to it, and the task does not name it."""
        name = posixpath.splitext(posixpath.basename(file.path))[0].lower()
        is_named = name in f"{spec.title} {spec.description}".lower()
        is_extended = bool(file.old) and not find_extra_lines(file.old or "", file.new or "")
        is_enough = bool(same) or (is_extended and not is_named)
        return is_enough and bool(_PROJECT_DOCUMENT.search(file.path))

    if not all(file.path in same or is_document(file) for file in diff.files):
        return []
    if same and re.search(r"\b(docstring|comment|typo)s?\b", spec.description, re.I):
        return []
    return [file.path for file in diff.files]


def find_reformatted_files(
    task: str, changes: list[CodeChange], tools: Sequence[LintTool]
) -> list[str]:
    """Return the files in which several lines differ, but no code and no word of a comment.

    A formatter is applied after each round, so the layout of a file that it covers is its own.
    """
    if _ABOUT_LAYOUT.search(task):
        return []
    return [
        change.path
        for change in changes
        if not any(tool.formats and tool.covered([change.path]) for tool in tools)
        if _has_same_code(change) and _comment_words(change.old) == _comment_words(change.new)
        if _count_changed_lines(change.file) >= _MIN_REFORMATTED_LINES and change.path not in task
    ]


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
