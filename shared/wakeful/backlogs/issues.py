"""Read the issues of a forge or a tracker as a backlog.

Unlike a mistake in a file, a mistake in an issue does not stop the import. That issue and those
that depend on it are left out with a warning.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

from wakeful.backlogs import ParseResult
from wakeful.backlogs.assemble import assemble
from wakeful.backlogs.fields import read_priority, script_to_check, set_fields, split_field
from wakeful.backlogs.issue_mentions import ForgeMentions, Mentions, TrackerMentions
from wakeful.backlogs.parsed_backlog import Entry, ParsedBacklog, Reference
from wakeful.backlogs.references import NO_DEPENDENCY
from wakeful.foundation.errors import InvalidError
from wakeful.foundation.keys import make_key
from wakeful.foundation.text import normalize_text, one_line, quote
from wakeful.schemas.backlog import BacklogTask, OutsideAfter
from wakeful.schemas.backlog_validation import validate, validate_task
from wakeful.sources import SourceIssue, TaskSource

_CODE_OR_COMMENT = re.compile(
    r"(?ms)(^ {0,3}(?:```|~~~).*?^ {0,3}(?:```|~~~)|`[^`\n]*`|<!--.*?(?:-->|\Z))"
)
_CHECKBOX = re.compile(r"^\[[ xX]\] +")
_GUARDED_FIELDS = ("check", "allow", "coder")
"""The fields that only a trusted issue can give."""


class _ParsedIssue:
    """One issue, as read. `distrust` says why it cannot give the guarded fields, if it cannot."""

    def __init__(self, issue: SourceIssue, mentions: Mentions, *, distrust: str | None) -> None:
        self.key, self.name = issue.key, mentions.show(issue.key)
        self.after_keys: dict[str, None] = dict.fromkeys(issue.blockers)
        self.after_titles: list[str] = []
        """The dependencies that are named by title instead of by key."""
        self.warnings: list[str] = []
        self.entry = Entry(one_line(issue.title), None, id=issue.key)
        self.entry.description = visible_text(issue.body)
        self._mentions = mentions
        self._distrust = distrust
        if priority := read_priority(issue.priority or "normal"):
            self.entry.priority = priority
        else:
            self.warn(f"the priority {quote(issue.priority or '')} is read as normal.")
        for name, value in _find_fields(self.entry.description, mentions):
            self._apply_field(name, value)
        self.after_keys.pop(self.key, None)
        if issue.is_epic:
            self.leave_out("it is an epic. Select the issues in it instead.")

    def warn(self, message: str) -> None:
        self.warnings.append(f"issue {self.name}: {message}")

    def leave_out(self, reason: str) -> None:
        if self.entry.state == "open":
            self.entry.state = "skipped"
            self.warn(f"left out, because {reason}")

    def _apply_field(self, name: str, value: str) -> None:
        if name in _GUARDED_FIELDS and self._distrust:
            self.warn(f'{self._distrust}, so "{name}" is ignored.')
            return
        # A line can hold several fields, so only the harmless ones are taken from an untrusted one.
        own = self.entry
        read = own
        if self._distrust:
            read = Entry(own.title, None, id=own.id, module=own.module, priority=own.priority)
        if name != "id":
            parsed = ParsedBacklog(Path(f"issue {self.name}"))
            try:
                set_fields(read, name, value, None, parsed)
            except InvalidError as error:
                self.warnings.append(f"{error} The field is ignored.")
            self.warnings += parsed.warnings()
        own.module, own.priority = read.module, read.priority
        for reference in read.after:
            self._add_dependency(reference)
        own.after = []

    def _add_dependency(self, reference: Reference) -> None:
        """Record the keys and titles that a reference names."""
        sentence = re.split(r"[.!?]\s", reference.text)[0]
        parts = sentence.split(", ")
        keys = [key for text in (sentence, *parts) for key in self._mentions.find(text)]
        self.after_keys |= dict.fromkeys(filter(None, keys))
        if None in keys:
            self.warn("it depends on an issue of another repository, and does not wait for it.")
        if reference.required and keys:
            self.after_titles += [part for part in parts if not self._mentions.find(part)]
        elif reference.required and not NO_DEPENDENCY.fullmatch(reference.text):
            self.after_titles.append(reference.text)


async def read_issues(
    source: TaskSource,
    selected: Sequence[SourceIssue],
    *,
    name: str,
    in_order: bool,
    taken: Mapping[str, str] = {},
) -> ParseResult:
    """Turn the issues that a source has listed into the backlog of this name, with warnings.

    `taken` maps an issue's key to the pull request that another Wakeful installation has opened for
    it. Those issues are left out.
    """
    linked = {key: is_open for issue in selected for key, is_open in issue.blockers.items()}
    mentions: Mentions = TrackerMentions([*linked, *(issue.key for issue in selected)])
    if source.repository:
        mentions = ForgeMentions(source.repository)
    issues = {
        issue.key: _ParsedIssue(issue, mentions, distrust=await _find_distrust(source, issue))
        for issue in selected
    }
    _resolve_titles(issues)
    closed = await _check_other_dependencies(source, issues, linked, mentions)
    for issue in issues.values():
        if issue.key in taken:
            issue.leave_out(f"Wakeful has opened {taken[issue.key]} for it, from another home.")
        _leave_out_if_invalid(issue)
    _leave_out_cycles(issues)

    parsed = ParsedBacklog(Path("issues"))
    for issue in issues.values():
        keys = [key for key in issue.after_keys if key in issues]
        issue.entry.after = [Reference(key, None, exact=True) for key in keys]
        parsed.add(issue.entry)
    for child in selected:
        if parent := issues.get(child.parent or ""):
            parent.entry.after.append(Reference(child.key, None, exact=True, implied=True))
    for key in closed:
        parsed.add(Entry(mentions.show(key), None, state="done", id=key))
    backlog = assemble(parsed, source=name, in_order=in_order)
    kept = {task.key for task in backlog.tasks}
    backlog.outside = [
        OutsideAfter(task=issue.key, name=key)
        for issue in issues.values()
        for key in issue.after_keys
        if key in closed and issue.key in kept
    ]
    validate(backlog)
    warnings = [warning for issue in issues.values() for warning in issue.warnings]
    return ParseResult(backlog, [*dict.fromkeys(warnings), *parsed.warnings()])


async def _find_distrust(source: TaskSource, issue: SourceIssue) -> str | None:
    """Say why an issue cannot give the guarded fields. Asking can take a request."""
    may_have_one = any(name in visible_text(issue.body).lower() for name in _GUARDED_FIELDS)
    if may_have_one and await source.trusts(issue):
        return None
    return "its author has no write access" if source.repository else "trust_tracker is not set"


async def _check_other_dependencies(
    source: TaskSource,
    issues: Mapping[str, _ParsedIssue],
    linked: Mapping[str, bool],
    mentions: Mentions,
) -> Collection[str]:
    """Leave out the issues that wait for one that is not selected. Return the closed ones' keys."""
    others = sorted({key for issue in issues.values() for key in issue.after_keys} - issues.keys())
    is_open = {key: linked[key] if key in linked else await source.is_open(key) for key in others}
    unselected = "lacks the label" if source.repository else "is not among the selected issues"
    for issue in issues.values():
        for key in issue.after_keys:
            if is_open.get(key, False) is not False:
                state = f"is open and {unselected}" if is_open[key] else "is not an issue"
                issue.leave_out(f"it depends on {mentions.show(key)}, which {state}.")
    return dict.fromkeys(key for key in others if is_open[key] is False)


