"""Read a Markdown backlog: decide which blocks are tasks, and which section each belongs to.

`markdown_blocks` splits the text into blocks, and `markdown_items` turns a task's block into an
entry. `titles` and `headings` read single lines. `speckit` and `kiro` then apply the conventions of
those tools' files.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from wakeful.backlogs import headings, kiro, speckit, titles
from wakeful.backlogs.csv_rows import is_task_table, may_be_task_table
from wakeful.backlogs.fields import split_field
from wakeful.backlogs.markdown_blocks import BlockParser, MarkdownBlock, is_caption
from wakeful.backlogs.markdown_items import read_item
from wakeful.backlogs.markdown_style import Style, contains_checkbox, detect_style
from wakeful.backlogs.parsed_backlog import ParsedBacklog, Section
from wakeful.backlogs.plain_bullets import PlainBullets, warn_of_prose
from wakeful.foundation.errors import InvalidError
from wakeful.schemas.backlog import MAX_TASKS

_STRAY_CHECKBOX = re.compile(r"[>|].*\[ \]")
_TAG = re.compile(r"</?\w+>")
_CRITERIA = re.compile(r"\W*(?:acceptance|definition of done|\w+ criteria|done when)", re.I)
_CUSTOM_MARKER = re.compile(r"\[[^\]]{2,12}\] ")
_UNTICKED_ITEM = re.compile(r"\n(?=(?:[-*+]|\d{1,9}[.)]) (?!\[[xX]\]))")
_STEP_NUMBER = re.compile(r"\d+(?:\.\d+)+[a-z]?")
_STEP = re.compile(r"\W*step \d", re.IGNORECASE)

_DONE_STATES = ("done", "marked done")
_DRAFT_STATES = ("draft", "likely draft", "unwanted")
_TABLE_OF_TASKS = (
    "this is a table of tasks, and only lists are read from Markdown. "
    'Save it as CSV, or write each as "- [ ] ".'
)
_INSIDE_DONE_SECTION = (
    "this is inside a finished section, so the unticked items below it are left out. "
    "To have them done, give them a heading of the same level as that section's."
)


def read_markdown(text: str, parsed: ParsedBacklog) -> None:
    """Add the entries of a Markdown file to `parsed`. Raise if it has none."""
    style = detect_style(text, parsed)
    _refuse_too_many(text, parsed, style)
    reader = _MarkdownReader(BlockParser(text, parsed), parsed, style)
    reader.read()
    if reader.style in ("speckit", "labelled"):
        speckit.apply_conventions(parsed, reader.notes)
    elif reader.style == "kiro":
        kiro.apply_conventions(parsed)
    elif reader.style == "list":
        warn_of_prose(reader.prose, parsed)
    else:
        reader.bullets.warn(parsed)
        # OpenSpec numbers its steps 1.1, 1.2, 2.1 and so on, and does them in that order.
        steps = sum(bool(_STEP_NUMBER.fullmatch(entry.label or "")) for entry in parsed.entries)
        parsed.sequential = 2 * steps > len(parsed.entries)
    if not parsed.entries:
        message = 'there are no tasks in this file. Write each on a line that starts with "- [ ] ".'
        if text.lstrip().startswith("```"):
            message += " The file starts with a code block, and those are left out."
        raise parsed.error(None, " ".join([message, *parsed.warnings()[:1]]))


def _refuse_too_many(text: str, parsed: ParsedBacklog, style: Style) -> None:
    """Fail fast on a file with too many tasks, by counting them without reading their fields."""
    if len(_UNTICKED_ITEM.findall(f"\n{text}")) <= MAX_TASKS:
        return
    counter = ParsedBacklog(parsed.path, counting=True)
    try:
        _MarkdownReader(BlockParser(text, counter), counter, style).read()
    except InvalidError:
        # Leave any other error to the full pass, which may find an earlier one.
        if counter.is_over_limit:
            raise


@dataclass
class _HeadingScope:
    """A heading whose section is still being read."""

    level: int
    section: Section | None = None
    done: bool = False
    warning: str | None = None
    """The warning to give if the section turns out to have an unticked item."""
    line: int = 0
    text_end: int = 0
    step_warned: bool = False
    likely_done: int = 0
    """The line of a heading such as "What already works" that this section has or is under."""


@dataclass
class _MarkdownReader:
    parser: BlockParser
    parsed: ParsedBacklog
    style: Style
    scopes: list[_HeadingScope] = field(default_factory=lambda: [_HeadingScope(0)])
    caption: str = ""
    likely_done: int = 0
    """The line of the heading or introduction that says that the current list is finished."""
    warned_done: set[int] = field(default_factory=set)
    notes: list[tuple[int, str]] = field(default_factory=list)
    """The lines outside any task, which in a Spec Kit file may state dependencies."""
    labels: dict[str, int] = field(default_factory=dict)
    """The index of the first line that starts with each label, in a `labelled` file."""
    prose: list[MarkdownBlock] = field(default_factory=list)
    """The lines of text outside any task, in a plain `list`."""
    bullets: PlainBullets = field(default_factory=PlainBullets)

    @cached_property
    def _has_one_top_heading(self) -> bool:
        return sum(line.startswith(("# ", "==")) for line in self.parser.lines) == 1

    def read(self) -> None:
        """Walk the top-level blocks, and add each as a task, a section, a group or a note."""
        follows_task = False
        for block in self._fold_tasks(self.parser.blocks()):
            if is_task := self._is_task(block):
                if block.kind == "heading":
                    self._close_sections(block.depth)
                self._add_task(block, [self.caption] if self.caption else [])
            elif block.kind == "heading":
                self._open_section(block)
            elif self._is_group(block):
                self._add_group(block)
            else:
                self._add_note(block, follows_task=follows_task)
            follows_task = is_task

    def _add_note(self, block: MarkdownBlock, *, follows_task: bool) -> None:
        """Keep a block that is not a task as context, and warn if it may have been meant as one."""
        is_item = block.kind == "item" and block.text and self.style != "labelled"
        is_item = is_item and not block.text.startswith(titles.TICK_SIGNS)
        is_item = is_item and not titles.is_legend(block.text) and not self.likely_done
        is_item = is_item and not (self.style == "speckit" and speckit.is_tag_legend(block.text))
        if block.kind == "text" and follows_task:
            self.caption, self.likely_done = "", self.scopes[-1].likely_done
        elif is_item and (follows_task or _CUSTOM_MARKER.match(block.text)):
            message = "this item has no checkbox, so it is read as a note and not as a task."
            if not self.scopes[-1].done:
                self.parsed.warn("note", block.start + 1, message)
        elif is_item and not self.scopes[-1].done:
            self.bullets.add(block, self.scopes[-1].section, self.caption)
        self._add_context(block)

    def _is_task(self, block: MarkdownBlock) -> bool:
        if block.kind == "code":
            return False
        if self.style == "labelled" and (label := speckit.find_label(block.text)):
            # Later lines that start with the label are remarks, such as "T001 blocks T002".
            return self.labels.setdefault(label, block.start) == block.start
        if block.kind == "text":
            return False
        if self.style == "speckit" and block.kind == "heading" and speckit.find_label(block.text):
            return True
        if self.style in ("speckit", "labelled") and speckit.is_tag_legend(block.text):
            return False
        if self.parser.has_squares and titles.is_legend(block.text):
            return False
        if (
            self.parser.has_squares
            and block.text.startswith(titles.TICK_SIGNS)
            and block.kind == "item"
        ):
            return self.style == "list" or not contains_checkbox(block)
        is_plain = block.kind == "item" and self.style == "list" and not _names_a_list(block)
        return is_plain or titles.has_checkbox(block.text)

    def _is_group(self, block: MarkdownBlock) -> bool:
        """Return whether a block that is not a task has tasks nested under it."""
        if block.kind != "item":
            return False
        return contains_checkbox(block) or (self.style == "list" and _names_a_list(block))

    def _is_under(self, block: MarkdownBlock, task: MarkdownBlock) -> bool:
        """Return whether a block belongs to the preceding task, a heading or a paragraph."""
        if block.kind == "heading":
            return task.kind == "heading" and block.depth > task.depth
        if task.kind == "heading":
            return True
        return not (speckit.find_label(block.text) and self._is_task(block))

    def _fold_tasks(self, blocks: Iterable[MarkdownBlock]) -> Iterator[MarkdownBlock]:
        """Yield the blocks, with those below a heading or paragraph task made its children."""
        task: MarkdownBlock | None = None
        for block in blocks:
            if task and self._is_under(block, task):
                task.children.append(block)
                task.end = block.end
                continue
            if task:
                yield task
            task = block if block.kind != "item" and self._is_task(block) else None
            if not task:
                yield block
        if task:
            yield task

    def _close_sections(self, level: int) -> None:
        while self.scopes[-1].level >= level:
            self.scopes.pop()
        self.caption, self.likely_done = "", self.scopes[-1].likely_done

    def _open_section(self, block: MarkdownBlock) -> None:
        """Start a heading's section, which is done or a draft if its parent is."""
        self._close_sections(block.depth)
        outer = self.scopes[-1]
        title, state = headings.read_heading(block.text)
        # In a file with no checkboxes, only the heading shows whether a list is notes or tasks.
        if self.style == "list" and state == "guidance":
            state = "unwanted"
        elif self.style == "list" and state == "ready" and block.depth > 1 and title.endswith("✅"):
            state = "marked done"
        draft = state in _DRAFT_STATES or bool(outer.section and outer.section.draft)
        section = Section(title, outer.section, draft=draft) if title else outer.section
        scope = _HeadingScope(block.depth, section, outer.done, outer.warning, block.start + 1)
        if state in _DONE_STATES:
            scope.done = True
        if state == "marked done":
            scope.warning = "this heading says that it is done, so its unticked items are left out."
        elif outer.done and headings.suggests_work(title) and state != "done":
            scope.warning = _INSIDE_DONE_SECTION
        elif state in ("unwanted", "likely draft"):
            scope.warning = f'the items under "{title}" wait in a draft story.'
        # A file's only top heading is its title, which may be "Getting things done".
        is_title = block.depth == 1 and self._has_one_top_heading
        if not is_title and not scope.done and headings.describes_done_work(title):
            self.likely_done = scope.line
        elif headings.suggests_work(title):
            self.likely_done = 0
        scope.likely_done = self.likely_done
        self.scopes.append(scope)

    def _add_task(self, block: MarkdownBlock, groups: list[str]) -> None:
        """Add a task's entry. `groups` are the caption and the plain bullets above it."""
        scope = self.scopes[-1]
        box = titles.split_checkbox(block.text)
        if scope.warning and (box is None or box.state == "open"):
            self.parsed.warn("heading", scope.line, scope.warning)
            scope.warning = None
        states = [headings.read_heading(group).state for group in groups]
        done = scope.done or any(state in _DONE_STATES for state in states)
        done = done or self._is_listed_as_done(block, box)
        subtasks = [c for c in block.children if self.style == "kiro" and kiro.is_subtask(c.text)]
        started = kiro.STARTED if self.style == "kiro" else ()
        entry = read_item(
            block, self.parser.lines, self.parsed, done=done, subtasks=subtasks, started=started
        )
        if entry is None:
            return
        if entry.state == "open" and self.style in ("checklist", "kiro") and not entry.label:
            self._warn_if_step(block, groups)
        entry.section, entry.group = scope.section, " > ".join(groups)
        self.bullets.note_checkbox(scope.section)
        if entry.group:
            entry.description = f"{entry.description}\n\nListed under: {entry.group}".lstrip("\n")
        if entry.state == "open" and any(state in _DRAFT_STATES for state in states):
            self.parsed.move_to_draft(entry, "Drafts")
        elif entry.state == "open" and titles.is_postponed(entry.title):
            self.parsed.move_to_draft(entry, "Postponed")
        self.parsed.add(entry)
        for subtask in subtasks:
            self._add_task(subtask, groups)

    def _is_listed_as_done(self, block: MarkdownBlock, box: titles.Checkbox | None) -> bool:
        """Return whether an item is under words such as "Already implemented", and warn of it.

        Those words are weaker evidence than an unticked checkbox.
        """
        line = self.likely_done
        if not box and block.children and headings.may_introduce(block.text):
            line = line or (block.start + 1 if headings.describes_done_work(block.text) else 0)
        is_open = box.state == "open" if box else not titles.has_clear_done_mark(block.text)
        if line and is_open and line not in self.warned_done:
            self.warned_done.add(line)
            effect = (
                "but its unticked items are read as still to do" if box else "so it is left out"
            )
            self.parsed.warn("heading", line, f"this list reads as finished work, {effect}.")
        return bool(line) and not box

    def _warn_if_step(self, block: MarkdownBlock, groups: list[str]) -> None:
        """Warn, once for each heading, of checkboxes that look like steps or criteria.

        Many plans give each task a heading, and use checkboxes for the parts of that task.
        """
        scope = self.scopes[-1]
        above = [*groups, scope.section.title] if scope.section else groups
        if not scope.step_warned and (_STEP.match(block.text) or any(map(_CRITERIA.match, above))):
            scope.step_warned = True
            message = "each checkbox here becomes a task, though they read like parts of one."
            advice = 'To make them one task, put "[ ]" before the title of their heading.'
            self.parsed.warn("fragments", block.start + 1, f"{message} {advice}")

    def _add_group(self, top: MarkdownBlock) -> None:
        """Add the tasks that are nested, at any depth, under a plain bullet."""
        pending = [(top, [self.caption] if self.caption else [])]
        while pending:
            block, groups = pending.pop()
            if self._is_task(block):
                self._add_task(block, groups)
            elif self._is_group(block):
                groups = [*groups, titles.strip_bold(block.text).rstrip(":")]
                pending += [(child, groups) for child in reversed(block.children)]
            else:
                self._add_context(block)

    def _add_context(self, block: MarkdownBlock) -> None:
        """Add a block to its section's text, and report tasks or fields in it that go unread."""
        scope, line = self.scopes[-1], block.start + 1
        lines = self.parser.lines[block.start : block.end]
        if self.style in ("speckit", "labelled"):
            self.notes += enumerate(lines, line)
        elif self.style == "list" and block.kind == "text":
            self.prose.append(block)
        if block.kind == "text" and not block.depth and is_caption(block.text):
            self.caption = titles.strip_bold(_TAG.sub("", block.text)).rstrip(":")
        if block.kind == "text" and (is_caption(block.text) or headings.may_introduce(block.text)):
            if headings.describes_done_work(block.text):
                self.likely_done = line
            else:
                self.likely_done = 0 if headings.suggests_work(block.text) else scope.likely_done
        is_status = block.kind == "text" and titles.is_done_status(block.text)
        if is_status and self.style == "list" and scope.level > 1:
            scope.likely_done = self.likely_done = line
        if block.kind == "text" and scope.done and not scope.warning:
            introduces = self.style != "list" or is_caption(block.text)
            if introduces and headings.read_heading(block.text).state not in _DONE_STATES:
                scope.warning, scope.line = _INSIDE_DONE_SECTION, line
        if block.kind != "code" and not scope.done:
            if _STRAY_CHECKBOX.match(block.text):
                message = "a checkbox in a quotation or a table is not a task, so it is left out."
                self.parsed.warn("quoted", line, message)
            elif self.style == "list" and is_task_table(block.text):
                raise self.parsed.error(line, _TABLE_OF_TASKS)
            elif self.style in ("list", "checklist") and may_be_task_table(block.text):
                self.parsed.warn("table", line, _TABLE_OF_TASKS)
            elif (stray := split_field(block.text)) and stray[0] not in ("maybe after", "priority"):
                message = f'"{stray[0]}" is not indented under a task, so it has no effect.'
                self.parsed.warn("stray field", line, message)
        if scope.section:
            if scope.text_end < block.start:
                scope.section.text.append("")
            scope.section.text += map(str.rstrip, lines)
            scope.text_end = block.end


def _names_a_list(item: MarkdownBlock) -> bool:
    """Return whether an item is only a name, such as "Still to do", for the items under it."""
    has_items = bool(item.children) and item.children[0].kind == "item"
    return has_items and headings.names_open_work(item.text)
