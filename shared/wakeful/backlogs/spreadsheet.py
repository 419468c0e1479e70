"""Read a CSV export from Jira, Linear or a spreadsheet.

An epic becomes a story, and a sub-task becomes a step in its parent's description.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from wakeful.backlogs.csv_rows import Row, read_rows
from wakeful.backlogs.fields import set_field, set_tool_priority
from wakeful.backlogs.headings import read_heading
from wakeful.backlogs.parsed_backlog import Entry, ParsedBacklog, Reference, Section
from wakeful.backlogs.references import NO_DEPENDENCY
from wakeful.backlogs.statuses import apply_status, classify
from wakeful.backlogs.titles import split_label
from wakeful.backlogs.translations import EPIC, SUBTASK, fold, split_names
from wakeful.foundation.keys import is_key, make_key
from wakeful.foundation.text import quote

_EPIC = re.compile(r"epic(?: \w+)?:", re.IGNORECASE)
_EPIC_TYPES = split_names("epic, initiative", EPIC)
_SUBTASK_TYPES = split_names("sub-task, subtask", SUBTASK)
_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?")
_ISSUE_KEY = re.compile(r"[A-Z][A-Z0-9_]*-(\d{1,9})")
# Fewer rows than this are too often in falling order by chance.
_ENOUGH_ROWS = 5
_TOTAL = re.compile(r"(?:(?:grand )?totals?|sum):?", re.IGNORECASE)


def read_spreadsheet(text: str, parsed: ParsedBacklog, columns: Sequence[str]) -> None:
    """Add the entries of a CSV file to `parsed`. Raise if it has none."""
    rows: dict[Entry, Row] = {}
    for line, row in read_rows(text, parsed, columns):
        if "title" not in row:
            parsed.warn("untitled", line, "this row has no title, so it is left out.")
            continue
        entry = _make_entry(line, row, parsed)
        parsed.add(entry)
        rows[entry] = row
    if rows and _TOTAL.fullmatch((last := parsed.entries[-1]).title) and not last.id:
        parsed.warn("total", last.line, "this reads as a row of totals, so it is left out.")
        del rows[parsed.entries.pop()]
    if not rows:
        raise parsed.error(None, "there are no tasks under this file's header.")
    _put_in_order(rows, parsed)
    rows = {entry: rows[entry] for entry in parsed.entries}

    by_id = {row["title"]: entry for entry, row in rows.items()}
    by_id |= {row["number"]: entry for entry, row in rows.items() if "number" in row}
    by_id |= {entry.id: entry for entry in rows if entry.id}
    by_id = {f"{name}.0": entry for name, entry in by_id.items() if name.isdigit()} | by_id
    parents = {e: by_id[row["parent"]] for e, row in rows.items() if row.get("parent") in by_id}
    for entry, row in rows.items():
        if entry.state == "open" and entry not in parents:
            _warn_of_lost_parent(row, entry.line, parsed)
    _add_links(rows, by_id, parsed)
    _group_rows(rows, parents, parsed)
    for entry, row in rows.items():
        if entry.state == "open":
            apply_status(entry, _combine_status(row), parsed)
    _fold_subtasks(parents)


def _make_entry(line: int, row: Row, parsed: ParsedBacklog) -> Entry:
    entry = Entry(" ".join(row["title"].split()), line)
    if "id" in row:
        row["id"] = row["id"].removeprefix("#")
        entry.id = row["id"] if is_key(row["id"]) else make_key(row["id"])
    else:
        entry.label, entry.title = split_label(entry.title)
    criteria = "criteria" in row and f"Acceptance criteria: {row.pop('criteria')}"
    parts = (row.pop("description", None), criteria, row.pop("notes", None))
    entry.description = "\n\n".join(part for part in parts if part)
    if (state := classify(_combine_status(row))) in ("done", "dropped"):
        entry.state = "done" if state == "done" else "skipped"
    elif _is_epic(row):
        entry.state = "alias"
    elif "maybe epic" in row:
        message = f"the column {quote(row['maybe epic'])} calls this an epic, but is not read."
        parsed.warn("epic", line, f"{message} To make it a story, give --column type=NAME.")
    for name in ("after", "module", "check", "allow", "coder"):
        if name in row:
            set_field(entry, name, row[name], line, parsed)
    set_tool_priority(entry, row.get("priority", ""), parsed)
    return entry


def _warn_of_lost_parent(row: Row, line: int | None, parsed: ParsedBacklog) -> None:
    if not NO_DEPENDENCY.fullmatch(row.get("parent", "")):
        message = f"the parent {quote(row['parent'])} is not in this file"
    elif fold(row.get("type", "")) in _SUBTASK_TYPES:
        message = 'this sub-task has no parent in a column such as "Parent"'
    else:
        return
    parsed.warn("parent", line, f"{message}, so it is read as a task of its own.")


def _put_in_order(rows: dict[Entry, Row], parsed: ParsedBacklog) -> None:
    """Sort the entries by rank. With none, reverse an export that is sorted newest first."""
    if any("rank" in row for row in rows.values()):
        parsed.entries.sort(key=lambda entry: _position(rows[entry].get("rank", "")))
        return
    keys = [_ISSUE_KEY.fullmatch(entry.id or "") for entry in rows]
    numbers = [int(key[1]) for key in keys if key]
    if len(numbers) == len(rows) >= _ENOUGH_ROWS and all(a > b for a, b in pairwise(numbers)):
        parsed.entries.reverse()
        message = "the rows go from the newest issue to the oldest, so they are read bottom first."
        parsed.warn("order", None, f'{message} To choose the order, add a "Rank" column.')


def _position(rank: str) -> tuple[int, float, str]:
    """Return where a rank sorts: numbers by value, Jira's ranks as text, and other rows last."""
    if _NUMBER.fullmatch(rank):
        return 0, float(rank.replace(",", ".")), ""
    return (1, 0, rank) if rank[1:2] == "|" else (2, 0, "")


