"""Split a Markdown file into nested blocks, the way that its author meant them.

A CommonMark parser is too strict for this: it takes a sub-bullet indented by two spaces under `1.`
for an item of its own, folds `-[ ] task` into the task above, and hides a list that follows an HTML
tag. Here indentation alone decides what belongs to what. On well-formed files the two agree.
"""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from wakeful.backlogs.parsed_backlog import ParsedBacklog
from wakeful.backlogs.titles import EMPTY_SQUARES, has_checkbox

_SPACE = " \t\N{IDEOGRAPHIC SPACE}\N{ZERO WIDTH SPACE}\N{BYTE ORDER MARK}"
_MARKUP = frozenset(f"-*+•◦▪–—0123456789([☐☑☒{EMPTY_SQUARES}✅#`~_=<")
_ITEM = re.compile(
    r"(?:[-*+•◦▪–—]|\d{1,9}(?:\. ?\)|\.-|[.)])|\(\d{1,3}\))(?:\s+|$|(?=\[.?\]))"
    r"|•|\d{1,3}[、．）](?!\d)\s*"
    rf"|(?=\[[ xX]?\](?![(\[:])|[☐☑☒{EMPTY_SQUARES}])"
)
# A checkbox can follow a number, as in "3. [ ] Cache" or "Task 3: [ ] Cache".
_LATE_BOX = re.compile(
    r"(?!T-?\d)(?P<number>\**(?:[A-Za-z]{1,10}[ -])?\d{1,4}(?:\.\d{1,3})*)[.:)]*(?P<bold>\**)"
    rf"[.:]?(?: [-–—])? +(?P<box>\[[ xX~/-]\](?![(\[])|[☐☑☒{EMPTY_SQUARES}]) *(?=\S)"
)
_FINAL_BOX = re.compile(r"(?P<title>.*\S) (?P<box>\[[ xX]\])")
_HEADING = re.compile(r"(#{1,6})(?:\s+|$|(?=[A-Z\[])|(?<=##)(?=\w))")
_HEADING_IN_ITEM = re.compile(r"^#{2,6} +")
_FENCE = re.compile(r"`{3,}(?=[^`]*$)|~{3,}(?=[^~]*$)")
_RULE = re.compile(r"([-*_])(?:\s*\1){2,}")
_UNDERLINE = re.compile(r"=+|--+")
_CAPTION = re.compile(r"\*\*[^*]+\*\*:?|[^:]{1,40}:|</?(?:details|summary)\b.*")
_CODE_OR_COMMENT = re.compile(r"`[^`]*`|<!--")
_FRONT_MATTER_KEY = re.compile(r"[\w\"'-]+\s*[:=]")


class MarkdownBlock(Struct, gc=False):
    kind: Literal["heading", "item", "text", "code"]
    start: int
    """The index of its first line."""
    end: int
    depth: int
    """A heading's level, or the column where any other block starts."""
    text: str
    """Its first line, without the bullet or the heading's marks."""
    children: list["MarkdownBlock"] = []


