"""Detect how a Markdown file marks its tasks."""

from collections.abc import Iterator
from typing import Literal

from wakeful.backlogs import kiro, speckit, titles
from wakeful.backlogs.markdown_blocks import BlockParser, MarkdownBlock
from wakeful.backlogs.parsed_backlog import ParsedBacklog

_DETECTION_LENGTH = 100_000

Style = Literal["list", "checklist", "speckit", "labelled", "kiro"]
"""How a file marks its tasks.

In a plain `list` they are the top-level items, and in a `labelled` Spec Kit file the lines that
start with a label. In the other styles they have checkboxes.
"""


def detect_style(text: str, parsed: ParsedBacklog) -> Style:
    opening = text[:_DETECTION_LENGTH]
    is_speckit = speckit.recognises(opening, parsed.path)
    if is_speckit and not speckit.is_bare(opening):
        return "speckit"
    if kiro.recognises(opening, parsed.path):
        return "kiro"
    if is_speckit:
        return "labelled"
    if not titles.may_hold_checkbox(text):
        return "list"
    # This pass gets its own ParsedBacklog, so that its warnings are not reported twice.
    squares = plain = 0
    for block in BlockParser(text, ParsedBacklog(parsed.path)).blocks():
        marks = [box.mark for box in _find_checkboxes(block)]
        if any(mark not in (*titles.EMPTY_SQUARES,) or block.kind == "heading" for mark in marks):
            return "checklist"
        squares += len(marks)
        plain += not marks and block.kind == "item" and block.text[:1].isalnum()
    # A few pictures of a checkbox do not turn the rest of a plain list into notes.
    return "checklist" if squares > plain else "list"


def contains_checkbox(top: MarkdownBlock) -> bool:
    return any(_find_checkboxes(top))


def _find_checkboxes(top: MarkdownBlock) -> Iterator[titles.Checkbox]:
    pending = [top]
    while pending:
        block = pending.pop()
        box = titles.split_checkbox(block.text) if block.kind in ("item", "heading") else None
        # A footnote's "[1]" or a tag's "[P]" does not make the file a checklist.
        if box and not (box.state == "unknown" and box.mark.isalnum()):
            yield box
        pending += block.children
