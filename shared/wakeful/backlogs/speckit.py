"""Apply the conventions of Spec Kit's `tasks.md`.

Tasks T001, T002 and so on are done in order, except that neighbours tagged `[P]` run in parallel.
"""

import re
from itertools import pairwise
from pathlib import Path

from wakeful.backlogs.dependencies import MAX_STAGE_WIDTH
from wakeful.backlogs.parsed_backlog import Entry, ParsedBacklog, Reference

_LABELLED = r"[*\[]*T-?\d{3}"
_MARKED_TASK = re.compile(rf"^[ \t]*(?:[-*+] ?\[[^P]?\]|#{{2,6}}) +{_LABELLED}", re.MULTILINE)
_BARE_TASK = re.compile(rf"^(?:[-*+] +|\d+\. +)?{_LABELLED}", re.MULTILINE)
_CONVENTIONS = re.compile(r"^# Tasks:|^##+ \W*Phase \d|T\d{3}\W+\[P\]", re.MULTILINE)
_ONE_LABEL = re.compile(r"[^\w|>]*(T-?\d{3}[a-z]?)\b(?!\W{0,3}\s*[-–,.&/]+\s*\W?T-?\d|[-–]\d)")
_SCHEDULING = re.compile(r"\[(?:P|US ?\d+|[xX])\]:?\s*|[-–—]\s+$")
_TICK = re.compile(r"^(?:\[\w+\] ?)*\[[xX]\]| \[[xX]\](?: ?\[P\])?$")
_TAGS = re.compile(r"(?:\[[^\]]{1,12}\](?::?\s+|(?=\[)))*(?:[-–—]\s+)?")
_LABELS = re.compile(r"(T-?\d+[a-z]?)(?:[-–](T-?\d+))?")
_FIRST_THEN = re.compile(r"\b(?:blocks?|before)\b|→|->", re.IGNORECASE)
_THEN_FIRST = re.compile(r"\b(?:depends? on|requires?|after|blocked by)\b", re.IGNORECASE)
_FAIL_FIRST = re.compile(r"(?:must|they|should|expect(?:ed to)?) fail", re.IGNORECASE)


def recognises(opening: str, path: Path) -> bool:
    """Return whether a file is Spec Kit's, judging by its path and the start of its text."""
    in_place = path.name == "tasks.md" and path.absolute().parent.parent.name == "specs"
    has_tasks = _MARKED_TASK.search(opening) or _BARE_TASK.search(opening)
    return bool(has_tasks and (in_place or _CONVENTIONS.search(opening)))


def is_bare(opening: str) -> bool:
    """Return whether the tasks are lines that start with a label, with no checkbox or heading."""
    return not _MARKED_TASK.search(opening)


def is_tag_legend(text: str) -> bool:
    """Return whether a line explains the tag `[P]` or `[Story]`. Those look like checkboxes."""
    return text.lstrip("*").startswith(("[P]", "[Story]"))


def find_label(text: str) -> str | None:
    """Return the label that starts a line, unless it begins a range or a list of labels."""
    match = _ONE_LABEL.match(text)
    return match and match[1]


def apply_conventions(parsed: ParsedBacklog, notes: list[tuple[int, str]]) -> None:
    """Put the tasks in sequence, drop unlabelled items, and read tags and dependency notes.

    `notes` are the lines that belong to no task, with their line numbers.
    """
    parsed.sequential = True
    unlabelled = [entry for entry in parsed.entries if not (entry.label or entry.id)]
    if len(unlabelled) < len(parsed.entries):
        parsed.entries = [entry for entry in parsed.entries if entry.label or entry.id]
        if open_lines := [entry.line for entry in unlabelled if entry.state == "open"]:
            lines = ", ".join(map(str, open_lines[:20])) + (", …" if open_lines[20:] else "")
            message = "in a Spec Kit file, a checkbox with no label such as T014 is not a task."
            parsed.warn("checklist", open_lines[0], f"{message} Lines left out: {lines}.")
    for entry in parsed.entries:
        _read_tags(entry)
    _read_dependency_notes(parsed, notes)
    _warn_of_failing_tests(parsed)


def _read_tags(entry: Entry) -> None:
    """Apply the `[X]` and `[P]` tags, and remove the scheduling tags from the title.

    `[US1]` is removed too, because the heading already names the story.
    """
    if _TICK.search(entry.title):
        entry.state = "done"
    entry.parallel = "[P]" in entry.title
    if tags := _TAGS.match(entry.title):
        kept = _SCHEDULING.sub("", tags[0])
        entry.title = kept + entry.title[tags.end() :]
    entry.title = entry.title.removesuffix(" [P]")


def _read_dependency_notes(parsed: ParsedBacklog, notes: list[tuple[int, str]]) -> None:
    """Read notes such as "T008 blocks T009", which can order two tasks that are both `[P]`."""
    position = {entry.label: n for n, entry in enumerate(parsed.entries) if entry.label}

    def find_positions(text: str) -> list[int]:
        spans = ((first, last or first) for first, last in _LABELS.findall(text))
        valid = (span for span in spans if span[0] in position and span[-1] in position)
        return [n for span in valid for n in range(position[span[0]], position[span[-1]] + 1)]

    for line, note in notes:
        steps = _FIRST_THEN.split(note)
        if len(steps) == 1:
            steps = _THEN_FIRST.split(note, maxsplit=1)[::-1]
        for first, then in pairwise(map(find_positions, steps)):
            for later in then:
                # Only nearby tasks can overlap, and a note never reverses the file's order.
                for earlier in set(range(later - MAX_STAGE_WIDTH, later)).intersection(first):
                    blocker, task = parsed.entries[earlier], parsed.entries[later]
                    may_overlap = blocker.parallel and blocker.section is task.section
                    if may_overlap and blocker.label and blocker.state == "open":
                        name = blocker.id or blocker.label
                        task.after.append(Reference(name, line, required=False))


def _warn_of_failing_tests(parsed: ParsedBacklog) -> None:
    sections = {e.section: e.line for e in reversed(parsed.entries) if e.state == "open"}
    for section, line in reversed(sections.items()):
        if section and _FAIL_FIRST.search("\n".join([section.title, *section.text])):
            message = "these tasks ask for tests that fail, and the gates reject a failing test."
            advice = "Make each a step of the task that makes it pass."
            parsed.warn("failing tests", line, f"{message} {advice}")
