"""The readers' common output: what a file says, before keys and dependencies are worked out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from wakeful.foundation.errors import InvalidError
from wakeful.schemas.backlog import MAX_TASKS, OutsideAfter, Permission, Priority
from wakeful.schemas.backlog_validation import too_many_tasks

State = Literal["open", "done", "skipped", "alias"]
"""What becomes of an entry.

Only an `open` one is imported as a task. A `done` entry satisfies a dependency, and a `skipped` one
does not. Depending on an `alias`, such as an epic, means depending on the entries in its
`alias_for`.
"""

_MAX_WARNINGS_PER_KIND = 10


class Reference(NamedTuple):
    """The unresolved text of a dependency, such as "T001 and T002"."""

    text: str
    line: int | None
    required: bool = True
    """If False, the text may be prose, so naming no task is a warning instead of an error."""
    exact: bool = False
    """If True, a program wrote the text, so it is matched only against keys."""
    implied: bool = False
    """If True, it follows from a parent or a subtask, and is dropped if it would close a cycle."""


@dataclass(slots=True, eq=False)
class Section:
    """A heading, an epic or another group. It becomes a story if it holds an open task."""

    title: str
    parent: Section | None = None
    text: list[str] = field(default_factory=list)
    draft: bool = False

    def ancestry(self) -> list[Section]:
        """Return the enclosing sections, outermost first, followed by this one."""
        sections = [self]
        while parent := sections[-1].parent:
            sections.append(parent)
        return sections[::-1]


@dataclass(slots=True, eq=False)
class Entry:
    """One item of the file, whether or not it is still to do."""

    title: str
    line: int | None
    state: State = "open"
    id: str | None = None
    label: str | None = None
    key: str = ""
    description: str = ""
    section: Section | None = None
    group: str = ""
    """The caption or parent bullets between the section and the item, or its Taskmaster tag."""
    original_section: Section | None = None
    """The section that the item is written in, if it was moved to a draft story."""
    after: list[Reference] = field(default_factory=list)
    alias_for: Sequence[Entry] = ()
    parallel: bool = False
    optional: bool = False
    module: str = "main"
    priority: Priority = "normal"
    check: str | None = None
    allow: Sequence[Permission] = ()
    coder: str | None = None

    @property
    def draft(self) -> bool:
        return self.section is not None and self.section.draft


class ParsedBacklog:
    """The entries of one file, in the file's order, and the warnings for the user."""

    def __init__(self, path: Path, *, for_project: bool = False, counting: bool = False) -> None:
        self.path = path
        self.for_project = for_project
        """Whether an `after` that names no task here goes to `outside`, for the api to resolve."""
        self.counting = counting
        """Whether this pass only counts open tasks, and so can skip fields and descriptions."""
        self.outside: list[OutsideAfter] = []
        self.entries: list[Entry] = []
        self.not_imported: list[Entry] = []
        """The tasks in parts of the file that are not imported, such as other Taskmaster tags."""
        self.sequential = False
        """Whether the file's own convention is that tasks are done from top to bottom."""
        self._open_count = 0
        self._draft_stories: dict[str, Section] = {}
        self._warnings: dict[str, list[tuple[int | None, str]]] = {}

    @property
    def is_over_limit(self) -> bool:
        return self._open_count > MAX_TASKS

    def add(self, entry: Entry) -> None:
        self._open_count += entry.state == "open"
        if self.is_over_limit:
            raise too_many_tasks(str(self.path))
        self.entries.append(entry)

    def move_to_draft(self, entry: Entry, story: str) -> None:
        """Move a task to the draft story with this title, where it waits to be promoted."""
        if story not in self._draft_stories:
            self._draft_stories[story] = Section(story, draft=True)
            message = f'"{entry.title}" and any similar tasks wait in the draft story "{story}".'
            self.warn("draft", entry.line, f"{message} Promote the story to have them done.")
        if entry.section:
            context = [f"Part of: {entry.section.title}", *entry.section.text]
            entry.description = "\n".join([entry.description, "", *context]).strip()
        entry.original_section = entry.original_section or entry.section
        entry.section = self._draft_stories[story]

    def error(self, line: int | None, message: str) -> InvalidError:
        return InvalidError(self._with_location(line, message))

    def warn(self, kind: str, line: int | None, message: str) -> None:
        self._warnings.setdefault(kind, []).append((line, message))

    def warnings(self) -> list[str]:
        """Return the warnings in line order, limited for each kind so that none hides the rest."""
        shown = []
        for of_kind in self._warnings.values():
            shown += of_kind[:_MAX_WARNINGS_PER_KIND]
            if more := len(of_kind[_MAX_WARNINGS_PER_KIND:]):
                line, message = shown.pop()
                shown.append((line, f"{message} There are {more:,} more like this."))
        shown.sort(key=lambda warning: warning[0] or 0)
        return [self._with_location(line, message) for line, message in shown]

    def _with_location(self, line: int | None, message: str) -> str:
        # Messages quote the file and go to a terminal, so control characters are replaced.
        message = "".join(c if c.isprintable() else " " for c in message)
        return f"{self.path}:{line}: {message}" if line else f"{self.path}: {message}"
