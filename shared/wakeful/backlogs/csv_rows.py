"""Find the header of a CSV file, and read each row into a dict keyed by what its columns mean."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from wakeful.backlogs.parsed_backlog import ParsedBacklog
from wakeful.backlogs.statuses import says_done
from wakeful.backlogs.translations import COLUMNS, CUSTOM_FIELD, EPIC, fold, split_names
from wakeful.foundation.errors import InvalidError, did_you_mean
from wakeful.foundation.text import listed, quote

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
    "parent": "parent, parent id, parent key, parent issue, epic link",
    "story": "story, epic, parent summary, section, project milestone, milestone, phase, project",
    "blocks": "outward issue link blocks, blocks, blocking",
    "blocked by": "inward issue link blocks, blocked by",
    "after": "after, depends on, dependencies, predecessors",
    "description": "description, task description, details, body",
    "notes": "notes, note",
    "criteria": "acceptance criteria, definition of done",
    "priority": "priority",
    "module": "module",
    "check": "check",
    "allow": "allow",
    "coder": "coder",
    "rank": "rank",
}
_NAMES = {
    meaning: split_names(names, COLUMNS.get(meaning, "")) for meaning, names in _HEADERS.items()
}
# Jira writes "Custom field (Rank)". A team's own "Custom field (Status)" is not the status.
for _meaning in ("parent", "criteria", "rank"):
    _NAMES[_meaning] += [
        f"{custom} {name}"
        for custom in split_names("custom field", CUSTOM_FIELD)
        for name in _NAMES[_meaning]
    ]
_LEXORANK = re.compile(r"[012]\|[0-9a-z]{6}:[0-9a-z]*")
_EPIC_WORDS = frozenset(["epic", *EPIC.split(", ")])
# For these meanings every matching column is read, and the first cell that is filled wins.
_FIRST_FILLED = ("parent", "story", "dropped")
_LINE = re.compile(r".*\n|.+")
# Exports put an apostrophe before text that a spreadsheet would run as a formula.
_FORMULA_GUARD = re.compile(r"'(?=[-+=@>])")
_ROWS_ABOVE_HEADER = 20

Row = dict[str, str]


def read_rows(text: str, parsed: ParsedBacklog, named: Sequence[str]) -> Iterator[tuple[int, Row]]:
    """Yield each non-empty row below the header, with the number of its first line.

    `named` are the columns that the user has named, each in the form `status=Estado`.
    """
    chosen = dict(map(_split_choice, named))
    delimiter, header_line, header = _find_header(text, parsed, chosen)
    columns = _map_columns(header, chosen)
    if missing := [name for meaning, name in chosen.items() if meaning not in columns]:
        hint = did_you_mean(missing[0], header)
        raise parsed.error(header_line, f"no column is named {quote(missing[0])}.{hint}")
    used = {index for indexes in columns.values() for index in indexes}
    unused = {n: name for n, name in enumerate(header) if n not in used}
    has_status = bool(columns.keys() & {"status", "category", "resolution", "done"})
    _warn_of_unread(unused, header_line, parsed, has_status=has_status)
    for line, cells in _read_csv(text, delimiter, parsed):
        if line <= header_line or cells == header or not any(cell.strip() for cell in cells):
            continue
        if cells == ["```"]:  # A table copied from a chat may end with a code fence.
            continue
        if any(cell.strip() for cell in cells[len(header) :]):
            message = f"this row has {len(cells)} cells, and the header has {len(header)}."
            raise parsed.error(line, f'{message} Put quotes around text that holds "{delimiter}".')
        if not has_status:
            _refuse_hidden_status(cells, unused, line, parsed)
        row = {}
        # Jira's rank and the word "Epic" are known by their form, whatever their column is called.
        for index, cell in enumerate(cells):
            if index in unused and _LEXORANK.fullmatch(cell):
                row["rank"] = cell
            elif index in unused and "type" not in columns and cell.lower() in _EPIC_WORDS:
                row["maybe epic"] = unused[index]
        for meaning, indexes in columns.items():
            values = [value for n in indexes if n < len(cells) and (value := _clean_cell(cells[n]))]
            if values:
                row[meaning] = values[0] if meaning in _FIRST_FILLED else ", ".join(values)
        yield line, row


def is_task_table(line: str) -> bool:
    """Return whether a line is the header of a Markdown table with titles, and ids or statuses."""
    names = set(map(fold, line.split("|"))) if line.startswith("|") else set()
    # Only the English names count, because 0.1.0 read the lists around other tables.
    titles, others = split_names(_HEADERS["title"]), split_names(_HEADERS["id"], _HEADERS["status"])
    return bool((names - {"name"}).intersection(titles) and names.intersection(others))


def may_be_task_table(line: str) -> bool:
    """Like `is_task_table`, but for a header in any language, which must have a status."""
    names = set(map(fold, line.split("|"))) if line.startswith("|") else set()
    return all((names - {"name"}).intersection(_NAMES[meaning]) for meaning in ("title", "status"))


def _split_choice(choice: str) -> tuple[str, str]:
    """Split `status=Estado` into a meaning and the name of a column."""
    meaning, _, name = choice.partition("=")
    if fold(meaning) not in _HEADERS or not name.strip():
        message = f"--column takes MEANING=NAME, such as status=Estado, and not {quote(choice)}."
        raise InvalidError(f"{message} The meanings are: {', '.join(_HEADERS)}.")
    return fold(meaning), name.strip()


def _warn_of_unread(
    unused: dict[int, str], line: int, parsed: ParsedBacklog, *, has_status: bool
) -> None:
    """Warn if the statuses or Jira's blocking links may be in a column that is not read."""
    names = list(dict.fromkeys(quote(name) for name in unused.values() if name.strip()))
    if names and not has_status:
        message = "no column is recognised as the status, so every row is read as still to do."
        advice = f"If it is one of {listed(names, 8)}, give --column status=NAME."
        parsed.warn("columns", line, f"{message} {advice}")
    if links := [name for name in names if "(blocks)" in name.lower()]:
        message = f"the links in {listed(links)} are not read, since their direction is not known."
        advice = "Give --column blocked-by=NAME for inward links, or blocks=NAME for outward ones."
        parsed.warn("columns", line, f"{message} {advice}")


