"""Reads and shows sizes, such as 512 MB, 4 GB or 75%."""

import re

_UNITS = {"M": 2**20, "G": 2**30, "T": 2**40}
_SIZE = re.compile(r"(\d{1,7}(?:\.\d{1,3})?) ?(?:([MGT])(?:I?B)?|%)", re.ASCII)


def read_size(value: object) -> str:
    """Read a size or a percentage, and return it as it is stored."""
    found = _SIZE.fullmatch(str(value).strip().upper())
    if not found or float(found[1]) < 0.001 or (not found[2] and float(found[1]) > 100):
        raise ValueError("a size such as 512MB or 4GB, or a share such as 75%")
    return found[1] + (f"{found[2]}B" if found[2] else "%")


def size_in_bytes(size: str | None, whole: int, *, least: int = 1) -> int | None:
    """Return a stored size in bytes. A percentage is of `whole`, but is no less than `least`."""
    if not (found := _SIZE.fullmatch(size or "")):
        return None
    number = float(found[1])
    return int(number * _UNITS[found[2]]) if found[2] else max(int(whole * number / 100), least)


def format_size(size: int) -> str:
    unit = "G" if size >= _UNITS["G"] else "M"
    return f"{size / _UNITS[unit]:,.1f}".removesuffix(".0") + f" {unit}B"
