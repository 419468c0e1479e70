"""Warn where bullets without a checkbox may be misread, as notes or as tasks."""

import re
from collections import defaultdict

from wakeful.backlogs.headings import read_heading, suggests_work
from wakeful.backlogs.markdown_blocks import MarkdownBlock, is_caption
from wakeful.backlogs.parsed_backlog import ParsedBacklog, Section

_CONTEXT = re.compile(
    r"\b(?:notes?|context|background|overview|about|goals?|links|resources|rules|decisions"
    r"|assumptions|risks|questions|criteria|acceptance|definition of done)\b",
    re.IGNORECASE,
)
_IMPERATIVE = re.compile(
    r"\W*(?:add|allow|build|bump|cache|change|clean|convert|create|delete|document|drop|fix|handle"
    r"|implement|improve|make|migrate|move|parse|refactor|remove|rename|replace|rewrite|show|split"
    r"|support|test|update|upgrade|write)\s",
    re.IGNORECASE,
)
_LINES_SHOWN = 10
_MANY_LINES = 20


def warn_of_prose(prose: list[MarkdownBlock], parsed: ParsedBacklog) -> None:
    """Warn if a file with no checkboxes seems to describe its work outside its lists."""
    tasks = {entry.line for entry in parsed.entries if entry.state == "open"}
    advice = 'To choose the tasks, start each with "- [ ] ", or put "[ ]" before its heading.'
    if tasks and len(prose) > max(_MANY_LINES, 2 * len(parsed.entries)):
        message = "most of this file is prose, and only its list items are read as tasks."
        parsed.warn("prose", min(filter(None, tasks)), f"{message} {advice}")
    ends = {block.end for block in prose}
    for block in prose:
        introduces = block.text.endswith(":") and not tasks.isdisjoint(
            (block.end + 1, block.end + 2)
        )
        follows_prose = not ends.isdisjoint((block.start, block.start - 1))
        is_sentence = not is_caption(block.text) or (follows_prose and block.text.count(" ") > 2)
        if introduces and is_sentence and not suggests_work(block.text):
            message = "each item below becomes a task, though they may be parts of this sentence."
            parsed.warn("fragments", block.start + 1, f"{message} {advice}")


class PlainBullets:
    """Collects a checklist's plain bullets by section. They are read as notes, not as tasks."""

    def __init__(self) -> None:
        self._by_section: defaultdict[Section | None, list[tuple[int, bool]]] = defaultdict(list)
        """Each bullet's line, and whether it reads like work."""
        self._with_checkbox: set[Section | None] = set()

    def add(self, block: MarkdownBlock, section: Section | None, caption: str) -> None:
        above = [section.title, caption] if section else [caption]
        if not any(map(_is_context, above)):
            is_work = any(map(suggests_work, above)) or _IMPERATIVE.match(block.text) is not None
            self._by_section[section].append((block.start + 1, is_work))

    def note_checkbox(self, section: Section | None) -> None:
        self._with_checkbox.add(section)

    def warn(self, parsed: ParsedBacklog) -> None:
        """Warn of each section whose bullets are probably tasks.

        The test is looser in a file with no open task, where nothing at all would be done.
        """
        has_work = any(entry.state == "open" for entry in parsed.entries)
        around_tasks = {outer for s in self._with_checkbox if s for outer in s.ancestry()}
        for section, bullets in self._by_section.items():
            looks_like_work = 2 * sum(is_work for _, is_work in bullets) >= len(bullets)
            no_checkbox = section not in self._with_checkbox
            if has_work:
                should_warn = looks_like_work and no_checkbox and section not in around_tasks
            else:
                should_warn = looks_like_work or no_checkbox
            if should_warn:
                lines = ", ".join(str(line) for line, _ in bullets[:_LINES_SHOWN])
                more = ", …" if bullets[_LINES_SHOWN:] else ""
                message = "this file has checkboxes, so bullets without one are notes, not tasks."
                advice = f'To have them done, start each with "- [ ] ". Lines: {lines}{more}.'
                parsed.warn("bullets", bullets[0][0], f"{message} {advice}")


def _is_context(heading: str) -> bool:
    state = read_heading(heading).state
    return state in ("guidance", "unwanted", "done") or _CONTEXT.search(heading) is not None
