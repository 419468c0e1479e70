"""Lays a graph out in columns, so that every arrow points right and passes between boxes."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from graphlib import TopologicalSorter
from itertools import pairwise
from statistics import fmean

from msgspec import Struct

WIDTH, HEIGHT = 196, 68
_COLUMN_GAP, _ROW_GAP, _MARGIN = 36, 14, 16

Edge = tuple[int, int]


class Drawing(Struct):
    places: dict[int, tuple[int, int]] = {}
    """The top left corner of each box."""
    arrows: list[str] = []
    """SVG paths."""
    width: int = 0
    height: int = _MARGIN
    box: tuple[int, int] = (WIDTH, HEIGHT)


def lay_out(nodes: Sequence[int], edges: Sequence[Edge]) -> Drawing:
    """Place the nodes and route the arrows. Unconnected groups are stacked vertically."""
    drawing, parents = Drawing(), _find_direct_parents(nodes, edges)
    group = {node: {node} for node in nodes}
    for a, b in edges:
        joined = group[a] | group[b]
        group |= dict.fromkeys(joined, joined)
    for node in nodes:
        if node not in drawing.places:
            _place_group(drawing, {n: parents[n] for n in nodes if n in group[node]})
    return drawing


def _find_direct_parents(nodes: Sequence[int], edges: Sequence[Edge]) -> dict[int, list[int]]:
    """Return each node's parents, without those that a longer path already implies."""
    parents = {node: sorted(a for a, b in edges if b == node) for node in nodes}
    ancestors: dict[int, set[int]] = {}
    for node in TopologicalSorter(parents).static_order():
        implied = {ancestor for parent in parents[node] for ancestor in ancestors[parent]}
        ancestors[node] = implied | set(parents[node])
        parents[node] = [parent for parent in parents[node] if parent not in implied]
    return parents


def _place_group(drawing: Drawing, parents: dict[int, list[int]]) -> None:
    """Add one connected group to the drawing, below what is already there."""
    column: dict[int, int] = {}
    for node in TopologicalSorter(parents).static_order():
        column[node] = max((column[parent] + 1 for parent in parents[node]), default=0)
    # An arrow takes a slot of its own in each column that it crosses.
    routes: list[list[Hashable]] = [
        [a, *((a, crossed) for crossed in range(column[a] + 1, column[b])), b]
        for b in parents
        for a in parents[b]
    ]
    columns: dict[Hashable, int] = {node: column[node] for node in parents}
    sources: dict[Hashable, list[Hashable]] = defaultdict(list)
    for route in routes:
        for left, right in pairwise(route):
            columns[right] = columns[left] + 1
            sources[right].append(left)

    # Fill each column from the top, with each slot as level with its sources as there is room for.
    middle: dict[Hashable, int] = {}
    top = drawing.height
    for index in range(max(columns.values()) + 1):
        preferred = {
            slot: fmean([middle[feeder] for feeder in sources[slot]] or [0])
            for slot in columns
            if columns[slot] == index
        }
        next_y = top
        for slot in sorted(preferred, key=preferred.__getitem__):
            half = HEIGHT // 2 if slot in parents else 0
            middle[slot] = max(next_y + half, round(preferred[slot]))
            next_y = middle[slot] + half + _ROW_GAP
        drawing.height = max(drawing.height, next_y + _MARGIN)

    def left_of(slot: Hashable) -> int:
        return _MARGIN + columns[slot] * (WIDTH + _COLUMN_GAP)

    drawing.places |= {node: (left_of(node), middle[node] - HEIGHT // 2) for node in parents}
    drawing.width = max(drawing.width, *(left_of(node) + WIDTH + _MARGIN for node in parents))
    # Each arrow runs straight through a column, and curves in the gap before the next.
    for route in routes:
        path = f"M{left_of(route[0])},{middle[route[0]]}"
        for left, right in pairwise(route):
            x, y = left_of(right), middle[right]
            bend = x - _COLUMN_GAP // 2
            path += f" H{x - _COLUMN_GAP} C{bend},{middle[left]} {bend},{y} {x - 6},{y} H{x}"
        drawing.arrows.append(path)
