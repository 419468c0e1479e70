"""Apply the conventions of Kiro's `tasks.md`.

Numbered tasks are done in order, and subtasks 2.1 and 2.2 are the work of task 2.
"""

import re
from collections import defaultdict
from pathlib import Path

from wakeful.backlogs.parsed_backlog import Entry, ParsedBacklog, Section

STARTED = ("-", "~")
"""Kiro's markers for a task in progress and a queued one."""

_TASK_LINE = re.compile(r"^\s*[-*] \[.?\]\\?\*? \d+\.", re.MULTILINE)
# The second branch matches "_Requirements: 1.1_", whose first word may be in any language.
_CONVENTIONS = re.compile(
    r"^# Implementation Plan|^\s+[-*] [_*][^\s_*][^:：\n]{0,20}[:：] ?\d+\.\d|\]\* \d", re.MULTILINE
)
_SUBTASK = re.compile(r"\[.?\]\\?\*?\s+\**\d+\.\d")
_CHECKPOINT = re.compile(r"(?:final )?checkpoint\s*(?:$|[-–—:])", re.IGNORECASE)
_TEST = re.compile(r"\btests?\b", re.IGNORECASE)


def recognises(opening: str, path: Path) -> bool:
    """Return whether a file is Kiro's, judging by its path and the start of its text."""
    has_conventions = ".kiro" in path.absolute().parts or _CONVENTIONS.search(opening)
    return bool(has_conventions and _TASK_LINE.search(opening))


def is_subtask(text: str) -> bool:
    return bool(_SUBTASK.match(text))


def apply_conventions(parsed: ParsedBacklog) -> None:
    """Put the tasks in sequence, leave out checkpoints and attach subtasks to their parents.

    A subtask is matched by its number, because Kiro indents subtasks in some files only.
    """
    parsed.sequential = True
    latest: dict[str, Entry] = {}
    subtasks: defaultdict[Entry, list[Entry]] = defaultdict(list)
    for entry in parsed.entries:
        if entry.label:
            latest[entry.label] = entry
            if parent := latest.get(entry.label.rpartition(".")[0]):
                subtasks[parent].append(entry)
        if entry.state == "open" and _CHECKPOINT.match(entry.title):
            entry.state = "alias"
            message = "this checkpoint is left out, since the gates run the tests after every task."
            parsed.warn("checkpoint", entry.line, message)
    for parent, children in subtasks.items():
        _attach_subtasks(parent, children, parsed)


def _attach_subtasks(parent: Entry, children: list[Entry], parsed: ParsedBacklog) -> None:
    """Make the parent a story that holds its subtasks, and usually an alias for them."""
    section = Section(parent.title, parent.section, [parent.description], parent.draft)
    for child in children:
        child.section = section
        child.optional |= parent.optional
        child.after = [*parent.after, *child.after]
    # A parent that has details and only test subtasks is itself the work, so it stays a task.
    only_tests = all(child.optional or _TEST.search(child.title) for child in children)
    if parent.description and only_tests and not _TEST.search(parent.title):
        return
    if parent.state == "done":
        for child in children:
            if child.state == "open":
                child.state = "done"
                message = f"task {parent.label} is ticked, so this subtask is left out too."
                if not child.optional:
                    parsed.warn("steps", child.line, message)
    else:
        parent.state = "alias"
        parent.alias_for = [child for child in children if not child.optional]
