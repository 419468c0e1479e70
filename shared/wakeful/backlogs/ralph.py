"""Read Ralph's `prd.json`. Ralph does the stories one at a time, lowest `priority` first."""

import math
import re
from contextlib import suppress
from typing import Any

import msgspec

from wakeful.backlogs.fields import read_priority, set_field
from wakeful.backlogs.parsed_backlog import Entry, ParsedBacklog, Reference, Section
from wakeful.backlogs.statuses import apply_status, classify
from wakeful.foundation.text import normalize_text, one_line, quote

_Object = dict[str, Any]
_LEVELS = {"critical": 0, "high": 1, "normal": 2, "low": 3}
_DEPENDENCIES = ("dependsOn", "depends_on", "dependencies", "blockedBy", "blocked_by")
_LIST_NAMES = ("userStories", "user_stories", "stories")
_FLAGS = ("done", "complete", "completed", "blocked", "skipped")
_MAX_DEPTH = 10


def find_stories(text: str) -> tuple[_Object, list[Any]] | None:
    """Return the other members of a Ralph file and its stories, or None for any other JSON.

    Ralph's many imitations rename the list, so any list whose items have `passes` counts.
    """
    is_bare_list = re.match(r"\s*\[\s*{", text)
    if not is_bare_list and not any(f'"{word}"' in text for word in ("passes", *_LIST_NAMES)):
        return None
    with suppress(msgspec.DecodeError, RecursionError):
        document = msgspec.json.decode(text)
        members = document if isinstance(document, dict) else {"userStories": document}
        lists = {name: value for name, value in members.items() if isinstance(value, list)}
        names = [
            name
            for name, items in lists.items()
            if name in _LIST_NAMES or any(isinstance(i, dict) and "passes" in i for i in items)
        ]
        if names:
            rest = {name: value for name, value in members.items() if name not in names}
            return rest, [story for name in names for story in lists[name]]
    return None


def read_ralph(project: _Object, stories: list[Any], parsed: ParsedBacklog) -> None:
    """Add the stories to `parsed`, in sequence. What the file says of the project is context."""
    if not stories or not all(isinstance(story, dict) for story in stories):
        raise parsed.error(None, 'Ralph\'s "userStories" must be a list of one or more objects.')
    if all(story.keys().isdisjoint(("passes", "status", *_FLAGS)) for story in stories):
        message = 'no story has "passes" or a "status", so each is read as still to do.'
        parsed.warn("status", None, message)
    parsed.sequential = True
    project.pop("branchName", None)
    for member, items in project.items():
        if isinstance(items, list) and any(isinstance(i, dict) and "title" in i for i in items):
            message = f'the items of {quote(member)} have no "passes", so they are not tasks.'
            parsed.warn("list", None, message)
    name = _pop_text(project, "project", "projectName", "name", "title") or parsed.path.stem
    section = Section(one_line(name), text=[_describe(project)])
    for story in sorted(stories, key=_position):
        story.pop("priority", None)
        title = _pop_text(story, "title", "name", "story", "description")
        entry = Entry(one_line(title), None, section=section)
        set_field(entry, "id", _pop_text(story, "id"), None, parsed)
        for field in _DEPENDENCIES:
            names = story.pop(field, None) or []
            for other in names if isinstance(names, list) else [names]:
                entry.after.append(Reference(str(other), None, required=False))
        status = _pop_status(story)
        entry.description = _describe(story)
        if classify(status) == "done" and "passes" in story:
            message = f'"{entry.title}" does not pass, but its status is done, so it is left out.'
            parsed.warn("marked done", None, message)
        apply_status(entry, status, parsed)
        parsed.add(entry)


def _pop_status(story: _Object) -> str:
    """Remove and return a story's status. `passes` is left in if it contradicts that status."""
    status = _pop_text(story, "status")
    passes = story.pop("passes", None)
    if passes and classify(str(passes)) != "open":
        return str(passes)
    if passes is False and classify(status) == "done":
        story["passes"] = False
    return next((flag for flag in _FLAGS if story.get(flag) is True), status)


def _pop_text(members: _Object, *names: str) -> str:
    """Remove and return the first of these members that is a text or a number."""
    for name in names:
        if isinstance(members.get(name), str | int | float) and members[name] != "":
            return str(members.pop(name))
    return ""


def _position(story: _Object) -> float:
    priority = str(story.get("priority", ""))
    if number := re.fullmatch(r"[Pp]?(-?\d+(?:\.\d+)?)", priority):
        return float(number[1])
    return _LEVELS.get(read_priority(priority) or "", math.inf)


def _describe(members: _Object) -> str:
    """Return the description, followed by every other member under its name, so none is lost."""
    parts = [_pop_text(members, "description")]
    for name, value in members.items():
        if text := _render(value):
            words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).capitalize()
            parts.append(f"{words}:\n{text}")
    return normalize_text("\n\n".join(parts)).strip()


def _render(value: object, depth: int = 0) -> str:
    """Return a JSON value as text, with lists and objects as bullets."""
    if not isinstance(value, list | dict) or depth > _MAX_DEPTH:
        return "" if value is None or value is False else str(value)
    if isinstance(value, dict):
        items = [f"{name}: {_render(item, depth + 1)}" for name, item in value.items()]
    else:
        items = [_render(item, depth + 1) for item in value]
    return "\n".join("- " + item.replace("\n", "\n  ") for item in items)
