"""Places a small graph in columns, so that every arrow points right and passes between boxes."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from graphlib import TopologicalSorter
from itertools import pairwise
from statistics import fmean

from msgspec import Struct

WIDTH, HEIGHT = 196, 52
_ACROSS, _DOWN, _MARGIN = 36, 14, 16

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
    """Groups that no arrow joins stand one below the other."""
    drawing, parents = Drawing(), _direct_parents(nodes, edges)
    group = {node: {node} for node in nodes}
    for a, b in edges:
        joined = group[a] | group[b]
        group |= dict.fromkeys(joined, joined)
    for node in nodes:
        if node not in drawing.places:
            _add(drawing, {n: parents[n] for n in nodes if n in group[node]})
    return drawing


def _direct_parents(nodes: Sequence[int], edges: Sequence[Edge]) -> dict[int, list[int]]:
    """Leaves out each arrow that a longer path implies."""
    parents = {node: sorted(a for a, b in edges if b == node) for node in nodes}
    ancestors: dict[int, set[int]] = {}
    for node in TopologicalSorter(parents).static_order():
        implied = {far for parent in parents[node] for far in ancestors[parent]}
        ancestors[node] = implied | set(parents[node])
        parents[node] = [parent for parent in parents[node] if parent not in implied]
    return parents


def _add(drawing: Drawing, parents: dict[int, list[int]]) -> None:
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
    feeders: dict[Hashable, list[Hashable]] = defaultdict(list)
    for route in routes:
        for left, right in pairwise(route):
            columns[right] = columns[left] + 1
            feeders[right].append(left)

    middle: dict[Hashable, int] = {}
    top = drawing.height
    for index in range(max(columns.values()) + 1):
        wished = {
            slot: fmean([middle[feeder] for feeder in feeders[slot]] or [0])
            for slot in columns
            if columns[slot] == index
        }
        free = top
        for slot in sorted(wished, key=wished.__getitem__):
            half = HEIGHT // 2 if slot in parents else 0
            middle[slot] = max(free + half, round(wished[slot]))
            free = middle[slot] + half + _DOWN
        drawing.height = max(drawing.height, free + _MARGIN)

    def left_of(slot: Hashable) -> int:
        return _MARGIN + columns[slot] * (WIDTH + _ACROSS)

    drawing.places |= {node: (left_of(node), middle[node] - HEIGHT // 2) for node in parents}
    drawing.width = max(drawing.width, *(left_of(node) + WIDTH + _MARGIN for node in parents))
    for route in routes:
        path = f"M{left_of(route[0])},{middle[route[0]]}"
        for left, right in pairwise(route):
            x, y = left_of(right), middle[right]
            bend = x - _ACROSS // 2
            path += f" H{x - _ACROSS} C{bend},{middle[left]} {bend},{y} {x - 6},{y} H{x}"
        drawing.arrows.append(path)
