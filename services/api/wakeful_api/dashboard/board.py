"""Builds the board page, which shows tasks in a column for each status."""

from asyncpg import Record
from msgspec import Struct

from wakeful.db.connection import Connection
from wakeful.domain.model import Project, Status
from wakeful_api.dashboard.page_numbers import Paging
from wakeful_api.queries.board import BoardFilter, count_by_status, list_cards, list_modules
from wakeful_api.queries.search import search_tasks
from wakeful_api.queries.stories import list_story_titles
from wakeful_api.queries.waits import load_waits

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
    db: Connection,
    project: Project,
    search: str,
    module: str,
    story: str,
    only: str | None,
    page: int,
) -> dict[str, object]:
    """Return the template's values: the top of every column, or one page of the column `only`."""
    found = await search_tasks(db, project.id, search) if search else None
    where = BoardFilter(project.id, found, module, story)
    counts = await count_by_status(db, where)
    columns, paging = [], None
    for name in [only] if only else COLUMNS:
        count = sum(counts.get(status, 0) for status in COLUMNS[name])
        paging = Paging.of(page, count, CARDS_PER_PAGE) if only else Paging(1, 1, CARDS_PER_COLUMN)
        cards = (
            await list_cards(db, where, COLUMNS[name], paging.skip, paging.size) if count else []
        )
        columns.append(BoardColumn(name, count, cards))
    keys = [card["key"] for column in columns for card in column.cards]
    return {
        "columns": columns,
        "paging": paging,
        "waits": await load_waits(db, project, keys),
        "modules": await list_modules(db, project.id),
        "stories": await list_story_titles(db, project.id, story),
    }
