"""Choose each entry's key. A key stays the same when items are reordered or ticked."""

import re
from collections import Counter, defaultdict

from wakeful.backlogs.parsed_backlog import Entry, ParsedBacklog
from wakeful.foundation.keys import fingerprint, make_key, title_key

_SERIAL = re.compile(r"(([A-Z]{1,4})\d{3})[.:]? (?=\S)")


def assign_keys(parsed: ParsedBacklog) -> None:
    """Set each entry's key from its id, or else its label, or else its title."""
    _extend_label_series(parsed)
    by_key: defaultdict[str, list[Entry]] = defaultdict(list)
    for entry in parsed.entries:
        entry.key = entry.id or entry.label or title_key(entry.title)
        by_key[entry.key].append(entry)
    for duplicates in by_key.values():
        if len(duplicates) > 1:
            _disambiguate(duplicates, parsed)


def _extend_label_series(parsed: ParsedBacklog) -> None:
    """Treat a prefix such as U103 as a label if the file has others of its series, such as U001.

    On its own it could be an ordinary name, like H264.
    """
    series = {entry.label[:-3] for entry in parsed.entries if entry.label}
    for entry in parsed.entries:
        if not entry.label and (match := _SERIAL.match(entry.title)) and match[2] in series:
            entry.label, entry.title = match[1], entry.title[match.end() :]


def _disambiguate(duplicates: list[Entry], parsed: ParsedBacklog) -> None:
    """Give distinct keys to entries that share one, by appending their group or heading.

    This handles repeated titles, and numbering that restarts. If an open task repeats an explicit
    key, or two open tasks have the same title in the same place, raise an error.
    """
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
    """Return whether the author chose the key: an id or a label such as T014, but not a number."""
    return bool(entry.id or (entry.label and not entry.label[0].isdigit()))
