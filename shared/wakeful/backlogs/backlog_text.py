"""Find the file or folder that a backlog's path means, and read a file's text."""

from contextlib import suppress
from pathlib import Path

from wakeful.backlogs.parsed_backlog import ParsedBacklog
from wakeful.foundation.errors import InvalidError
from wakeful.foundation.text import normalize_text
from wakeful.schemas.backlog import MAX_BYTES
from wakeful.schemas.backlog_validation import too_large

# Where Beads, Taskmaster, Spec Kit and the like, Ralph and Backlog.md keep tasks in their folders.
_INSIDE_FOLDER = ("issues.jsonl", "tasks/tasks.json", "tasks.json", "tasks.md", "prd.json", "tasks")


def locate_backlog(path: Path) -> Path:
    """Return where the tasks are in a tool's folder, or else the path itself.

    This gives a backlog one name, whether the user says `backlog` or `backlog/tasks`.
    """
    with suppress(OSError):
        return next((path / name for name in _INSIDE_FOLDER if (path / name).exists()), path)
    return path


def is_folder(path: Path) -> bool:
    """Return whether a path is a folder. If it cannot be examined, `read_text` reports why."""
    with suppress(OSError):
        return path.is_dir()
    return False


def read_text(parsed: ParsedBacklog) -> str:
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