class BlockParser:
    def __init__(self, text: str, parsed: ParsedBacklog) -> None:
        self.lines = text.split("\n")
        """The file's lines. `blocks` blanks the HTML comments in them as it goes."""
        self.has_squares = any(square in text for square in EMPTY_SQUARES)
        """Whether the file uses pictures as checkboxes, in which case ✅ is a ticked one."""
        self._parsed = parsed

    def blocks(self) -> Iterator[MarkdownBlock]:
        """Yield the top-level blocks one by one, so that a large file is never a whole tree."""
        items: list[MarkdownBlock] = []
        end = 0
        for block in self._flat_blocks():
            follows_directly, end = block.start == end, block.end
            top = items[0] if items else None
            if not (items and follows_directly and self._is_lazy_continuation(block, items[0])):
                while items and not _is_inside(block, items[-1]):
                    items.pop()
            else:
                # An unindented line continues the task above it, not that task's last step.
                tasks = (n for n, item in enumerate(items) if has_checkbox(item.text))
                del items[next(tasks, 0) + 1 :]
            if items:
                items[-1].children.append(block)
                for item in items:
                    item.end = end
            elif top:
                yield top
            if block.kind == "item":
                items.append(block)
            elif not items:
                yield block
        if items:
            yield items[0]

    def _is_lazy_continuation(self, block: MarkdownBlock, top: MarkdownBlock) -> bool:
        """Return whether a block continues the item above it although it is not indented."""
        if block.kind not in ("text", "code") or block.depth > top.depth:
            return False
        if block.text.endswith(":") and block.text[0].isupper() and not has_checkbox(top.text):
            below = "".join(self.lines[block.end : block.end + 1])
            if _ITEM.match(below, top.depth):
                return False
        return not is_caption(block.text)

    def _flat_blocks(self) -> Iterator[MarkdownBlock]:
        """Yield the blocks in order, without nesting one item in another."""
        lines = self.lines
        index = self._front_matter_end()
        margin: int | None = None  # The column of the outermost open list.
        previous: MarkdownBlock | None = None
        while index < len(lines):
            if "<!--" in lines[index]:
                self._blank_comments(index)
            start, index = index, index + 1
            line = lines[start]
            text = line.lstrip(_SPACE)
            if not text or text.isspace():
                continue
            depth = len(line[: len(line) - len(text)].expandtabs(4))
            if "\t" in line[: len(line) - len(text)] or not line.isascii():
                lines[start] = " " * depth + text
            block = MarkdownBlock("text", start, index, depth, text.rstrip())
            after_gap = previous is not None and previous.end < start
            nested = margin is not None and depth > margin
            if depth >= 4 and after_gap and margin is None:
                self._read_indented_code(block)
            elif text[0] in _MARKUP and not self._read_markup(block, nested):
                margin = margin if nested else None
                previous = block
                continue
            if block.kind == "text" and not nested and (margin is None or after_gap):
                self._read_underline(block)
            if block.kind == "item":
                margin = depth if margin is None else min(margin, depth)
                self._read_plain_children(block)
            elif block.kind == "heading" or (after_gap and not nested):
                margin = None
            index, previous = block.end, block
            yield block

    def _read_plain_children(self, item: MarkdownBlock) -> None:
        """Attach the plain indented lines below an item. This is a fast path for large files."""
        lines, children, index = self.lines, item.children, item.end
        while index < len(lines):
            line = lines[index]
            text = line.lstrip(" ")
            depth = len(line) - len(text)
            if depth <= item.depth or not text[:1].isalpha() or "<!--" in text:
                break
            children.append(MarkdownBlock("text", index, index + 1, depth, text.rstrip()))
            index += 1
        item.end = index

    def _read_markup(self, block: MarkdownBlock, nested: bool) -> bool:
        """Set the block's kind from its first characters. Return False for a horizontal rule."""
        text = block.text
        if _RULE.fullmatch(text):
            return False
        if marker := _ITEM.match(text):
            title = _HEADING_IN_ITEM.sub("", text[marker.end() :])
            block.kind, block.text = "item", _move_box_first(title)
        elif _LATE_BOX.match(text) or (self.has_squares and text[0] == "✅" and not nested):
            block.kind, block.text = "item", _move_box_first(text)
        elif fence := _FENCE.match(text):
            block.kind, block.end = "code", self._fence_end(block, fence[0], nested)
        elif not nested and (marks := _HEADING.match(text)):
            title = text[marks.end() :]
            if (bare := title.rstrip("#")).endswith(" "):
                title = bare.rstrip()
            block.kind, block.depth, block.text = "heading", len(marks[1]), title
            if (moved := _move_heading_box(title)) and not self._has_checkbox_below(block):
                block.text = moved
        elif text.startswith("<<<<<<< "):
            raise self._parsed.error(block.start + 1, "this is a merge conflict. Resolve it first.")
        return True

    def _has_checkbox_below(self, heading: MarkdownBlock) -> bool:
        """Return whether a heading's section has checkboxes, which makes the heading a story."""
        for index in range(heading.end, len(self.lines)):
            line = self.lines[index].strip()
            marks = _HEADING.match(line)
            if marks and len(marks[1]) <= heading.depth:
                break
            if _is_task_line(line) or (marks and _move_heading_box(line[marks.end() :])):
                return True
        return False

    def _read_underline(self, block: MarkdownBlock) -> None:
        """Make the block a heading if the next line underlines it with `=` or `-`."""
        below = self.lines[block.end].strip() if block.end < len(self.lines) else ""
        if _UNDERLINE.fullmatch(below):
            block.kind, block.depth = "heading", 1 if below[0] == "=" else 2
            block.end += 1

    def _read_indented_code(self, block: MarkdownBlock) -> None:
        block.kind = "code"
        for index in range(block.end, len(self.lines)):
            if self.lines[index][:4].expandtabs(4)[:4].strip():
                break
            if self.lines[index].strip():
                block.end = index + 1
        if _is_task_line(block.text):
            message = "this is indented as code, so it is left out. Unindent any task in it."
            self._parsed.warn("code", block.start + 1, message)

    def _fence_end(self, block: MarkdownBlock, fence: str, nested: bool) -> int:
        """Return the index after a fenced code block. Inside a list, the next task also ends it."""
        for index in range(block.end, len(self.lines)):
            line = self.lines[index]
            text = line.strip()
            if text.startswith(fence) and not text.strip(fence[0]):
                return index + 1
            if nested and _is_task_line(line):
                return index
        message = "this code block is never closed, so the rest of the file is left out."
        self._parsed.warn("unclosed", block.start + 1, message)
        return len(self.lines)

    def _blank_comments(self, index: int) -> None:
        """Remove the HTML comments that start on a line, without changing line numbers."""
        lines = self.lines
        rest, kept, position = lines[index], [], 0
        while mark := _CODE_OR_COMMENT.search(rest, position):
            if mark[0] != "<!--":
                kept.append(rest[position : mark.end()])
                position = mark.end()
                continue
            before = rest[position : mark.start()]
            if (close := rest.find("-->", mark.start() + 2)) >= 0:
                kept.append(before)
                position = close + 3
                continue
            last = self._comment_end(index, own_line=not rest[: mark.start()].strip())
            if last is not None:
                lines[index + 1 : last] = [""] * (last - index - 1)
                lines[last] = lines[last].partition("-->")[2].lstrip()
                rest, position = before, 0
            break
        lines[index] = "".join(kept) + rest[position:]

    def _comment_end(self, index: int, *, own_line: bool) -> int | None:
        """Return the index of the line that closes a comment, or None if it is not a comment."""
        for last in range(index + 1, len(self.lines)):
            text = self.lines[last].strip()
            # In the middle of a line, an opening that its paragraph never closes is just text.
            if not own_line and (not text or "<!--" in text or _is_task_line(text)):
                return None
            if "-->" in text:
                return last
        if own_line:
            raise self._parsed.error(index + 1, 'this comment is never closed. End it with "-->".')
        return None

    def _front_matter_end(self) -> int:
        """Return the index of the first line after YAML or TOML front matter, or 0 if none."""
        filled = ((n, line.rstrip()) for n, line in enumerate(self.lines) if line.strip())
        _, opening = next(filled, (0, ""))
        if opening not in ("---", "+++"):
            return 0
        seen_key = False
        for index, line in filled:
            if line in (opening, "..."):
                return index + 1 if seen_key else 0
            seen_key = seen_key or bool(_FRONT_MATTER_KEY.match(line))
            if (not seen_key and line[0] != "#") or _is_task_line(line):
                break
        return 0


