"""Make a backlog from a plan."""

from collections import Counter
from collections.abc import Collection, Iterable
from functools import lru_cache

from wakeful.backlogs.keys import give_keys
from wakeful.backlogs.order import dependencies
from wakeful.backlogs.parsed_backlog import Entry, ParsedBacklog, Section
from wakeful.foundation.keys import fingerprint, make_key
from wakeful.schemas.backlog import (
    MAX_BYTES,
    Backlog,
    BacklogStory,
    BacklogTask,
    Namesake,
    too_large,
)


def assemble(plan: ParsedBacklog, *, source: str, in_order: bool) -> Backlog:
    for entry in plan.entries:
        if entry.optional and entry.state == "open":
            plan.hold(entry, "Optional tasks")
    give_keys(plan)
    waits = dependencies(plan, in_order=in_order)
    story_keys = _story_keys(entry.section for entry in plan.entries if entry.section)
    # "Search" beside "search" would be a second module, with agents of its own.
    modules = {"main": "main"}
    tasks = [
        BacklogTask(
            key=entry.key,
            title=entry.title,
            description=entry.description,
            line=entry.line,
            module=modules.setdefault(entry.module.lower(), entry.module),
            after=list(dict.fromkeys(other.key for other in earlier)),
            story=story_keys[entry.section] if entry.section else None,
            priority=entry.priority,
            check=entry.check,
            allow=list(entry.allow),
            place=_place(entry.home or entry.section, entry.group),
        )
        for entry, earlier in waits.items()
    ]
    in_use = {entry.section: story_keys[entry.section] for entry in waits if entry.section}
    open_keys = {task.key for task in tasks}
    ticked = (e.key for e in plan.entries if e.state == "done" and e.key not in open_keys)
    return Backlog(
        source=source,
        tasks=tasks,
        stories=_stories(in_use, plan),
        ticked=list(dict.fromkeys(ticked)),
        namesakes=_namesakes(plan, waits),
        outside=[after for after in plan.outside if after.task in open_keys],
    )


@lru_cache(maxsize=1)
def _place(section: Section | None, group: str) -> str:
    *outer, nearest = [make_key(s.title) for s in section.lineage()] if section else [""]
    return f"{fingerprint(' '.join(outer))}/{fingerprint(f'{nearest} {group}')}"


def _namesakes(plan: ParsedBacklog, to_do: Collection[Entry]) -> list[Namesake]:
    rest = [entry for entry in (*plan.entries, *plan.unread) if entry not in to_do]
    names = {make_key(entry.title) for entry in to_do} if rest else set()
    return [
        Namesake(
            key=entry.key,
            title=entry.title,
            description=entry.description,
            place=_place(entry.home or entry.section, entry.group),
            ticked=entry.state == "done",
        )
        for entry in rest
        if entry.state != "alias" and make_key(entry.title) in names
    ]


def _story_keys(sections: Iterable[Section]) -> dict[Section, str]:
    """Keys from titles. A repeated title gains its parent's, and then a number."""
    keys = {section: make_key(section.title) for section in dict.fromkeys(sections)}
    uses = Counter(keys.values())
    taken: Counter[str] = Counter()
    for section, key in keys.items():
        if uses[key] > 1 and section.parent:
            key = make_key(f"{section.parent.title} {section.title}")
        taken[key] += 1
        keys[section] = key if taken[key] == 1 else f"{key}.{taken[key]}"
    return keys


def _stories(keys: dict[Section, str], plan: ParsedBacklog) -> list[BacklogStory]:
    stories, size = [], 0
    for section, key in keys.items():
        texts = ("\n".join(outer.text).strip("\n") for outer in section.lineage())
        description = "\n\n".join(filter(None, texts))
        # Each story repeats its parents' text, so a small file can grow past the limit here.
        size += len(description)
        if size > MAX_BYTES:
            raise too_large(str(plan.path))
        stories.append(
            BacklogStory(
                key=key, title=section.title, description=description, ready=not section.draft
            )
        )
    return stories
