"""Builds the board page, which shows tasks in a column for each status."""

import math

from asyncpg import Record
from msgspec import Struct

from wakeful.db.connection import Connection
from wakeful.domain.model import Status
from wakeful_api.queries.board import BoardFilter, count_by_status, list_cards, list_modules

COLUMNS: dict[str, tuple[Status, ...]] = {
    "todo": ("todo",),
    "in_progress": ("in_progress",),
    "in_review": ("in_review", "approved"),
    "blocked": ("blocked",),
    "done": ("done",),
    "dropped": ("cancelled", "reverted"),
}
CARDS_PER_COLUMN = 12
CARDS_PER_PAGE = 60


class BoardColumn(Struct, frozen=True):
    name: str
    count: int
    cards: list[Record]


async def load_board(
    db: Connection, where: BoardFilter, only: str | None, page: int
) -> dict[str, object]:
    """Return the template's values: the top of every column, or one page of the column `only`."""
    counts = await count_by_status(db, where)
    skip, limit = ((page - 1) * CARDS_PER_PAGE, CARDS_PER_PAGE) if only else (0, CARDS_PER_COLUMN)
    columns = []
    for name in [only] if only else COLUMNS:
        count = sum(counts.get(status, 0) for status in COLUMNS[name])
        cards = await list_cards(db, where, COLUMNS[name], skip, limit) if count else []
        columns.append(BoardColumn(name, count, cards))
    last = max(math.ceil(columns[0].count / CARDS_PER_PAGE), 1)
    return {"columns": columns, "last": last, "modules": await list_modules(db, where.project)}
