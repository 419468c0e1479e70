"""Errors whose message is written for a person."""

import difflib
from collections.abc import Iterable


class WakefulError(Exception):
    """Something that a person can act on. The message says what happened and what to do."""


class InvalidError(WakefulError):
    """Input that can never be right: HTTP 400, exit status 2."""


class NotFoundError(WakefulError):
    """A name that names nothing: HTTP 404."""


class ConflictError(WakefulError):
    """A request that the present state refuses: HTTP 409."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence, with its leading space, that suggests the nearest known word; or nothing."""
    nearest = difflib.get_close_matches(word, list(known), n=1)
    return f' Did you mean "{nearest[0]}"?' if nearest else ""
