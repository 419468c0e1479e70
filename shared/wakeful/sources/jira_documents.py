"""Converts between Markdown and the Atlassian Document Format, in which Jira keeps all text.

A document is a tree of nodes. One of a type that is not known here gives the text inside it.
"""

import re
from datetime import UTC, datetime
from textwrap import indent
from typing import Any

from markdown_it import MarkdownIt

from wakeful.foundation.text import backtick_fence

Node = dict[str, Any]

_MARKS = {"strong": "**", "em": "*", "strike": "~~"}
_LISTS = ("bulletList", "orderedList", "taskList", "decisionList")


def to_markdown(document: Node | None) -> str:
    return _block(document).strip() if document else ""


def from_markdown(markdown: str) -> Node:
    """Convert paragraphs and code blocks. The rest stays plain text, so it mentions nobody."""
    kinds = {"inline": "paragraph", "fence": "codeBlock"}
    content = [
        {"type": kinds[token.type], "content": [{"type": "text", "text": text}]}
        for token in MarkdownIt().parse(markdown)
        if token.type in kinds and (text := token.content.rstrip())
    ]
    return {"type": "doc", "version": 1, "content": content}


def _block(node: Node) -> str:
    children, attributes = node.get("content") or [], node.get("attrs") or {}
    match node.get("type"):
        case "paragraph" | "caption":
            return _inlines(children)
        case "heading":
            return f"{'#' * attributes.get('level', 1)} {_inlines(children)}"
        case "codeBlock":
            code = "".join(child.get("text", "") for child in children)
            fence = backtick_fence(code, at_least=3)
            return f"{fence}{attributes.get('language') or ''}\n{code}\n{fence}"
        case "blockquote":
            return indent(_blocks(children), "> ", lambda line: True)
        case kind if kind in _LISTS:
            return _list(node)
        case "table":
            return _table(children)
        case "rule":
            return "---"
        case "expand" | "nestedExpand":
            return f"{attributes.get('title') or ''}\n\n{_blocks(children)}".strip()
    return _blocks(children) if children else _inline(node)


def _blocks(nodes: list[Node]) -> str:
    return "\n\n".join(filter(None, map(_block, nodes)))


def _list(node: Node) -> str:
    lines = []
    for number, item in enumerate(node.get("content") or [], node.get("attrs", {}).get("order", 1)):
        marker = f"{number}. " if node["type"] == "orderedList" else "- "
        if item.get("type") in _LISTS:
            # A nested checklist stands beside its parent item, and not inside it.
            lines.append(indent(_list(item), "  "))
            continue
        is_one_line = item.get("type") in ("taskItem", "decisionItem")
        text = (_inlines if is_one_line else _blocks)(item.get("content") or [])
        box = {"TODO": "[ ] ", "DONE": "[x] "}.get(item.get("attrs", {}).get("state"), "")
        lines.append(marker + box + indent(text, " " * len(marker)).lstrip())
    return "\n".join(lines)


def _table(rows: list[Node]) -> str:
    cells = [
        [" ".join(_block(cell).split()).replace("|", r"\|") for cell in row.get("content") or []]
        for row in rows
    ]
    cells[1:1] = [["---"] * len(header) for header in cells[:1]]
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def _inlines(nodes: list[Node]) -> str:
    return "".join(map(_inline, nodes))


def _inline(node: Node) -> str:
    attributes = node.get("attrs") or {}
    match node.get("type"):
        case "text":
            return _marked(node.get("text", ""), node.get("marks") or [])
        case "hardBreak":
            return "\n"
        case "date" if re.fullmatch(r"\d{1,13}", str(attributes.get("timestamp")), re.ASCII):
            return f"{datetime.fromtimestamp(int(attributes['timestamp']) / 1000, UTC):%Y-%m-%d}"
        case "media" | "mediaInline":
            return f"[attachment: {attributes.get('alt') or attributes.get('url') or 'not shown'}]"
        case "placeholder":
            return ""
    # Mentions, emoji and status labels have a text, and cards have an address.
    return str(attributes.get("text") or attributes.get("url") or attributes.get("shortName") or "")


def _marked(text: str, marks: list[Node]) -> str:
    """Add Markdown's marks around the words, since a space inside a mark would undo it."""
    words = marked = text.strip()
    if not words:
        return text
    by_type = {mark.get("type"): mark.get("attrs") or {} for mark in marks}
    if "code" in by_type:
        ticks, space = backtick_fence(words, at_least=1), " " * ("`" in words)
        marked = f"{ticks}{space}{words}{space}{ticks}"
    for kind, sign in _MARKS.items():
        marked = f"{sign}{marked}{sign}" if kind in by_type else marked
    if (address := by_type.get("link", {}).get("href")) and address != words:
        marked = f"[{marked}]({address})"
    return text.replace(words, marked, 1)
