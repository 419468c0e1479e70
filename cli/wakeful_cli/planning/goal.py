"""Reads the goal that the user gave: a sentence, or the name of a file."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from wakeful.foundation.errors import InvalidError
from wakeful.foundation.text import is_storable, normalize_text, quote

MAX_BYTES = 256 * 1024
"""The limit of a goal, of a backlog to review, and of the coder's answer."""
_FILE_NAME = re.compile(r"\S*/\S*|\S+\.\w{1,8}")


@dataclass(frozen=True)
class Goal:
    text: str
    file: Path | None = None


def read_goal(argument: str) -> Goal:
    """Return the file's text if the argument names a file, and otherwise the argument itself."""
    # Unlike pathlib, these do not raise for a sentence that is too long to be a file's name.
    if os.path.isdir(argument):  # noqa: PTH112
        raise InvalidError(f"{argument} is a folder. Give a sentence, or one file.")
    # A misspelt file name must not be planned as if it were a sentence.
    if os.path.exists(argument) or _FILE_NAME.fullmatch(argument):  # noqa: PTH110
        return Goal(_read_file(Path(argument)), Path(argument))
    if not is_storable(argument):
        raise InvalidError("The goal is not UTF-8 text.")
    if not (text := normalize_text(argument).strip()):
        raise InvalidError('The goal is empty. Say what you want, as in "Add a CSV export".')
    return Goal(text)


def _read_file(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InvalidError(f"Cannot read the goal {quote(str(path))}: {error.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise InvalidError(
            f"{path} is larger than {MAX_BYTES >> 10} KiB, the limit for a goal. Commit it, and "
            "name it in a sentence that says which part to plan."
        )
    text = data.decode("utf-8-sig", errors="surrogateescape")
    if not is_storable(text):
        raise InvalidError(
            f"{path} is not UTF-8 text. Save it as plain text or Markdown, in UTF-8."
        )
    if not (text := normalize_text(text).strip()):
        raise InvalidError(f"{path} is empty. Write the goal in it.")
    return text
