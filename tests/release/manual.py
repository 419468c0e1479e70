"""Reads the manual's tables and examples."""

import re

from markdown_it import MarkdownIt

from tests.release import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text()


def rows(text, heading):
    """Yield the cells of each row, from every table whose first column has this heading."""
    for table in re.findall(rf"^\| {heading} \|.*\n\|-.*\n((?:\|.*\n)+)", text, re.MULTILINE):
        for row in table.splitlines():
            yield [cell.strip().replace(r"\|", "|") for cell in re.split(r"(?<!\\)\|", row)[1:-1]]


def quoted(cell):
    """Return each piece of text that stands between backticks."""
    return re.findall(r"`([^`]+)`", cell)


def blocks(text, language):
    """Return the contents of the fenced code blocks in this language."""
    tokens = MarkdownIt().parse(text)
    return [token.content for token in tokens if token.type == "fence" and token.info == language]


def inline_code(text):
    tokens = MarkdownIt().enable("table").parse(text)
    return [c.content for token in tokens for c in token.children or [] if c.type == "code_inline"]


def metrics():
    """Return the full names of the metrics that monitoring.md lists."""
    named = (name for row in rows(page("monitoring"), "metric") for name in quoted(row[0]))
    return sorted(f"wakeful_{name}" for name in named)
