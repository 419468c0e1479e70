"""The errors that are shown to the user."""

import difflib
from collections.abc import Iterable
from typing import Self


class WakefulError(Exception):
    """An error that the user can act on. Its message says what happened and what to do."""

    cli_hint = ""
    """A last sentence that names a command or a flag. The dashboard leaves it out."""

    def with_cli_hint(self, hint: str) -> Self:
        self.cli_hint = hint
        return self

    def __str__(self) -> str:
        return f"{super().__str__()} {self.cli_hint}" if self.cli_hint else super().__str__()


class InvalidError(WakefulError):
    """The input is invalid, whatever the current state: HTTP 400, or exit status 2."""


class NotFoundError(WakefulError):
    """The named thing does not exist: HTTP 404."""


class ConflictError(WakefulError):
    """The request is not possible in the current state: HTTP 409."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Return ' Did you mean "x"?' for the closest known word, or "" if none is close."""
    nearest = difflib.get_close_matches(word, list(known), n=1)
    return f' Did you mean "{nearest[0]}"?' if nearest else ""
