"""Turn a `ParsedBacklog` into the `Backlog` that the api imports."""

from collections import Counter
from collections.abc import Collection, Iterable
from functools import lru_cache

from wakeful.backlogs.dependencies import build_graph
from wakeful.backlogs.parsed_backlog import Entry, ParsedBacklog, Section
from wakeful.backlogs.task_keys import assign_keys
from wakeful.foundation.keys import fingerprint, make_key
from wakeful.schemas.backlog import MAX_BYTES, Backlog, BacklogStory, BacklogTask, Namesake
from wakeful.schemas.backlog_validation import too_large


def assemble(parsed: ParsedBacklog, *, source: str, in_order: bool) -> Backlog:
    """Assign keys, resolve dependencies and group the open tasks into stories."""
    for entry in parsed.entries:
        if entry.optional and entry.state == "open":
            parsed.move_to_draft(entry, "Optional tasks")
    assign_keys(parsed)
    graph = build_graph(parsed, in_order=in_order)
    story_keys = _make_story_keys(entry.section for entry in parsed.entries if entry.section)
    # A module keeps its first spelling, or "Search" and "search" would each get their own agents.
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
            coder=entry.coder,
            place=_place_digest(entry.original_section or entry.section, entry.group),
        )
        for entry, earlier in graph.items()
    ]
    in_use = {entry.section: story_keys[entry.section] for entry in graph if entry.section}
    open_keys = {task.key for task in tasks}
    ticked = (e.key for e in parsed.entries if e.state == "done" and e.key not in open_keys)
    return Backlog(
        source=source,
        tasks=tasks,
        stories=_make_stories(in_use, parsed),
        ticked=list(dict.fromkeys(ticked)),
        namesakes=_find_namesakes(parsed, graph),
        outside=[after for after in parsed.outside if after.task in open_keys],
    )


@lru_cache(maxsize=1)
def _place_digest(section: Section | None, group: str) -> str:
    """Return the value of `BacklogTask.place` for an item in this section and group."""
    *outer, nearest = [make_key(s.title) for s in section.ancestry()] if section else [""]
    return f"{fingerprint(' '.join(outer))}/{fingerprint(f'{nearest} {group}')}"


def _find_namesakes(parsed: ParsedBacklog, to_do: Collection[Entry]) -> list[Namesake]:
    """Return the items that are not imported but share a title with a task that is."""
    others = [entry for entry in (*parsed.entries, *parsed.not_imported) if entry not in to_do]
    names = {make_key(entry.title) for entry in to_do} if others else set()
    return [
        Namesake(
            key=entry.key,
            title=entry.title,
            description=entry.description,
            place=_place_digest(entry.original_section or entry.section, entry.group),
            ticked=entry.state == "done",
        )
        for entry in others
        if entry.state != "alias" and make_key(entry.title) in names
    ]


def _make_story_keys(sections: Iterable[Section]) -> dict[Section, str]:
    """Make each story's key from its title.

    A repeated title is prefixed with its parent's title. If it still repeats, it gets a number.
    """
    keys = {section: make_key(section.title) for section in dict.fromkeys(sections)}
    uses = Counter(keys.values())
    taken: Counter[str] = Counter()
    for section, key in keys.items():
        if uses[key] > 1 and section.parent:
            key = make_key(f"{section.parent.title} {section.title}")
        taken[key] += 1
        keys[section] = key if taken[key] == 1 else f"{key}.{taken[key]}"
    return keys


def _make_stories(keys: dict[Section, str], parsed: ParsedBacklog) -> list[BacklogStory]:
    """Build the stories. Each description holds the text of its section and the enclosing ones."""
    stories, size = [], 0
    for section, key in keys.items():
        texts = ("\n".join(outer.text).strip("\n") for outer in section.ancestry())
        description = "\n\n".join(filter(None, texts))
        # Each story repeats its parents' text, so a small file can grow past the limit here.
        size += len(description)
        if size > MAX_BYTES:
            raise too_large(str(parsed.path))
        title, ready = section.title, not section.draft
        stories.append(BacklogStory(key=key, title=title, description=description, ready=ready))
    return stories
