"""Turn one Markdown list item or heading, and everything nested under it, into an entry."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from textwrap import dedent

from wakeful.backlogs import fields, titles
from wakeful.backlogs.markdown_blocks import MarkdownBlock
from wakeful.backlogs.parsed_backlog import Entry, ParsedBacklog, Reference

_TRAILING_ASIDE = re.compile(r"[(\[]([^()\[\]]+)[)\]]$")
_MARKED_DONE_WARNING = "this item is not ticked but says that it is done, so it is left out."
_DEPENDS = re.compile(r"\b(?:depends on|blocked by):? ([^()\[\];]+)", re.IGNORECASE)
_DEPENDS_IN_CODE = re.compile(r" `(?:depends on|blocked by):? ([^`]+)`$", re.IGNORECASE)


def read_item(
    block: MarkdownBlock,
    lines: Sequence[str],
    parsed: ParsedBacklog,
    *,
    done: bool,
    subtasks: Sequence[MarkdownBlock],
    started: Collection[str],
) -> Entry | None:
    """Return the entry for an item, or None if the item is empty.

    `done` means that the item's section is finished. `subtasks` are the children that become tasks
    of their own, and so stay out of the description. `started` are the checkbox marks that mean
    unfinished work in this kind of file.
    """
    line = block.start + 1
    box = titles.split_checkbox(block.text)
    entry = Entry(titles.strip_bold(box.rest if box else block.text), line)
    if done or (box and box.state == "done"):
        entry.state = "done"
    elif box and box.mark in started:
        message = f'"[{box.mark}]" marks work that is not finished, and is read as still to do.'
        parsed.warn("started", line, message)
    elif box and box.state == "unknown":
        entry.state = "skipped"
        message = f'"[{box.mark}]" is not a marker that Wakeful knows, so this item is left out.'
        parsed.warn("marker", line, f'{message} Use "[ ]" or "[x]".')
    entry.optional = bool(box and box.optional)
    # After a picture of a checkbox, 0.1.0 made the key from the whole title, and keys must stay.
    has_label = not block.text.startswith((*titles.EMPTY_SQUARES,))
    _read_title(entry, parsed, has_box=box is not None, has_label=has_label)
    if not entry.title and not block.children:
        return None

    omitted = {index for subtask in subtasks for index in range(subtask.start, subtask.end)}
    body = [child for child in block.children if child.start not in omitted]
    if body and not parsed.counting:
        omitted.update(_read_fields(entry, body, lines, parsed))
        kept = [lines[n].rstrip() for n in range(body[0].start, block.end) if n not in omitted]
        entry.description = dedent("\n".join(kept)).strip("\n")
    if box and box.state == "done" and "open" in map(_step_state, body):
        parsed.warn("steps", line, "this item is ticked, so its unticked steps are left out too.")
    elif entry.state == "open" and _body_says_done(body, has_box=box is not None):
        entry.state = "done"
        parsed.warn("marked done", line, _MARKED_DONE_WARNING)
    return entry


def _read_title(entry: Entry, parsed: ParsedBacklog, *, has_box: bool, has_label: bool) -> None:
    """Read the done marks, label and inline fields in the entry's title, and tidy the title."""
    title = titles.without_done_mark(entry.title)
    if title != entry.title and entry.state == "open":
        entry.state = "done"
        if has_box or not titles.has_clear_done_mark(entry.title):
            advice = "If the mark is part of its title, put the mark in backticks."
            parsed.warn("marked done", entry.line, f"{_MARKED_DONE_WARNING} {advice}")
    if has_label:
        entry.label, title = titles.split_label(title)
    if struck := titles.struck_text(title):
        if entry.state == "open" and titles.may_replace_struck_text(title):
            message = "this item starts with struck-through text, so all of it is left out."
            parsed.warn("struck", entry.line, f"{message} To have the rest done, delete that text.")
        entry.state = "done"
        title = titles.strip_bold(struck)
        if not entry.label:
            entry.label, title = titles.split_label(title)

    if note := _DEPENDS_IN_CODE.search(title):
        entry.after.append(Reference(note[1].replace("depends on", ""), entry.line, required=False))
        title = title[: note.start()]
    while (aside := _TRAILING_ASIDE.search(title)) and (field := fields.split_field(aside[1])):
        if field[0] == "maybe after" or ":" not in aside[1] or not aside.start():
            break
        if not fields.set_fields(entry, *field, entry.line, parsed) and field[0] == "coder":
            break  # It may name a person.
        title = title[: aside.start()].rstrip()
    for depends in _DEPENDS.finditer(title):
        # In running text, as in "the layout depends on the locale", only a label counts.
        if title[: depends.start()].endswith(("(", "[")) or re.match(r"T?\d", depends[1]):
            entry.after.append(Reference(depends[1], entry.line, required=False))
    entry.title = title