def visible_text(body: str) -> str:
    """Return the text of an issue or a reply, without the HTML comments outside code.

    Issue templates leave them behind, and the person who labelled the issue has not seen them.
    """
    parts = _CODE_OR_COMMENT.split(normalize_text(body))
    return "".join(part for part in parts if not part.startswith("<!--")).strip()


def _find_fields(body: str, mentions: Mentions) -> Iterator[tuple[str, str]]:
    """Yield the name and value of each field in an issue's body, except in quotations.

    A field is a line such as `module: web`, a heading with its value below it (as issue forms write
    it), or a phrase such as "depends on #12" in a sentence.
    """
    tokens, heading = MarkdownIt().parse(body), None
    # In a body that has a "Before:", an "After:" describes the result and is not a dependency.
    quote_depth, has_before = 0, re.search(r"(?im)^[ *_-]*before[*_]*:", body)
    for previous, token in pairwise(tokens):
        quote_depth += {"blockquote_open": 1, "blockquote_close": -1}.get(previous.type, 0)
        if token.type == "fence" and heading == "check" and not quote_depth:
            yield "check", script_to_check(token.content)
        if token.type != "inline" or quote_depth:
            continue
        if previous.type == "heading_open":
            named = split_field(f"{token.content.rstrip(':')}:")
            heading = named[0] if named and not named[1] else None
            if heading:
                continue
        for line in (_CHECKBOX.sub("", text.strip()) for text in token.content.splitlines()):
            if has_before and re.match(r"\W*after\W*:[\s*_]*[^\s*_#]", line, re.IGNORECASE):
                continue
            if field := split_field(line):
                yield field
            elif heading and line != "_No response_":
                yield ("maybe after" if heading == "after" else heading), line
                heading = heading if heading.endswith("after") else None
            else:
                yield from (("after", m[1]) for m in mentions.in_a_sentence.finditer(line))


def _resolve_titles(issues: Mapping[str, _ParsedIssue]) -> None:
    """Turn the dependencies that are named by title into keys."""
    keys = {make_key(issue.entry.title): key for key, issue in issues.items()}
    for issue in issues.values():
        for title in issue.after_titles:
            if key := keys.get(make_key(title)):
                issue.after_keys[key] = None
            else:
                issue.warn(f"no selected issue is titled {quote(title)}, so it is not waited for.")


def _leave_out_if_invalid(issue: _ParsedIssue) -> None:
    entry = issue.entry
    task = BacklogTask(
        key=issue.key,
        title=entry.title,
        description=entry.description,
        module=entry.module,
        check=entry.check,
    )
    try:
        validate_task(task)
    except InvalidError as error:
        issue.leave_out(str(error)[0].lower() + str(error)[1:])


def _leave_out_cycles(issues: Mapping[str, _ParsedIssue]) -> None:
    while True:
        graph = {key: i.after_keys for key, i in issues.items() if i.entry.state == "open"}
        try:
            TopologicalSorter(graph).prepare()
            return
        except CycleError as error:
            cycle = error.args[1]
        chain = " depends on ".join(issues[key].name for key in reversed(cycle))
        for key in cycle:
            issues[key].leave_out(f"{chain}. Remove one of these dependencies.")
