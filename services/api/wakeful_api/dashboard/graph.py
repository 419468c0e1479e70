"""Chooses the part of the dependency graph to draw: all of a small one, or a neighbourhood."""

from wakeful.db import tasks
from wakeful.db.connection import Connection
from wakeful.domain.model import Project
from wakeful_api.dashboard.graph_layout import lay_out
from wakeful_api.dashboard.page_numbers import Paging
from wakeful_api.queries import graph as queries
from wakeful_api.queries.search import find_task_key
from wakeful_api.queries.waits import load_waits

MAX_NODES = 60
_STARTS_PER_PAGE = 8
_STEPS_DOWN = 4


async def load_graph(db: Connection, project: Project, typed: str, page: int) -> dict[str, object]:
    """Return the template's values for the tasks around the key that was `typed`.

    With no key, draw the whole graph if it is small, or else one page of where work now stands.
    """
    ids = await queries.list_linked_tasks(db, project.id, MAX_NODES + 1)
    whole, paging = len(ids) <= MAX_NODES and not typed, Paging(1, 1, MAX_NODES)
    centre = await find_task_key(db, project.id, typed) if typed else None
    if typed:
        starts = [(await tasks.load(db, project.id, centre)).id] if centre else []
        ids = await _expand(db, starts, steps_up=3)
    elif not whole:
        paging = Paging.of(page, await queries.count_frontier(db, project.id), _STARTS_PER_PAGE)
        starts = await queries.list_frontier(db, project.id, paging.skip, paging.size)
        ids = await _expand(db, starts, steps_up=1)
    nodes = await queries.load_nodes(db, ids)
    return {
        "nodes": list(nodes.values()),
        "drawing": lay_out(list(nodes), await queries.list_edges(db, ids)),
        "waits": await load_waits(db, project, [node["key"] for node in nodes.values()]),
        "centre": centre,
        "whole": whole,
        "paging": paging,
    }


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
