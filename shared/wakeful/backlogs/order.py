"""Work out what each open task waits for: what it names, and what its position implies."""

from collections import defaultdict
from collections.abc import Iterator

from wakeful.backlogs.parsed_backlog import Entry, ParsedBacklog, Section
from wakeful.backlogs.references import Names

Waits = dict[Entry, list[Entry]]

# Every task of a stage waits for every task of the stage before, so this bounds the links.
WIDEST_STAGE = 20


def dependencies(plan: ParsedBacklog, *, in_order: bool) -> Waits:
    """The tasks to do, in the file's order, each with the tasks to do that it comes after."""
    names = Names(plan)
    waits = {entry: _named(entry, names) for entry in plan.entries if entry.state == "open"}
    _leave_out_stranded(waits, plan)
    if in_order or plan.sequential:
        _chain(waits, allow_parallel=not in_order)
    return waits


def _named(entry: Entry, names: Names) -> list[Entry]:
    found: dict[Entry, None] = {}
    for reference in entry.after:
        pending = names.resolve(entry, reference)
        if entry in pending and reference.firm:
            found[entry] = None
        for named in pending:
            if named not in found and named is not entry:
                found[named] = None
                if named.state == "alias":
                    pending += [other for other in named.stands_for if other.state != "skipped"]
    return [other for other in found if other.state in ("open", "skipped")]


def _leave_out_stranded(waits: Waits, plan: ParsedBacklog) -> None:
    """A task cannot be done after one that is neither finished nor going to be."""
    dependents: defaultdict[Entry, list[Entry]] = defaultdict(list)
    for entry, earlier in waits.items():
        for other in earlier:
            dependents[other].append(entry)
    missing = [entry for entry in dependents if entry not in waits]
    for cause in missing:
        for entry in dependents.get(cause, ()):
            if waits.pop(entry, None) is not None:
                fault = f'"{entry.key}" comes after "{cause.key}", so it is left out too.'
                plan.warn("stranded", entry.line, fault)
                missing.append(entry)


def _chain(waits: Waits, *, allow_parallel: bool) -> None:
    """Make each task wait for the stage before it: one task, or a run of parallel ones.

    A draft waits for what precedes it, but holds up only the rest of its own story.
    """
    before: list[Entry] = []
    stage: list[Entry] = []
    last_draft: dict[Section | None, Entry] = {}
    for entry in list(_dependencies_first(waits)):
        if entry.draft:
            previous = last_draft.get(entry.section)
            waits[entry] += [*stage, previous] if previous else stage
            last_draft[entry.section] = entry
            continue
        joins = allow_parallel and 0 < len(stage) < WIDEST_STAGE and _side_by_side(stage[0], entry)
        if not joins:
            before, stage = stage, []
        waits[entry] += before
        stage.append(entry)


def _side_by_side(first: Entry, second: Entry) -> bool:
    return first.parallel and second.parallel and first.section is second.section


def _dependencies_first(waits: Waits) -> Iterator[Entry]:
    """The file's order, except that a task named by an earlier one moves ahead of it."""
    seen: set[Entry] = set()
    for root in waits:
        if root in seen:
            continue
        seen.add(root)
        path = [(root, iter(waits[root]))]
        while path:
            entry, earlier = path[-1]
            if other := next((other for other in earlier if other not in seen), None):
                seen.add(other)
                path.append((other, iter(waits[other])))
            else:
                path.pop()
                yield entry