def _is_epic(row: Row) -> bool:
    if "type" in row:
        return fold(row["type"]) in _EPIC_TYPES
    return bool(_EPIC.match(row["title"]))


def _combine_status(row: Row) -> str:
    """Return a single status for a row, whose tracker may spread it over several columns."""
    status = row.get("status", "")
    if classify(row.get("resolution", "")) == "dropped" or classify(status) == "dropped":
        return "cancelled"
    # The "done" and "dropped" columns may hold a date, a tick or a word.
    done = row.get("done", "")
    if classify(done) == "done" or (classify(done) is None and _is_date(done)):
        return "done"
    if classify(status) != "done" and classify(row.get("dropped", "")) != "open":
        return "cancelled"
    # Jira files each of a team's own statuses under "To Do", "In Progress" or "Done".
    if classify(row.get("category", "")) == "done" or classify(row.get("resolution", "")) == "done":
        return "done"
    return status or (f"done = {done}" if classify(done) is None else done)


def _is_date(text: str) -> bool:
    return sum(character.isdigit() for character in text) >= 4


def _add_links(rows: dict[Entry, Row], by_id: dict[str, Entry], parsed: ParsedBacklog) -> None:
    """Turn the "blocks" and "blocked by" columns into dependencies.

    An unknown name is only a warning, since a link may point to an issue that was not exported.
    """
    for entry, row in rows.items():
        for name in filter(None, map(str.strip, row.get("blocked by", "").split(","))):
            blocker = by_id.get(name)
            if not blocker or blocker.state != "skipped":
                text = (blocker and blocker.id) or name
                entry.after.append(Reference(text, entry.line, required=False))
        for name in filter(None, map(str.strip, row.get("blocks", "").split(","))):
            if name in by_id and entry.id and entry.state != "skipped":
                by_id[name].after.append(Reference(entry.id, entry.line, required=False))
            elif entry.state == "open" and classify(name) != "open":
                message = f'"{entry.title}" blocks {quote(name)}, which is not an id in this file.'
                parsed.warn("blocks", entry.line, message)


def _group_rows(rows: dict[Entry, Row], parents: dict[Entry, Entry], parsed: ParsedBacklog) -> None:
    """Put each row in the story of its epic or its story column.

    The children of epics are removed from `parents`, which leaves only sub-tasks there.
    """
    epics = {e: Section(e.title, text=[e.description]) for e, row in rows.items() if _is_epic(row)}
    members: dict[Entry, list[Entry]] = {epic: [] for epic in epics}
    named: dict[str, Section] = {}
    for entry, row in rows.items():
        if (parent := parents.get(entry)) in epics:
            del parents[entry]
            entry.section = epics[parent]
            entry.after += parent.after
            members[parent].append(entry)
        elif story := row.get("story"):
            if story not in named:
                heading = read_heading(story)
                named[story] = Section(heading.title, draft=heading.state.endswith("draft"))
            entry.section = named[story]
    for epic, entries in members.items():
        epic.alias_for = entries
        if not entries and epic.state == "alias":
            message = "this epic has no issues in the file, so it is left out."
            parsed.warn("epic", epic.line, message)


def _fold_subtasks(parents: dict[Entry, Entry]) -> None:
    """Make each sub-task a step of its outermost open parent. If it has none, it stays a task."""
    outermost: dict[Entry, Entry] = {}
    steps: dict[Entry, list[str]] = {}
    for entry in parents:
        path, owner = {entry: None}, entry
        while (parent := parents.get(owner)) and parent.state == "open" and parent not in path:
            owner = outermost.get(parent, parent)
            path[parent] = None
        outermost |= dict.fromkeys(path, owner)
    for entry in parents:
        owner = outermost[entry]
        if owner is entry or entry.state == "skipped":
            continue
        name = f"{entry.id or ''} {entry.title}".strip()
        if entry.state == "done":
            step = f"- [x] {name}"
        elif entry.draft and not owner.draft:
            step = f"- Not part of this task: {name}"
        else:
            step = f"- [ ] {name}\n{entry.description}".strip().replace("\n", "\n  ")
            owner.after += [reference._replace(required=False) for reference in entry.after]
            entry.state, entry.alias_for = "alias", [owner]
        steps.setdefault(owner, []).append(step)
    for owner, lines in steps.items():
        owner.description = "\n".join([owner.description, "", *lines]).strip()
