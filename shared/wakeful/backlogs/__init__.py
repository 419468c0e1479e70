"""Read a backlog: Markdown, CSV, or the files of Taskmaster, Ralph, Beads or Backlog.md.

Reading has two stages. First a reader, such as `markdown` or `beads`, records what the file says
in a `ParsedBacklog`. Then `assemble` assigns keys, resolves dependencies and builds the `Backlog`
that the api imports. `issues` does the same for the issues of a forge or a tracker.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from wakeful.backlogs.assemble import assemble
from wakeful.backlogs.backlog_md import read_backlog_md
from wakeful.backlogs.backlog_text import is_folder, locate_backlog, read_text
from wakeful.backlogs.beads import read_beads
from wakeful.backlogs.markdown import read_markdown
from wakeful.backlogs.parsed_backlog import ParsedBacklog
from wakeful.backlogs.ralph import find_stories, read_ralph
from wakeful.backlogs.spreadsheet import read_spreadsheet
from wakeful.backlogs.taskmaster import read_taskmaster
from wakeful.foundation.errors import InvalidError
from wakeful.foundation.gc_tuning import collector_paused
from wakeful.foundation.keys import make_key
from wakeful.schemas.backlog import Backlog
from wakeful.schemas.backlog_validation import validate


@dataclass(frozen=True)
class ParseResult:
    backlog: Backlog
    warnings: list[str]


@collector_paused()
def read_backlog(
    path: Path,
    *,
    source: str | None = None,
    in_order: bool = False,
    for_project: bool = False,
    columns: Sequence[str] = (),
) -> ParseResult:
    """Read and validate a backlog file, and return it with any warnings for the user.

    With `in_order`, each task comes after the one before it. With `for_project`, an `after` that
    names no task in the file is not an error: the api looks for it among the project's tasks.
    `columns` name the columns of a CSV file, each in the form `status=Estado`.
    """
    path = locate_backlog(path)
    parsed = _parse_file(ParsedBacklog(path, for_project=for_project), columns)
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


def _parse_file(parsed: ParsedBacklog, columns: Sequence[str] = ()) -> ParsedBacklog:
    suffix = parsed.path.suffix.lower()
    if columns and suffix not in (".csv", ".tsv"):
        raise parsed.error(None, "--column is only for a CSV file.")
    if is_folder(parsed.path):
        read_backlog_md(parsed)
        return parsed
    text = read_text(parsed)
    if suffix in (".csv", ".tsv"):
        read_spreadsheet(text, parsed, columns)
    elif suffix == ".jsonl":
        read_beads(text, parsed)
    elif suffix != ".json":
        read_markdown(text, parsed)
    elif ralph := find_stories(text):
        read_ralph(*ralph, parsed)
    else:
        read_taskmaster(text, parsed)
    return parsed
