"""Chooses the part of the dependency graph to draw: all of a small one, or a neighbourhood."""

from asyncpg import Record

from wakeful.db.connection import Connection
from wakeful.db.tasks import IS_OVER
from wakeful.domain.model import Project
from wakeful.foundation.text import storable
from wakeful_api.dashboard.graph_layout import lay_out

MOST = 60
_STARTS = 8
_DEPTH = 4

_LINKED = """project = $1 AND (
    EXISTS (SELECT FROM dependencies WHERE task = t.id)
    OR EXISTS (SELECT FROM dependencies WHERE after = t.id))"""


async def graph(db: Connection, project: Project, key: str, number: int) -> dict[str, object]:
    query = f"SELECT id FROM tasks t WHERE {_LINKED} ORDER BY position LIMIT $2"
    ids = [row["id"] for row in await db.fetch(query, project.id, MOST + 1)]
    whole, more = len(ids) <= MOST and not key, False
    if key:
        query = "SELECT id FROM tasks WHERE project = $1 AND key = $2"
        centre = await db.fetch(query, project.id, storable(key))
        ids = await _around(db, [row["id"] for row in centre], up=3)
    elif not whole:
        starts = await _frontier(db, project, (number - 1) * _STARTS)
        ids, more = await _around(db, starts[:_STARTS], up=1), len(starts) > _STARTS
    nodes = await _nodes(db, ids)
    edges = await db.fetch(
        "SELECT after, task FROM dependencies WHERE task = ANY($1) AND after = ANY($1)", ids
    )
    drawing = lay_out([node["id"] for node in nodes], [(a, b) for a, b in edges])
    return {"nodes": nodes, "drawing": drawing, "whole": whole, "more": more}


async def _frontier(db: Connection, project: Project, skip: int) -> list[int]:
    """Tasks with nothing unfinished before them: those under way, then waiting, then over."""
    rows = await db.fetch(
        f"""SELECT id FROM tasks t WHERE {_LINKED} AND NOT EXISTS (
                SELECT FROM dependencies d JOIN tasks p ON p.id = d.after
                WHERE d.task = t.id AND NOT p.{IS_OVER})
            ORDER BY {IS_OVER}, status = 'todo', priority, position
            OFFSET $2 LIMIT $3""",
        *(project.id, skip, _STARTS + 1),
    )
    return [row["id"] for row in rows]


async def _around(db: Connection, starts: list[int], up: int) -> list[int]:
    """Spreads a step at a time, `up` steps to what comes before and further to what follows."""
    found, before, after = list(starts), starts, starts

    async def step(source: str, target: str, ids: list[int], most: int) -> list[int]:
        rows = await db.fetch(
            f"""SELECT DISTINCT {target} FROM dependencies
                WHERE {source} = ANY($1) AND {target} <> ALL($2) ORDER BY 1 LIMIT $3""",
            *(ids, found, min(most, MOST - len(found))),
        )
        reached = [row[0] for row in rows]
        found.extend(reached)
        return reached

    for depth in range(_DEPTH):
        if depth < up:
            before = await step("task", "after", before, MOST // 4)
        after = await step("after", "task", after, MOST // 3)
    return found


async def _nodes(db: Connection, ids: list[int]) -> list[Record]:
    return await db.fetch(
        """SELECT id, key, left(title, 300) AS title, status, question,
                  (SELECT count(*) FROM dependencies WHERE task = t.id AND after <> ALL($1))
                  + (SELECT count(*) FROM dependencies WHERE after = t.id AND task <> ALL($1))
                  AS hidden
           FROM tasks t WHERE id = ANY($1) ORDER BY position, id""",
        ids,
    )