def is_caption(text: str) -> bool:
    """Return whether a line introduces the list below it, as `**Backend**` and `Done:` do."""
    return bool(_CAPTION.fullmatch(text))


def _move_box_first(text: str) -> str:
    """Turn "3. [ ] Cache" into "[ ] 3. Cache"."""
    if not (late := _LATE_BOX.match(text)):
        return text
    number = late["number"] + ("." if late["number"].lstrip("*").isdigit() else ":") + late["bold"]
    return f"{late['box']} {number} {text[late.end() :]}"


def _move_heading_box(title: str) -> str | None:
    """Return a heading with its checkbox first, or None if none follows its number or its end."""
    if _LATE_BOX.match(title):
        return _move_box_first(title)
    final = _FINAL_BOX.fullmatch(title)
    return final and f"{final['box']} {final['title']}"


def _is_task_line(text: str) -> bool:
    marker = _ITEM.match(text)
    return marker is not None and has_checkbox(text[marker.end() :])


def _is_inside(block: MarkdownBlock, item: MarkdownBlock) -> bool:
    if block.kind == "heading":
        return False
    if block.kind == "item" and block.depth == item.depth + 1:
        # One stray space does not nest an item, unless it is a plain note under a checkbox.
        return has_checkbox(item.text) and not has_checkbox(block.text)
    return block.depth > item.depth
