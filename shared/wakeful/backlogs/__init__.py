"""Read a backlog file: Markdown, CSV or Taskmaster JSON.

Reading has two stages. First a reader (`markdown`, `spreadsheet` or `taskmaster`) records what the
file says in a `ParsedBacklog`. Then `assemble` assigns keys, resolves dependencies and builds the
`Backlog` that the api imports. `issues` does the same for a forge's issues.
"""

from dataclasses import dataclass
from pathlib import Path

from wakeful.backlogs.assemble import assemble
from wakeful.backlogs.markdown import read_markdown
from wakeful.backlogs.parsed_backlog import ParsedBacklog
from wakeful.backlogs.spreadsheet import read_spreadsheet
from wakeful.backlogs.taskmaster import read_taskmaster
from wakeful.foundation.errors import InvalidError
from wakeful.foundation.gc_tuning import collector_paused
from wakeful.foundation.keys import make_key
from wakeful.foundation.text import normalize_text
from wakeful.schemas.backlog import MAX_BYTES, Backlog
from wakeful.schemas.backlog_validation import too_large, validate

_READERS = {".json": read_taskmaster, ".csv": read_spreadsheet, ".tsv": read_spreadsheet}


@dataclass(frozen=True)
class ParseResult:
    backlog: Backlog
    warnings: list[str]


@collector_paused()
def read_backlog(
    path: Path, *, source: str | None = None, in_order: bool = False, for_project: bool = False
) -> ParseResult:
    """Read and validate a backlog file, and return it with any warnings for the user.

    With `in_order`, each task comes after the one before it. With `for_project`, an `after` that
    names no task in the file is not an error: the api looks for it among the project's tasks.
    """
    parsed = _parse_file(ParsedBacklog(path, for_project=for_project))
    backlog = assemble(parsed, source=source or path.name, in_order=in_order)
    validate(backlog, name=str(path))
    return ParseResult(backlog, parsed.warnings())


@collector_paused()
def read_title_keys(path: Path) -> set[str]:
    """Return `make_key` of every title in a file, ticked or not, or none if it cannot be parsed."""
    try:
        parsed = _parse_file(ParsedBacklog(path))
    except InvalidError:
        return set()
    return {make_key(entry.title) for entry in (*parsed.entries, *parsed.not_imported)}


def _parse_file(parsed: ParsedBacklog) -> ParsedBacklog:
    _READERS.get(parsed.path.suffix.lower(), read_markdown)(_read_text(parsed), parsed)
    return parsed


def _read_text(parsed: ParsedBacklog) -> str:
    """Return the file's text with normalized line ends, or raise an error that names the cause."""
    if parsed.path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise parsed.error(None, "this is a workbook. Save its sheet of tasks as CSV, in UTF-8.")
    try:
        with parsed.path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InvalidError(f"Cannot read the backlog {parsed.path}: {error.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise too_large(str(parsed.path))
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise parsed.error(line, "this is not UTF-8 text. Save the file as UTF-8.") from None
    if (nul := text.find("\0")) >= 0:
        line = text.count("\n", 0, nul) + 1
        raise parsed.error(line, "there is a NUL character here. Save the file as UTF-8 text.")
    return normalize_text(text)
