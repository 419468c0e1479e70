"""The rows of a CSV file, by what their columns mean."""

import csv
import re
from collections.abc import Iterator
from itertools import islice

from wakeful.backlogs.parsed_backlog import ParsedBacklog
from wakeful.foundation.errors import InvalidError
from wakeful.foundation.text import quote

# Where a file has several columns for one meaning, the first named here is read.
_HEADERS = {
    "title": "summary, title, task name, task title, task, subject, name, user story, item, "
    "feature, story",
    "id": "issue key, key, id, task id, issue id, identifier, #",
    "number": "issue id",
    "type": "issue type, work type, type",
    "status": "status, state, task status",
    "category": "status category",
    "resolution": "resolution",
    "done": "done, completed, complete, completed at, finished",
    "dropped": "canceled, cancelled, archived",
    "parent": "parent, parent id, parent key, parent issue, custom field epic link, epic link",
    "story": "story, epic, parent summary, section, project milestone, milestone, phase, project",
    "blocks": "outward issue link blocks, blocks, blocking",
    "blocked by": "inward issue link blocks, blocked by",
    "after": "after, depends on, dependencies, predecessors",
    "description": "description, task description, details, body",
    "notes": "notes, note",
    "criteria": "acceptance criteria, custom field acceptance criteria, definition of done",
    "priority": "priority",
    "module": "module",
    "check": "check",
    "allow": "allow",
}
# Each row of these takes its value from the first column that is filled.
_FALL_THROUGH = ("parent", "story", "dropped")
_LINE = re.compile(r".*\n|.+")
# Exports put an apostrophe before text that a spreadsheet would run as a formula.
_FORMULA_GUARD = re.compile(r"'(?=[-+=@>])")
_ROWS_ABOVE_HEADER = 20

Row = dict[str, str]


def read_rows(text: str, plan: ParsedBacklog) -> Iterator[tuple[int, Row]]:
    """Each row that is not empty, with the number of its first line."""
    delimiter, header_line, header = _find_header(text, plan)
    names = [_name(cell) for cell in header]
    columns = {meaning: found for meaning in _HEADERS if (found := _columns(meaning, names))}
    read = {index for indexes in columns.values() for index in indexes}
    has_status = bool(columns.keys() & {"status", "category", "resolution", "done"})
    unread = {} if has_status else {n: name for n, name in enumerate(header) if n not in read}
    for line, cells in _records(text, delimiter, plan):
        if line <= header_line or cells == header or not any(cell.strip() for cell in cells):
            continue
        if cells == ["```"]:  # The end of the code block in which a chat gave the table.
            continue
        if any(cell.strip() for cell in cells[len(header) :]):
            fault = f"this row has {len(cells)} cells, and the header has {len(header)}."
            raise plan.error(line, f'{fault} Put quotes around text that holds "{delimiter}".')
        _refuse_hidden_status(cells, unread, line, plan)
        row = {}
        for meaning, indexes in columns.items():
            values = [value for n in indexes if n < len(cells) and (value := _cell(cells[n]))]
            if values:
                row[meaning] = values[0] if meaning in _FALL_THROUGH else ", ".join(values)
        yield line, row


def is_task_table(line: str) -> bool:
    """Whether a line is the header of a Markdown table that numbers tasks or tracks them."""
    names = [_name(cell) for cell in line.split("|")] if line.startswith("|") else []
    titled = any(names[index] != "name" for index in _columns("title", names))
    return titled and bool(_columns("id", names) or _columns("status", names))


def _refuse_hidden_status(
    cells: list[str], unread: dict[int, str], line: int, plan: ParsedBacklog
) -> None:
    """Under a header that is not known, "Done" would go unseen and the work be done again."""
    for index, cell in enumerate(cells):
        if index in unread and cell.strip().lower() in ("done", "completed", "closed"):
            fault = f"the column {quote(unread[index])} says {quote(cell)}, and is not read."
            raise plan.error(line, f'{fault} Name it "Status", or remove it.')


def _columns(meaning: str, names: list[str]) -> list[int]:
    """Jira repeats a column once for each of its values."""
    present = [name for name in _HEADERS[meaning].split(", ") if name in names]
    wanted = present if meaning in _FALL_THROUGH else present[:1]
    indexes = [index for name in wanted for index, found in enumerate(names) if found == name]
    return [n for n in indexes if meaning != "story" or n not in _columns("title", names)]


def _find_header(text: str, plan: ParsedBacklog) -> tuple[str, int, list[str]]:
    """The row, near the top, that names a title column and most others."""
    best, best_score = None, 0
    for delimiter in ",;\t":
        lines = (found[0] for found in _LINE.finditer(text))
        for number, line in enumerate(islice(lines, _ROWS_ABOVE_HEADER), 1):
            cells = next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True))
            names = [_name(cell) for cell in cells]
            score = len(cells) + 1000 * sum(bool(_columns(meaning, names)) for meaning in _HEADERS)
            if _columns("title", names) and score > best_score:
                best, best_score = (delimiter, number, cells), score
    if best is None:
        fault = 'no column is named "Title" or "Summary". Name the columns in English, including'
        raise plan.error(1, f'{fault} "Status" and "Description" if the file has them.')
    return best


def _records(text: str, delimiter: str, plan: ParsedBacklog) -> Iterator[tuple[int, list[str]]]:
    lines = (found[0] for found in _LINE.finditer(text))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise _malformed(error, line, plan) from None


def _malformed(error: csv.Error, line: int, plan: ParsedBacklog) -> InvalidError:
    if "field limit" in str(error):
        return plan.error(
            line, "a cell is far over the limit of 64 KiB, or its quote never closes."
        )
    advice = "Close each quoted cell, and double any quote inside it."
    return plan.error(line, f"the quotes in this row do not pair up. {advice}")


def _name(header: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", header.lower())) or header.strip()


def _cell(text: str) -> str:
    text = text.strip()
    return text[1:] if _FORMULA_GUARD.match(text) else text
