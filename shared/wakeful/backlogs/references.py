"""Find the entries that a dependency such as `parse, T003-T005 and "Cache the query"` names."""

import re
from collections import defaultdict
from functools import cached_property

from wakeful.backlogs.parsed_backlog import Entry, ParsedBacklog, Reference
from wakeful.foundation.errors import did_you_mean
from wakeful.foundation.keys import make_key, title_key
from wakeful.foundation.text import quote
from wakeful.schemas.backlog import OutsideAfter

NO_DEPENDENCY = re.compile(r"\W*(?:(?:none|nothing|n/?a|no dependencies)\b\W*(?:[-–—(].*)?)?", re.I)
_COMMA = re.compile(r"[,;，、\n]")
_AND = re.compile(r"(?:^|\s)(?:and|&|\+)\s")
_RANGE = re.compile(r"(\S+?) ?(?:[-–]|\.\.|\bthrough\b|\bto\b) ?(\S+)")
# A spreadsheet program may write the id 12 as 12.0.
_DECORATION = re.compile(r"^tasks? |\([^()]*\)\W*$|(?<=\d)\.0$", re.IGNORECASE)
_LABEL = re.compile(r"\bT\d+[a-z]?(?:[-–]T\d+)?\b")
_MAX_TITLE_COMMAS = 5


class ReferenceResolver:
    """Looks up the entries of a file by key, label, title or range of labels."""

    def __init__(self, parsed: ParsedBacklog) -> None:
        self._parsed = parsed
        # If a ticked entry and an open one share a key, the key refers to the open one.
        ranked = sorted(parsed.entries, key=lambda entry: entry.state == "open")
        self._by_key = {entry.key: entry for entry in ranked}

    def resolve(self, entry: Entry, reference: Reference) -> list[Entry]:
        """Return the entries that one of `entry`'s references names, and report unknown names."""
        if reference.text in self._by_key:
            return [self._by_key[reference.text]]
        if reference.exact:
            self._report_unknown(entry, reference, reference.text)
            return []
        if NO_DEPENDENCY.fullmatch(reference.text):
            return []
        resolved: list[Entry] = []
        parts = [part.strip() for part in _COMMA.split(reference.text) if part.strip()]
        start, first_outside = 0, len(self._parsed.outside)
        while start < len(parts):
            named, start = self._resolve_longest(entry, reference, parts, start)
            resolved += named
        # The parts that name nothing here may be one title with commas, so join them for the api.
        if outside := self._parsed.outside[first_outside:]:
            outside[0].name = ", ".join(after.name for after in outside)
            del self._parsed.outside[first_outside + 1 :]
        return resolved

    def _resolve_longest(
        self, entry: Entry, reference: Reference, parts: list[str], start: int
    ) -> tuple[list[Entry], int]:
        """Resolve the longest run of parts from `start` that names something.

        A title may contain commas, and so span several parts. Return the entries and the index of
        the next part.
        """
        part = parts[start]
        if part in self._by_key:
            return [self._by_key[part]], start + 1
        for end in range(min(len(parts), start + 1 + _MAX_TITLE_COMMAS), start, -1):
            if named := self._look_up(", ".join(parts[start:end]), entry, reference):
                return named, end
        for words in (_AND.split(part), part.split(), [*_LABEL.findall(part)]):
            each = [self._look_up(word.strip(), entry, reference) for word in words if word.strip()]
            if each and all(each):
                return [other for named in each for other in named], start + 1
        resolved: list[Entry] = []
        if reference.required and self._parsed.for_project:
            pairs = [(w, self._look_up(w.strip(), entry, reference)) for w in _AND.split(part) if w]
            resolved = [other for _, named in pairs for other in named]
            part = " and ".join(word for word, named in pairs if not named)
        self._report_unknown(entry, reference, part)
        return resolved, start + 1

    def _report_unknown(self, entry: Entry, reference: Reference, part: str) -> None:
        """Pass an unknown name to the api, raise or warn, depending on the reference."""
        if reference.required and self._parsed.for_project:
            outside = OutsideAfter(task=entry.key, name=part, line=reference.line)
            self._parsed.outside.append(outside)
            return
        if reference.required:
            message = f'"{entry.key}" comes after {quote(part)}, which is not a task.'
            raise self._parsed.error(reference.line, message + did_you_mean(part, self._by_key))
        effect = f'so "{entry.key}" does not wait for it.'
        message = f"{quote(part)} is not a task in this file, {effect}"
        self._parsed.warn("reference", reference.line, message)

    def _look_up(self, text: str, entry: Entry, reference: Reference) -> list[Entry]:
        """Return the entries for one name or range. A shared title prefers `entry`'s section."""
        for name in (text, _DECORATION.sub("", text).strip()):
            if name in self._by_key:
                return [self._by_key[name]]
            matches = self._by_slug.get(title_key(name), [])
            if len(matches) > 1:
                others = [other for other in matches if other is not entry]
                matches = [other for other in others if other.section is entry.section] or others
            if len(matches) > 1 and any(other.state != "done" for other in matches):
                keys = " or ".join(f'"{other.key}"' for other in matches[:3])
                message = f"{quote(name)} names more than one task. Use a key: {keys}."
                raise self._parsed.error(reference.line, message)
            if matches := matches or self._resolve_range(name):
                return list(matches)
        return []

    def _resolve_range(self, text: str) -> list[Entry]:
        ends = _RANGE.fullmatch(text) if len(text) < 40 else None
        if not ends or not all(end[-1].isdigit() and end in self._by_key for end in ends.groups()):
            return []
        first, last = (self._positions[self._by_key[end]] for end in ends.groups())
        return self._parsed.entries[first : last + 1]

    @cached_property
    def _positions(self) -> dict[Entry, int]:
        return {entry: position for position, entry in enumerate(self._parsed.entries)}

    @cached_property
    def _by_slug(self) -> dict[str, list[Entry]]:
        index: defaultdict[str, list[Entry]] = defaultdict(list)
        for entry in self._by_key.values():
            slugs = {title_key(entry.title), make_key(entry.key)}
            if entry.label:
                slugs |= {make_key(entry.label), title_key(f"{entry.label} {entry.title}")}
            for slug in slugs:
                index[slug].append(entry)
        return index
