"""Work out which tasks each open task waits for, from its `after` and from its position."""

from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from wakeful.backlogs.parsed_backlog import Entry, ParsedBacklog, Section
from wakeful.backlogs.references import ReferenceResolver

DependencyGraph = dict[Entry, list[Entry]]

# Every task of a stage waits for every task of the stage before, so this limits the links.
MAX_STAGE_WIDTH = 20


def build_graph(parsed: ParsedBacklog, *, in_order: bool) -> DependencyGraph:
    """Map each task to do, in the file's order, to the open tasks that it comes after."""
    resolver = ReferenceResolver(parsed)
    graph = {e: _resolve_after(e, resolver) for e in parsed.entries if e.state == "open"}
    _add_implied(graph, resolver, parsed)
    _drop_unsatisfiable(graph, parsed)
    if in_order or parsed.sequential:
        _chain_stages(graph, allow_parallel=not in_order)
    return graph


def _resolve_after(
    entry: Entry, resolver: ReferenceResolver, *, implied: bool = False
) -> list[Entry]:
    """Return the unfinished entries that an entry's `after` names, with aliases expanded.

    An entry that names itself in a required reference is kept, so that validation reports it.
    """
    resolved: dict[Entry, None] = {}
    for reference in entry.after:
        pending = resolver.resolve(entry, reference) if reference.implied == implied else []
        if entry in pending and reference.required:
            resolved[entry] = None
        for named in pending:
            if named not in resolved and named is not entry:
                resolved[named] = None
                if named.state == "alias":
                    pending += [other for other in named.alias_for if other.state != "skipped"]
    return [other for other in resolved if other.state in ("open", "skipped")]


def _add_implied(
    graph: DependencyGraph, resolver: ReferenceResolver, parsed: ParsedBacklog
) -> None:
    """Add the dependencies that follow from parents and subtasks, unless they close a cycle.

    Two tasks can each have a subtask that needs one of the other's, and that is no mistake.
    """
    added: set[tuple[Entry, Entry]] = set()
    for entry, earlier in graph.items():
        if any(reference.implied for reference in entry.after):
            stated = set(earlier)
            for other in _resolve_after(entry, resolver, implied=True):
                if other.state == "open" and other not in stated:
                    earlier.append(other)
                    added.add((other, entry))
    while added and (link := next((x for x in pairwise(_find_cycle(graph)) if x in added), None)):
        other, entry = link
        graph[entry].remove(other)
        message = f'"{entry.key}" does not wait for "{other.key}", which itself comes after it.'
        parsed.warn("cycle", entry.line, message)


def _find_cycle(graph: DependencyGraph) -> list[Entry]:
    """Return the tasks of one cycle, each followed by a task that waits for it, or none."""
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return list(error.args[1])
    return []


def _drop_unsatisfiable(graph: DependencyGraph, parsed: ParsedBacklog) -> None:
    """Remove each task that depends, directly or not, on one that was skipped, and warn of it."""
    dependents: defaultdict[Entry, list[Entry]] = defaultdict(list)
    for entry, earlier in graph.items():
        for other in earlier:
            dependents[other].append(entry)
    missing = [entry for entry in dependents if entry not in graph]
    for cause in missing:
        for entry in dependents.get(cause, ()):
            if graph.pop(entry, None) is not None:
                message = f'"{entry.key}" comes after "{cause.key}", so it is left out too.'
                parsed.warn("unsatisfiable", entry.line, message)
                missing.append(entry)


def _chain_stages(graph: DependencyGraph, *, allow_parallel: bool) -> None:
    """Make each task wait for the previous stage, which is one task or a run of parallel ones.

    A draft waits for the stage before it, but only later tasks of its own story wait for it.
    """
    before: list[Entry] = []
    stage: list[Entry] = []
    last_draft: dict[Section | None, Entry] = {}
    for entry in list(_dependencies_first(graph)):
        if entry.draft:
            previous = last_draft.get(entry.section)
            graph[entry] += [*stage, previous] if previous else stage
            last_draft[entry.section] = entry
            continue
        has_room = allow_parallel and 0 < len(stage) < MAX_STAGE_WIDTH
        if not (has_room and _can_run_together(stage[0], entry)):
            before, stage = stage, []
        graph[entry] += before
        stage.append(entry)


def _can_run_together(first: Entry, second: Entry) -> bool:
    return first.parallel and second.parallel and first.section is second.section


def _dependencies_first(graph: DependencyGraph) -> Iterator[Entry]:
    """Yield the tasks in the file's order, but move each dependency ahead of what needs it."""
    seen: set[Entry] = set()
    for root in graph:
        if root in seen:
            continue
        seen.add(root)
        path = [(root, iter(graph[root]))]
        while path:
            entry, earlier = path[-1]
            if other := next((other for other in earlier if other not in seen), None):
                seen.add(other)
                path.append((other, iter(graph[other])))
            else:
                path.pop()
                yield entry
