"""A statement of source code, in a form that is the same for every language."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["function", "class", "handler", "condition", "block", "declaration", "action"]
"""A handler is an `except`, a `catch` or Go's `if err != nil`. A block, such as `try`, only groups
statements, and a declaration, such as an import or a type, only introduces a name."""


@dataclass(eq=False)
class CodeStatement:
    """A statement or a function. Lines count from 1, and columns from 0."""

    kind: Kind
    line: int
    column: int
    last_line: int
    """The last line of the statement, including the statements inside it."""
    tokens: tuple[str, ...]
    """Its own code, without comments, type annotations or the statements inside it."""
    parent: "CodeStatement | None" = field(repr=False)
    name: str = ""
    """The name of a function or class."""
    children: list["CodeStatement"] = field(default_factory=list)

    @property
    def text(self) -> str:
        """The tokens as one line, with a space only between two words."""
        return re.sub(r"(?<=\w)\0(?=\w)", " ", "\0".join(self.tokens)).replace("\0", "")

    @property
    def function(self) -> "CodeStatement | None":
        """The innermost function that contains the statement."""
        return next((outer for outer in self.ancestors() if outer.kind == "function"), None)

    def ancestors(self) -> Iterator["CodeStatement"]:
        outer = self.parent
        while outer:
            yield outer
            outer = outer.parent


@dataclass(frozen=True)
class Source:
    """A parsed file."""

    statements: list[CodeStatement]
    """Every statement, at any depth, in the order of the text."""
    comments: list[tuple[int, str]]
    """Each comment and docstring, after the number of its first line."""
    code: str
    """Equal for two files if they differ only in comments and layout."""
