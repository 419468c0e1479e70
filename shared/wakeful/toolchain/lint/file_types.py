"""Turns pre-commit's names for kinds of file, such as `python` or `binary`, into regexes."""

import re

from identify.extensions import EXTENSIONS, NAMES

_NOTHING = "(?!)"


def files_of_type(name: str) -> str:
    """Return a regex for the paths of such files. Their content and modes are not considered."""
    if name in ("file", "non-executable"):
        return ""
    if name == "text":
        return f"^(?!.*({files_of_type('binary')}))"
    suffixes = [rf"\.{re.escape(suffix)}" for suffix, tags in EXTENSIONS.items() if name in tags]
    files = [f"(^|/){re.escape(file)}" for file, tags in NAMES.items() if name in tags]
    return f"(?i:{'|'.join([*suffixes, *files]) or _NOTHING})$"
