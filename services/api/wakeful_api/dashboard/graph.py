"""Chooses the part of the dependency graph to draw: all of a small one, or a neighbourhood."""

from uuid import UUID

from wakeful.db.connection import Connection
from wakeful_api.dashboard.graph_layout import lay_out
from wakeful_api.queries import graph as queries

MAX_NODES = 60
_STARTS_PER_PAGE = 8
_STEPS_DOWN = 4


async def load_graph(db: Connection, project: UUID, centre: str, page: int) -> dict[str, object]:
    """Return the template's values for the tasks around the key `centre`.

    With no key, draw the whole graph if it is small, or else one page of where work now stands.
    """
    ids = await queries.list_linked_tasks(db, project, MAX_NODES + 1)
    whole, more = len(ids) <= MAX_NODES and not centre, False
    if centre:
        id = await queries.find_task_id(db, project, centre)
        ids = await _expand(db, [id] if id else [], steps_up=3)
    elif not whole:
        skip = (page - 1) * _STARTS_PER_PAGE
        starts = await queries.list_frontier(db, project, skip, _STARTS_PER_PAGE + 1)
        more = len(starts) > _STARTS_PER_PAGE
        ids = await _expand(db, starts[:_STARTS_PER_PAGE], steps_up=1)
    nodes = await queries.load_nodes(db, ids)
    drawing = lay_out(list(nodes), await queries.list_edges(db, ids))
    return {"nodes": list(nodes.values()), "drawing": drawing, "whole": whole, "more": more}


async def _expand(db: Connection, starts: list[int], steps_up: int) -> list[int]:
    """Add dependencies and dependents to `starts`, a step at a time, up to MAX_NODES in all."""
    ids, earlier, later = list(starts), starts, starts
    for step in range(_STEPS_DOWN):
        if step < steps_up:
            limit = min(MAX_NODES // 4, MAX_NODES - len(ids))
            earlier = await queries.list_neighbours(db, earlier, ids, limit, upstream=True)
            ids += earlier
        limit = min(MAX_NODES // 3, MAX_NODES - len(ids))
        later = await queries.list_neighbours(db, later, ids, limit, upstream=False)
        ids += later
    return ids
