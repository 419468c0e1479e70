"""A live footer: lines that are redrawn at the bottom of the terminal as others scroll above."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from wakeful_cli.global_options import global_options
from wakeful_cli.output import terminal
from wakeful_cli.output.terminal import Line

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text


class Footer:
    def __init__(self) -> None:
        self._console: Console | None = None

    @contextmanager
    def showing(self, lines: Callable[[], list[Line]]) -> Iterator[bool]:
        """Keep `lines()` on screen during the block.

        Yield False if the output is not a terminal.
        """
        stream = sys.stderr if global_options().json else sys.stdout
        if not stream.isatty():
            yield False
            return
        from rich.console import Console
        from rich.live import Live

        self._console = Console(file=stream)
        try:
            with Live(
                console=self._console,
                get_renderable=lambda: _rich_text(lines()),
                refresh_per_second=4,
                transient=True,
            ):
                yield True
        finally:
            self._console = None

    def echo(self, line: Line) -> None:
        """Print a line above the footer."""
        if self._console:
            self._console.print(_rich_text([line]), soft_wrap=True)
        else:
            terminal.echo(line)


def _rich_text(lines: list[Line]) -> "Text":
    from rich.text import Text

    return Text.from_ansi("\n".join(map(terminal.render, lines)), no_wrap=True, overflow="ellipsis")