def _refuse_hidden_status(
    cells: list[str], unused: dict[int, str], line: int, parsed: ParsedBacklog
) -> None:
    """Raise if an unrecognized column says "Done", since that work would otherwise be repeated."""
    for index, cell in enumerate(cells):
        if index in unused and says_done(cell.strip()):
            message = f"the column {quote(unused[index])} says {quote(cell)}, and is not read."
            raise parsed.error(
                line, f'{message} Name it "Status", give --column status=NAME, or remove it.'
            )


def _map_columns(header: list[str], chosen: dict[str, str]) -> dict[str, list[int]]:
    """Return the column indexes for each meaning. A column that the user named has no other."""
    names = [fold(cell) for cell in header]
    taken = set(map(fold, chosen.values()))
    free = ["" if name in taken else name for name in names]
    columns = {meaning: _find_columns(meaning, free) for meaning in _HEADERS}
    for meaning, wanted in chosen.items():
        columns[meaning] = [n for n, name in enumerate(names) if name == fold(wanted)]
    found = {meaning: indexes for meaning, indexes in columns.items() if indexes}
    if "title" not in found | chosen and "description" in found and len(found) > 2:
        found["title"] = found.pop("description")
    return found


def _find_columns(meaning: str, names: list[str]) -> list[int]:
    """Return the indexes of the columns with a meaning. Jira repeats a column for each value."""
    present = sorted(set(names).intersection(_NAMES[meaning]), key=_NAMES[meaning].index)
    wanted = present if meaning in _FIRST_FILLED else present[:1]
    indexes = [index for name in wanted for index, header in enumerate(names) if header == name]
    return [n for n in indexes if meaning != "story" or n not in _find_columns("title", names)]


def _find_header(
    text: str, parsed: ParsedBacklog, chosen: dict[str, str]
) -> tuple[str, int, list[str]]:
    """Return the delimiter, line number and cells of the header.

    The header is the row near the top that has a title column and the most recognized columns.
    """
    best, best_score, untitled = None, 0, []
    for delimiter in ",;\t":
        lines = (match[0] for match in _LINE.finditer(text))
        for number, line in enumerate(islice(lines, _ROWS_ABOVE_HEADER), 1):
            cells = next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True))
            columns = _map_columns(cells, chosen)
            score = len(cells) + 1000 * len(columns)
            if "title" in columns and score > best_score:
                best, best_score = (delimiter, number, cells), score
            elif "title" not in columns and len(columns) > 2:
                untitled.append((number, score))
    # Below a header with no title, a row of the type "Task" or "Feature" looks like a header.
    if best is None or any(number < best[1] and score > best_score for number, score in untitled):
        wanted = quote(chosen["title"]) if "title" in chosen else '"Title" or "Summary"'
        advice = "Name the columns, as in --column title=NAME --column status=NAME."
        raise parsed.error(1, f"no column is named {wanted}. {advice}")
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


def _clean_cell(text: str) -> str:
    text = text.strip()
    return text[1:] if _FORMULA_GUARD.match(text) else text
