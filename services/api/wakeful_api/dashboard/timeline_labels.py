"""Places a label above each bar of the timeline, and makes the drawing wide enough for them."""

from collections.abc import Mapping, Sequence
from uuid import UUID

MAX_CHARACTERS = 20
_CHARACTER_WIDTH, _GAP = 6.7, 8
_WIDTHS = (240, 480, 960, 1920, 3840, 7680, 15360)
_MAX_ROWS = 3

Label = tuple[UUID, float, str]
"""An attempt, where its bar begins as a percentage, and its text."""


def place_labels(lanes: Sequence[Sequence[Label]]) -> tuple[int, Mapping[UUID, int]]:
    """Return the least width in pixels at which few rows hold the labels, and each label's row."""
    rows: dict[UUID, int] = {}
    for width in _WIDTHS:
        rows = {id: row for labels in lanes for id, row in _stack(labels, width).items()}
        if max(rows.values(), default=0) < _MAX_ROWS:
            break
    return width, rows


def _stack(labels: Sequence[Label], width: int) -> dict[UUID, int]:
    """Put each label in the first row in which it overlaps no other."""
    free_from: dict[int, float] = {}
    rows = {}
    for id, offset, text in sorted(labels, key=lambda label: label[1]):
        left = offset * width / 100
        rows[id] = next((row for row, free in free_from.items() if free <= left), len(free_from))
        free_from[rows[id]] = left + min(len(text), MAX_CHARACTERS) * _CHARACTER_WIDTH + _GAP
    return rows
