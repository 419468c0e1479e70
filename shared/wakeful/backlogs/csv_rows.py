"""Find the header of a CSV file, and read each row into a dict keyed by what its columns mean."""

import csv
import re
from collections.abc import Iterator
from itertools import islice

from wakeful.backlogs.parsed_backlog import ParsedBacklog
from wakeful.foundation.text import quote

# The headers for each meaning. If a file has several of them, the first in this list is read.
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
# For these meanings every matching column is read, and the first cell that is filled wins.
_FIRST_FILLED = ("parent", "story", "dropped")
_LINE = re.compile(r".*\n|.+")
# Exports put an apostrophe before text that a spreadsheet would run as a formula.
_FORMULA_GUARD = re.compile(r"'(?=[-+=@>])")
_ROWS_ABOVE_HEADER = 20

Row = dict[str, str]


def read_rows(text: str, parsed: ParsedBacklog) -> Iterator[tuple[int, Row]]:
    """Yield each non-empty row below the header, with the number of its first line."""
    delimiter, header_line, header = _find_header(text, parsed)
    columns = _map_columns(header)
    used = {index for indexes in columns.values() for index in indexes}
    has_status = bool(columns.keys() & {"status", "category", "resolution", "done"})
    unused = {} if has_status else {n: name for n, name in enumerate(header) if n not in used}
    for line, cells in _read_csv(text, delimiter, parsed):
        if line <= header_line or cells == header or not any(cell.strip() for cell in cells):
            continue
        if cells == ["```"]:  # A table copied from a chat may end with a code fence.
            continue
        if any(cell.strip() for cell in cells[len(header) :]):
            message = f"this row has {len(cells)} cells, and the header has {len(header)}."
            raise parsed.error(line, f'{message} Put quotes around text that holds "{delimiter}".')
        _refuse_hidden_status(cells, unused, line, parsed)
        row = {}
        for meaning, indexes in columns.items():
            values = [value for n in indexes if n < len(cells) and (value := _clean_cell(cells[n]))]
            if values:
                row[meaning] = values[0] if meaning in _FIRST_FILLED else ", ".join(values)
        yield line, row


def is_task_table(line: str) -> bool:
    """Return whether a line is the header of a Markdown table with titles, and ids or statuses."""
    names = [_normalize_header(cell) for cell in line.split("|")] if line.startswith("|") else []
    titled = any(names[index] != "name" for index in _find_columns("title", names))
    return titled and bool(_find_columns("id", names) or _find_columns("status", names))


def _refuse_hidden_status(
    cells: list[str], unused: dict[int, str], line: int, parsed: ParsedBacklog
) -> None:
    """Raise if an unrecognized column says "Done", since that work would otherwise be repeated."""
    for index, cell in enumerate(cells):
        if index in unused and cell.strip().lower() in ("done", "completed", "closed"):
            message = f"the column {quote(unused[index])} says {quote(cell)}, and is not read."
            raise parsed.error(line, f'{message} Name it "Status", or remove it.')


def _map_columns(header: list[str]) -> dict[str, list[int]]:
    """Return the column indexes for each meaning that the header has."""
    names = [_normalize_header(cell) for cell in header]
    return {meaning: indexes for meaning in _HEADERS if (indexes := _find_columns(meaning, names))}


def _find_columns(meaning: str, names: list[str]) -> list[int]:
    """Return the indexes of the columns with a meaning. Jira repeats a column for each value."""
    present = [name for name in _HEADERS[meaning].split(", ") if name in names]
    wanted = present if meaning in _FIRST_FILLED else present[:1]
    indexes = [index for name in wanted for index, header in enumerate(names) if header == name]
    return [n for n in indexes if meaning != "story" or n not in _find_columns("title", names)]


def _find_header(text: str, parsed: ParsedBacklog) -> tuple[str, int, list[str]]:
    """Return the delimiter, line number and cells of the header.

    The header is the row near the top that has a title column and the most recognized columns.
    """
    best, best_score = None, 0
    for delimiter in ",;\t":
        lines = (match[0] for match in _LINE.finditer(text))
        for number, line in enumerate(islice(lines, _ROWS_ABOVE_HEADER), 1):
            cells = next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True))
            columns = _map_columns(cells)
            score = len(cells) + 1000 * len(columns)
            if "title" in columns and score > best_score:
                best, best_score = (delimiter, number, cells), score
    if best is None:
        message = 'no column is named "Title" or "Summary". Name the columns in English, including'
        raise parsed.error(1, f'{message} "Status" and "Description" if the file has them.')
    return best


def _read_csv(text: str, delimiter: str, parsed: ParsedBacklog) -> Iterator[tuple[int, list[str]]]:
    lines = (match[0] for match in _LINE.finditer(text))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            message = "a cell is far over the limit of 64 KiB, or its quote never closes."
            raise parsed.error(line, message) from None
        advice = "Close each quoted cell, and double any quote inside it."
        raise parsed.error(line, f"the quotes in this row do not pair up. {advice}") from None


def _normalize_header(header: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", header.lower())) or header.strip()


def _clean_cell(text: str) -> str:
    text = text.strip()
    return text[1:] if _FORMULA_GUARD.match(text) else text
