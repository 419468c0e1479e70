"""Choose each entry's key, so that it depends neither on its position nor on what is ticked."""

import re
from collections import Counter, defaultdict

from wakeful.backlogs.parsed_backlog import Entry, ParsedBacklog
from wakeful.foundation.keys import fingerprint, make_key, title_key

_SERIAL = re.compile(r"(([A-Z]{1,4})\d{3})[.:]? (?=\S)")


def assign_keys(parsed: ParsedBacklog) -> None:
    _extend_label_series(parsed)
    by_key: defaultdict[str, list[Entry]] = defaultdict(list)
    for entry in parsed.entries:
        entry.key = entry.id or entry.label or title_key(entry.title)
        by_key[entry.key].append(entry)
    for duplicates in by_key.values():
        if len(duplicates) > 1:
            _disambiguate(duplicates, parsed)


def _extend_label_series(parsed: ParsedBacklog) -> None:
    """Alone, U103 could be a name such as H264. After U001 it is a label."""
    series = {entry.label[:-3] for entry in parsed.entries if entry.label}
    for entry in parsed.entries:
        if not entry.label and (match := _SERIAL.match(entry.title)) and match[2] in series:
            entry.label, entry.title = match[1], entry.title[match.end() :]


def _disambiguate(duplicates: list[Entry], parsed: ParsedBacklog) -> None:
    """Add its place to a key that comes from a repeated title, or from numbers that restart."""
    explicit = [entry for entry in duplicates if _has_explicit_key(entry)]
    if len(explicit) > 1 and any(entry.state == "open" for entry in explicit):
        first, second = explicit[:2]
        where = f"on line {first.line}" if first.line else f'by "{first.title}"'
        message = f'the key "{first.key}" is already used {where}. Change one.'
        raise parsed.error(second.line, message)

    places: defaultdict[tuple[str, ...], list[Entry]] = defaultdict(list)
    for entry in duplicates:
        if not _has_explicit_key(entry):
            headings = [s.title for s in entry.section.ancestry()] if entry.section else []
            places[(entry.title.lower(), entry.group, *headings)].append(entry)
    suffixes = {place: make_key(place[1] or place[-1])[:30].rstrip("-") for place in places}
    uses = Counter(suffixes.values())
    for place, entries in places.items():
        unticked = [entry for entry in entries if entry.state == "open"]
        if len(unticked) > 1:
            message = f'"{unticked[1].title}" repeats the task on line {unticked[0].line}.'
            raise parsed.error(unticked[1].line, f'{message} Remove one, or give each an "id".')
        if len(places) > 1 or explicit:
            readable = uses[suffixes[place]] == 1 and any(place[1:])
            suffix = suffixes[place] if readable else fingerprint("\n".join(place))
            for entry in entries:
                entry.key = f"{entry.key}-{suffix}"


def _has_explicit_key(entry: Entry) -> bool:
    return bool(entry.id or (entry.label and not entry.label[0].isdigit()))
