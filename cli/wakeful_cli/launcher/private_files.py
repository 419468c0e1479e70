"""Files and folders that only their owner can read."""

import os
import secrets
import tempfile
from pathlib import Path
from typing import BinaryIO


def make_folder(path: Path) -> Path:
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


def write(path: Path, text: str, *, durable: bool = True) -> None:
    """Replace a file atomically. With `durable`, sync its contents to disk first."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent, prefix=".new-", delete=False) as draft:
        try:
            draft.write(text)
            draft.flush()
            if durable:
                os.fsync(draft.fileno())
            Path(draft.name).replace(path)
        finally:
            Path(draft.name).unlink(missing_ok=True)


def read(path: Path) -> str:
    """Return the file's text, stripped, or "" if there is no such file."""
    try:
        return path.read_text(errors="replace").strip()
    except FileNotFoundError:
        return ""


def append_to(path: Path) -> BinaryIO:
    return os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "ab")


def secret(path: Path) -> str:
    """Return the secret in this file, and generate one on first use."""
    if not read(path):
        write(path, secrets.token_hex(24) + "\n")
    return read(path)
