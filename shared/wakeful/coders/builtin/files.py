"""Reads and writes files for the builtin coder's tools.

This code runs outside the sandbox, so it checks that every path is inside the checkout. None of the
job's processes is alive between two commands, so nothing can swap a path after the check.
"""

import os
from pathlib import Path

from wakeful.coders.safe_open import open_regular
from wakeful.foundation.text import counted

MAX_BYTES = 8 * 1024 * 1024


class ToolError(Exception):
    """A mistake in a tool call. The model gets the message, and can try something else."""


def resolve_inside(tree: Path, name: str) -> Path:
    """Resolve a path, following symlinks, and raise ToolError if it leaves the checkout."""
    root = Path(os.path.realpath(tree))
    path = Path(os.path.realpath(root / name))
    if not path.is_relative_to(root):
        raise ToolError(f"{name} is outside the checkout. Give a path within it.")
    return path


def read(tree: Path, name: str, first: int, lines: int, characters: int) -> str:
    """Return a folder's listing, or a file's numbered lines from `first`, within both limits."""
    path = resolve_inside(tree, name)
    if path.is_dir():
        entries = sorted(entry.name + "/" * entry.is_dir() for entry in path.iterdir())
        return "\n".join(entry for entry in entries if entry != ".git/") or "The folder is empty."
    text = _read_text(path)
    if not text:
        return "The file is empty."
    all_lines = text.removesuffix("\n").split("\n")
    if first > len(all_lines):
        raise ToolError(f"{name} has only {len(all_lines)} lines.")
    shown: list[str] = []
    for number, line in enumerate(all_lines[first - 1 : first - 1 + lines], first):
        characters -= len(line) + 8
        if shown and characters < 0:
            break
        shown.append(f"{number}\t{line.removesuffix(chr(13))}")
    if (next_line := first + len(shown)) <= len(all_lines):
        shown.append(f"[The file has {len(all_lines)} lines. Go on with offset {next_line}.]")
    return "\n".join(shown)


def write(tree: Path, name: str, content: str) -> str:
    path = resolve_inside(tree, name)
    if path.exists() and not path.is_file():
        raise ToolError(f"{name} is not a regular file.")
    data = content.encode(errors="surrogateescape")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return f"Wrote {name}."


def edit(tree: Path, name: str, old: str, new: str, everywhere: bool) -> str:
    """Replace `old` with `new`. Unless `everywhere` is set, `old` must occur exactly once."""
    text = _read_text(resolve_inside(tree, name))
    if not old:
        raise ToolError("`old` is empty. To make or replace a whole file, use write.")
    # `read` hides carriage returns, so the model leaves them out of its edits.
    if "\r\n" in text and (old not in text or "\n" not in old):
        old, new = (part.replace("\r\n", "\n").replace("\n", "\r\n") for part in (old, new))
    matches = text.count(old)
    if matches == 0:
        raise ToolError(f"`old` is not in {name}. Read the file, and copy the text exactly.")
    if matches > 1 and not everywhere:
        raise ToolError(f"`old` is in {name} {matches} times. Add lines around it, or set `all`.")
    write(tree, name, text.replace(old, new))
    return f"Changed {counted(matches, 'place')} in {name}."


def _read_text(path: Path) -> str:
    with open_regular(path) as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES or b"\0" in data:
        raise ToolError("The file is binary or very large. Use the terminal for it.")
    return data.decode(errors="surrogateescape")
