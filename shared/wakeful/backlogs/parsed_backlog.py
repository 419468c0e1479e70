"""What a file says, before keys are given and dependencies resolved."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from wakeful.foundation.errors import InvalidError
from wakeful.schemas.backlog import MAX_TASKS, OutsideAfter, Permission, Priority, too_many_tasks

State = Literal["open", "done", "skipped", "alias"]
"""`done` satisfies a dependency and `skipped` does not. An `alias` stands for other entries."""

_MAX_WARNINGS_PER_KIND = 10


class Reference(NamedTuple):
    """The text that says what a task comes after."""

    text: str
    line: int | None
    required: bool = True
    """False where the text may be prose, so that naming no task is only worth a warning."""
    exact: bool = False
    """True where a program wrote the text, so that it can only be a key."""


@dataclass(slots=True, eq=False)
class Section:
    """A heading, an epic or another group. It becomes a story if it holds an open task."""

    title: str
    parent: Section | None = None
    text: list[str] = field(default_factory=list)
    draft: bool = False

    def ancestry(self) -> list[Section]:
        """The sections around this one, outermost first, and then itself."""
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
    """What stands between the section and the item, such as a parent bullet."""
    original_section: Section | None = None
    """The section that it is written in, if it is held in another."""
    after: list[Reference] = field(default_factory=list)
    alias_for: Sequence[Entry] = ()
    parallel: bool = False
    optional: bool = False
    module: str = "main"
    priority: Priority = "normal"
    check: str | None = None
    allow: Sequence[Permission] = ()

    @property
    def draft(self) -> bool:
        return self.section is not None and self.section.draft


class ParsedBacklog:
    """The entries of one file, in its order, and what its reader has to tell the user."""

    def __init__(self, path: Path, *, for_project: bool = False, counting: bool = False) -> None:
        self.path = path
        self.for_project = for_project
        """Whether a project will say what an `after` means that names nothing in the file."""
        self.counting = counting
        """Whether only the number of open tasks matters, so that fields and text can go unread."""
        self.outside: list[OutsideAfter] = []
        self.entries: list[Entry] = []
        self.not_imported: list[Entry] = []
        """The tasks of the parts of the file that are not imported, such as other tags."""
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
        """Move a task to a draft story, where it waits for a person to promote it."""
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
        """In the file's order. A flood of one kind is cut short, so that it hides no other."""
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
