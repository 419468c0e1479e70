"""The structure of a report, and its rendering for the terminal and as Markdown."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from wakeful.foundation.text import backtick_fence, one_line, plain
from wakeful_cli.output import hints, terminal
from wakeful_cli.output.terminal import Line, Tone

_MARKUP = re.compile(r"[\\`*\[\]<>&|~#$!]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=\d)[.)](?= )")
# A span must follow a space. A URL would absorb the opening backtick, and leave the rest unescaped.
_CODE_SPAN = re.compile(r"(?<!\S)(`[^`]+`)(?!`)")


@dataclass(frozen=True)
class Step:
    """A command or URL that the report suggests, with what it is for."""

    purpose: str
    command: str


@dataclass(frozen=True)
class ReportEntry:
    name: str = ""
    """A task's key or an agent's name."""
    text: str = ""
    details: list[str] = field(default_factory=list)
    quoted: str = ""
    """Text from a coder or a gate, which is shown as a quotation with its line breaks."""
    steps: list[Step] = field(default_factory=list)
    aside: str = ""
    """A few facts, which stand in brackets after the text."""


@dataclass(frozen=True)
class ReportSection:
    title: str
    entries: list[ReportEntry]
    tone: Tone = "strong"


@dataclass(frozen=True)
class Document:
    title: str
    lead: list[str]
    sections: list[ReportSection]


def as_lines(document: Document) -> Iterator[Line]:
    """Render the document for the terminal."""
    yield (one_line(document.title), "strong")
    yield from map(one_line, document.lead)
    for section in document.sections:
        yield from ("", (section.title, section.tone))
        for entry in section.entries:
            margin = "    " if entry.name or entry.text else "  "
            if entry.name or entry.text:
                name = f"{one_line(entry.name)}{'  ' if entry.text else ''}" if entry.name else ""
                aside = f"  ({entry.aside})" if entry.aside else ""
                yield ["  ", (name, "strong"), one_line(entry.text), (aside, "faint")]
            yield from ((f"{margin}{one_line(detail)}", "faint") for detail in entry.details)
            yield from terminal.indent(entry.quoted, f"{margin}| ")
            yield from (hints.hint(margin + s.purpose, s.command) for s in entry.steps)


def as_markdown(document: Document) -> Iterator[str]:
    yield f"# {_escape(document.title)}"
    for paragraph in document.lead:
        yield from ("", _escape(paragraph))
    for section in document.sections:
        yield from ("", f"## {_escape(section.title)}", "")
        for entry in section.entries:
            yield from _markdown_entry(entry)


def _markdown_entry(entry: ReportEntry) -> Iterator[str]:
    text = _escape(f"{entry.text} ({entry.aside})" if entry.aside else entry.text)
    headline = " ".join(filter(None, (entry.name and _code_span(entry.name), text)))
    margin = "  " if headline else ""
    if headline:
        yield f"- {headline}"
    yield from (f"{margin}- {_escape(detail)}" for detail in entry.details)
    if entry.quoted:
        fence = backtick_fence(plain(entry.quoted), at_least=3)
        quoted = plain(entry.quoted).strip("\n").splitlines()
        yield from ("", *(margin + line for line in [f"{fence}text", *quoted, fence]), "")
    yield from (f"{margin}- {_escape(s.purpose)}: {_code_span(s.command)}" for s in entry.steps)


def _escape(text: str) -> str:
    """Escape Markdown's special characters, but keep commands in backticks as code spans."""
    parts = _CODE_SPAN.split(one_line(text))
    parts[::2] = [_MARKUP.sub(r"\\\g<0>", prose) for prose in parts[::2]]
    return "".join(parts)


def _code_span(text: str) -> str:
    text = plain(text).replace("\n", " ")
    ticks, space = backtick_fence(text, at_least=1), " " if "`" in text else ""
    return f"{ticks}{space}{text}{space}{ticks}"
