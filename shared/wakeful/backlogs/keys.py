"""Choose each entry's key, so that it depends neither on its position nor on what is ticked."""

import re
from collections import Counter, defaultdict

from wakeful.backlogs.parsed_backlog import Entry, ParsedBacklog
from wakeful.foundation.keys import fingerprint, make_key, title_key

_SERIAL = re.compile(r"(([A-Z]{1,4})\d{3})[.:]? (?=\S)")


def give_keys(plan: ParsedBacklog) -> None:
    _continue_series(plan)
    sharing: defaultdict[str, list[Entry]] = defaultdict(list)
    for entry in plan.entries:
        entry.key = entry.id or entry.label or title_key(entry.title)
        sharing[entry.key].append(entry)
    for twins in sharing.values():
        if len(twins) > 1:
            _tell_apart(twins, plan)


def _continue_series(plan: ParsedBacklog) -> None:
    """Alone, U103 could be a name such as H264. After U001 it is a label."""
    series = {entry.label[:-3] for entry in plan.entries if entry.label}
    for entry in plan.entries:
        if not entry.label and (found := _SERIAL.match(entry.title)) and found[2] in series:
            entry.label, entry.title = found[1], entry.title[found.end() :]


def _tell_apart(twins: list[Entry], plan: ParsedBacklog) -> None:
    """Add its place to a key that comes from a repeated title, or from numbers that restart."""
    named = [entry for entry in twins if _is_named(entry)]
    if len(named) > 1 and any(entry.state == "open" for entry in named):
        first, second = named[:2]
        where = f"on line {first.line}" if first.line else f'by "{first.title}"'
        raise plan.error(second.line, f'the key "{first.key}" is already used {where}. Change one.')

    places: defaultdict[tuple[str, ...], list[Entry]] = defaultdict(list)
    for entry in twins:
        if not _is_named(entry):
            headings = [s.title for s in entry.section.lineage()] if entry.section else []
            places[(entry.title.lower(), entry.group, *headings)].append(entry)
    suffixes = {place: make_key(place[1] or place[-1])[:30].rstrip("-") for place in places}
    uses = Counter(suffixes.values())
    for place, entries in places.items():
        waiting = [entry for entry in entries if entry.state == "open"]
        if len(waiting) > 1:
            fault = f'"{waiting[1].title}" repeats the task on line {waiting[0].line}.'
            raise plan.error(waiting[1].line, f'{fault} Remove one, or give each an "id".')
        if len(places) > 1 or named:
            readable = uses[suffixes[place]] == 1 and any(place[1:])
            suffix = suffixes[place] if readable else fingerprint("\n".join(place))
            for entry in entries:
                entry.key = f"{entry.key}-{suffix}"


def _is_named(entry: Entry) -> bool:
    return bool(entry.id or (entry.label and not entry.label[0].isdigit()))
