"""Tasks in columns, a page at a time."""

from asyncpg import Record
from msgspec import Struct

from wakeful.db.connection import Connection
from wakeful.db.tasks import SATISFIES
from wakeful.domain.model import Project, Status
from wakeful.foundation.text import storable

COLUMNS: dict[str, tuple[Status, ...]] = {
    "todo": ("todo",),
    "in_progress": ("in_progress",),
    "in_review": ("in_review", "approved"),
    "blocked": ("blocked",),
    "done": ("done",),
    "dropped": ("cancelled", "reverted"),
}
IN_COLUMN = 12
ON_PAGE = 60

_MATCHES = """project = $1
    AND ($2 = '' OR strpos(lower(key || ' ' || title), lower($2)) > 0)
    AND ($3 = '' OR module = $3)
    AND ($4 = '' OR story = (SELECT id FROM stories WHERE project = $1 AND key = $4))"""


class BoardFilter(Struct, frozen=True):
    search: str
    module: str
    story: str


class Column(Struct, frozen=True):
    name: str
    count: int
    cards: list[Record]


async def board(
    db: Connection, project: Project, wanted: BoardFilter, only: str | None, number: int
) -> dict[str, object]:
    """The top of every column, or one page of `only`."""
    matching = (project.id, *map(storable, (wanted.search.strip(), wanted.module, wanted.story)))
    query = f"SELECT status, count(*) FROM tasks WHERE {_MATCHES} GROUP BY status"
    counts = {row["status"]: row["count"] for row in await db.fetch(query, *matching)}
    window = ((number - 1) * ON_PAGE, ON_PAGE) if only else (0, IN_COLUMN)
    columns = []
    for name in [only] if only else COLUMNS:
        count = sum(counts.get(status, 0) for status in COLUMNS[name])
        cards = await db.fetch(_cards(name), *matching, COLUMNS[name], *window) if count else []
        columns.append(Column(name, count, cards))
    return {
        "columns": columns,
        "last": max(-(-columns[0].count // ON_PAGE), 1),
        "modules": await modules(db, project),
    }


async def modules(db: Connection, project: Project) -> list[str]:
    query = "SELECT DISTINCT module FROM tasks WHERE project = $1 ORDER BY 1 LIMIT 200"
    return [row["module"] for row in await db.fetch(query, project.id)]


def _cards(column: str) -> str:
    """Waiting tasks are in the order of their claims, and finished ones are the latest first."""
    over = column in ("done", "dropped")
    order = "changed_at DESC, id" if over else "ready DESC, priority, position, id"
    if column == "blocked":
        order = f"question DESC, {order}"
    return f"""
        SELECT key, left(title, 300) AS title, module, status, agent, question, priority,
               block_reason AS reason,
               NOT coalesce((SELECT ready FROM stories WHERE id = t.story), true) AS draft,
               (SELECT sum(micros)::bigint FROM costs WHERE task = t.id) AS cost_micros,
               ARRAY(SELECT key FROM dependencies d JOIN tasks p ON p.id = d.after
                     WHERE d.task = t.id AND NOT {SATISFIES} AND NOT t.ready
                     ORDER BY p.id LIMIT 3) AS waiting_on
        FROM (SELECT * FROM tasks WHERE {_MATCHES} AND status = ANY($5)
              ORDER BY {order} OFFSET $6 LIMIT $7) t
        ORDER BY {order}"""
