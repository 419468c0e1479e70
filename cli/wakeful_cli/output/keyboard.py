"""Asks a person at a terminal for one key, or for a line of text."""

import os
import select
import termios
import tty
from collections.abc import Collection, Iterator
from contextlib import contextmanager

import click

from wakeful_cli.output import terminal
from wakeful_cli.output.terminal import Line

_CTRL_D = "\x04"
_PASTE_SECONDS = 0.05


def read_key(prompt: Line, keys: Collection[str]) -> str:
    """Wait for one of these keys, and return it. Raise EOFError at Ctrl-D.

    What was typed before the prompt is no answer to it. Neither is anything that arrives several
    characters at once, such as an arrow key or pasted text.
    """
    with _unbuffered(termios.TCSAFLUSH):
        click.echo(terminal.render(prompt), nl=False)
        while (key := os.read(0, 4096).decode(errors="replace").lower()) not in keys:
            if key in ("", _CTRL_D):
                raise EOFError
    click.echo(key.strip())
    return key


def confirm(question: str) -> bool:
    return read_key(f"{question} [y/N] ", ("y", "n", "q", "\n")) == "y"


def read_text(prompt: str) -> str:
    """Read a line, with the usual editing keys. Text that is pasted may have several lines."""
    import readline  # noqa: F401  # Importing it gives `input` its editing keys.

    text = input(prompt)
    with _unbuffered(termios.TCSANOW):
        pasted = b""
        while select.select([0], [], [], _PASTE_SECONDS)[0] and (more := os.read(0, 4096)):
            pasted += more
    rest = pasted.decode(errors="replace").replace("\r\n", "\n").replace("\r", "\n")
    terminal.echo(*terminal.indent(rest, "  "))
    return f"{text}\n{rest}".strip()


@contextmanager
def _unbuffered(when: int) -> Iterator[None]:
    """Have the terminal pass on each key at once, and not show it. Ctrl-C still interrupts."""
    before = termios.tcgetattr(0)
    try:
        tty.setcbreak(0, when)
        yield
    finally:
        termios.tcsetattr(0, termios.TCSANOW, before)
