"""Reads a coder that is written as `NAME`, `NAME:MODEL` or `command:SHELL`."""

import re

from wakeful.settings import values

WORKING_CODERS = ("claude", "codex", "gemini", "opencode", "aider", "builtin")

_NAME_AND_MODEL = re.compile(
    rf"({'|'.join(WORKING_CODERS)})(?: *: *([a-z0-9][\w./:@+\[\]-]{{0,199}}))?", re.I | re.ASCII
)
_FORMS = f"NAME, NAME:MODEL or command:SHELL, where NAME is one of {', '.join(WORKING_CODERS)}"


def read_named_coder(text: str) -> str | None:
    """Return the stored form of `NAME` or `NAME:MODEL`, or None for other text, such as a command.

    A model's name is one word, because it may come from a backlog and goes into a command line.
    """
    if not (match := _NAME_AND_MODEL.fullmatch(text.strip())):
        return None
    return ":".join(filter(None, (match[1].lower(), match[2])))


def read_coder(value: object) -> str:
    """Read a setting that names one coder, in any of the three forms."""
    if isinstance(value, str):
        name, _, shell = value.partition(":")
        if name.strip().lower() == "command" and shell.strip():
            return f"command:{values.text(shell)}"
        if named := read_named_coder(value):
            return named
    raise ValueError(_FORMS)


def read_coders(value: object) -> list[str]:
    """Read a list of coders. One text may also hold several names, with commas between them."""
    items = value if isinstance(value, list | tuple) else [value]
    coders: list[str] = []
    for item in items:
        names = [read_named_coder(part) for part in str(item).split(",")]
        try:
            coders += filter(None, names) if all(names) else [read_coder(item)]
        except ValueError:
            raise ValueError(f"a list of coders, each written {_FORMS}") from None
    return list(dict.fromkeys(coders))
