"""Prints text, tables and JSON.

Titles, logs and findings are untrusted. Control characters are removed or escaped here, so that no
such text can control the terminal.
"""

import os
import re
from collections.abc import Iterable, Sequence
from typing import Literal

import click

from wakeful.foundation.text import one_line, plain
from wakeful_cli.global_options import global_options

Tone = Literal["plain", "strong", "faint", "good", "bad", "warning", "command"]
Span = str | tuple[str, Tone]
Line = Span | list[Span]

_SGR = {"strong": 1, "faint": 2, "bad": 31, "good": 32, "warning": 33, "command": 36}
# JSON escapes the other control characters by itself.
_UNESCAPED = re.compile("[\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_WIDEST_PADDING = 40


def render(line: Line) -> str:
    """Remove control characters from a line, and colour it. `click.echo` drops colour in a pipe."""
    coloured = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return "".join(
        f"\x1b[{_SGR[tone]}m{plain(text)}\x1b[0m"
        if coloured and text and tone in _SGR
        else plain(text)
        for text, tone in map(_with_tone, line if isinstance(line, list) else [line])
    )


def echo(*lines: Line) -> None:
    """Print lines for the user: on standard output, or on standard error with --json."""
    if lines:
        click.echo("\n".join(map(render, lines)), err=global_options().json)


def warn(*messages: str) -> None:
    for message in messages:
        click.echo(render([("Warning: ", "warning"), message]), err=True)


def print_error(message: str) -> None:
    click.echo(render([("Error: ", "bad"), message]), err=True)


def print_result(document: object, *lines: Line) -> None:
    """Print a command's result: the document with --json, and otherwise the lines."""
    if global_options().json:
        print_json(document)
    else:
        echo(*lines)


def print_json(document: object, *, indent: int = 2) -> None:
    import msgspec

    text = msgspec.json.format(msgspec.json.encode(document), indent=indent).decode()
    click.echo(_UNESCAPED.sub(lambda match: f"\\u{ord(match[0]):04x}", text).encode())


def table(header: Sequence[str], rows: Iterable[Sequence[Span]], margin: str = "") -> list[Line]:
    """Lay out a table. Rows are never wrapped or cut, so that grep and copying work."""
    from rich.cells import cell_len

    titles: list[Span] = [(title.upper(), "faint") for title in header]
    cells = [[(one_line(t), tone) for t, tone in map(_with_tone, row)] for row in [titles, *rows]]
    widths = [
        min(max(cell_len(text) for text, _ in column), _WIDEST_PADDING)
        for column in zip(*cells, strict=True)
    ]
    lines: list[Line] = []
    for row in cells:
        while len(row) > 1 and not row[-1][0]:
            row.pop()
        padded: list[Span] = [
            (f"{text}{' ' * (width - cell_len(text))}  ", tone)
            for (text, tone), width in zip(row[:-1], widths, strict=False)
        ]
        lines.append([margin, *padded, row[-1]])
    return lines


def indent(text: str, prefix: str = "    ") -> list[Line]:
    """Prefix each line of untrusted text, so that none can be mistaken for our own output."""
    return [f"{prefix}{line}".rstrip() for line in plain(text).strip("\n").splitlines()]


def _with_tone(span: Span) -> tuple[str, Tone]:
    return (span, "plain") if isinstance(span, str) else span