def _read_fields(
    entry: Entry, blocks: Sequence[MarkdownBlock], lines: Sequence[str], parsed: ParsedBacklog
) -> Iterator[int]:
    """Apply the fields among the blocks, and yield the lines to omit from the description."""
    for position, block in enumerate(blocks):
        if block.kind == "code" or (not block.children and fields.is_prose(block.text)):
            continue
        if not (field := fields.split_field(block.text)):
            if entry.state == "open" and (meant := fields.find_misspelled(block.text)):
                message = f'this line is read as description. Did you mean the field "{meant}"?'
                parsed.warn("field", block.start + 1, message)
            elif entry.state == "open" and (buried := fields.find_buried(block.text)):
                message = f'this line is read as description. Give "{buried}" a line of its own.'
                parsed.warn("field", block.start + 1, message)
            if entry.state == "open" and block.children and _step_state(block):
                _warn_of_fields_in_step(block, parsed)
            continue
        name, value = field
        if value:
            if fields.set_fields(entry, name, value, block.start + 1, parsed):
                yield block.start
            if block.children:
                yield from _read_fields(entry, block.children, lines, parsed)
            continue
        below = block.children or list(_value_blocks_after(blocks, position))
        values = [(part.start + 1, _block_value(name, part, lines)) for part in below]
        applied = [fields.set_field(entry, name, text, line, parsed) for line, text in values]
        if all(applied):
            yield from range(block.start, below[-1].end if below else block.end)


def _warn_of_fields_in_step(step: MarkdownBlock, parsed: ParsedBacklog) -> None:
    for block in step.children:
        if (field := fields.split_field(block.text)) and field[0] != "maybe after":
            message = f'"{field[0]}" is indented under a step, so it has no effect on the task.'
            parsed.warn("stray field", block.start + 1, message)


def _value_blocks_after(blocks: Sequence[MarkdownBlock], position: int) -> Iterable[MarkdownBlock]:
    """Yield the bullets or code block that hold the value of a field that ends at its colon."""
    if blocks[position].kind != "text":
        return
    for index in range(position + 1, len(blocks)):
        block = blocks[index]
        if block.kind == "code" and index == position + 1:
            yield block
        is_plain_item = block.kind == "item" and not titles.has_checkbox(block.text)
        if not is_plain_item or fields.split_field(block.text):
            return
        yield block


def _block_value(name: str, block: MarkdownBlock, lines: Sequence[str]) -> str:
    if block.kind != "code":
        return block.text
    code = dedent("\n".join(lines[block.start + 1 : block.end - 1])).strip()
    return fields.script_to_check(code) if name == "check" else code


def _body_says_done(body: Sequence[MarkdownBlock], *, has_box: bool) -> bool:
    """Return whether a status line says "done", or a task with no checkbox has all steps ticked."""
    if any(titles.is_done_status(block.text) for block in body):
        return True
    return not has_box and set(map(_step_state, body)) - {None} == {"done"}


def _step_state(block: MarkdownBlock) -> str | None:
    box = titles.split_checkbox(block.text) if block.kind == "item" else None
    return box.state if box else None
