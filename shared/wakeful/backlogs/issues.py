"""Read a forge's labelled issues as a backlog.

Unlike a mistake in a file, a mistake in an issue does not stop the import. That issue and those
that depend on it are left out with a warning.
"""

import re
from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

from wakeful.backlogs import ParseResult
from wakeful.backlogs.assemble import assemble
from wakeful.backlogs.fields import script_to_check, set_fields, split_field
from wakeful.backlogs.parsed_backlog import Entry, ParsedBacklog, Reference
from wakeful.backlogs.references import NO_DEPENDENCY
from wakeful.domain.issues import ISSUE_SOURCE_PREFIX, issue_key
from wakeful.forges import Forge, Issue
from wakeful.foundation.errors import InvalidError
from wakeful.foundation.keys import make_key
from wakeful.foundation.text import normalize_text, one_line, quote
from wakeful.schemas.backlog import BacklogTask, OutsideAfter
from wakeful.schemas.backlog_validation import validate, validate_task
from wakeful.settings.forge_address import ForgeAddress

_LINK = (
    r"(?:\[[^\]\n]{0,200}\]\()?(?:#|issue[- ]#?|https?://\S{1,300}?/(?:issues|pull)/)\d{1,9}\b\)?"
)
_NUMBER = re.compile(
    r"(?:(\S*)/(?:issues|pull)/|([\w.-]+/[\w./-]+)#|#|\bissue[- ])(\d{1,9})\b", re.I
)
_IN_A_SENTENCE = re.compile(
    r"(?<!not )(?<!n't )(?<!longer )\b(?:depends? on|dependent on|blocked by)[*_: ]+"
    rf"((?:issues? )?{_LINK}(?:[ ,&]+(?:and )?{_LINK})*)",
    re.IGNORECASE,
)
_CODE_OR_COMMENT = re.compile(
    r"(?ms)(^ {0,3}(?:```|~~~).*?^ {0,3}(?:```|~~~)|`[^`\n]*`|<!--.*?(?:-->|\Z))"
)
_CHECKBOX = re.compile(r"^\[[ xX]\] +")
_WRITER_FIELDS = ("check", "allow", "coder")


class _ParsedIssue:
    """One issue, as read."""

    def __init__(self, issue: Issue, address: ForgeAddress, *, trusted: bool) -> None:
        self.number = issue.number
        self.after_numbers: dict[int, None] = {}
        self.after_titles: list[str] = []
        """The dependencies that are named by title instead of by number."""
        self.warnings: list[str] = []
        self.entry = Entry(one_line(issue.title), None, id=issue_key(issue.number))
        self.entry.description = _without_comments(normalize_text(issue.body)).strip()
        self._address = address
        self._trusted = trusted
        for name, value in _find_fields(self.entry.description):
            self._apply_field(name, value)
        self.after_numbers.pop(self.number, None)

    def warn(self, message: str) -> None:
        self.warnings.append(f"issue #{self.number}: {message}")

    def leave_out(self, reason: str) -> None:
        if self.entry.state == "open":
            self.entry.state = "skipped"
            self.warn(f"left out, because {reason}")

    def _apply_field(self, name: str, value: str) -> None:
        if name in _WRITER_FIELDS and not self._trusted:
            self.warn(f'its author has no write access, so "{name}" is ignored.')
        elif name != "id":
            parsed = ParsedBacklog(Path(f"issue #{self.number}"))
            try:
                set_fields(self.entry, name, value, None, parsed)
            except InvalidError as error:
                self.warnings.append(f"{error} The field is ignored.")
            self.warnings += parsed.warnings()
        if not self._trusted:
            self.entry.check, self.entry.allow, self.entry.coder = None, (), None
        for reference in self.entry.after:
            self._add_dependency(reference)
        self.entry.after = []

    def _add_dependency(self, reference: Reference) -> None:
        """Record the issue numbers and titles that a reference names."""
        here = self._address.repository.lower()
        sentence = re.split(r"[.!?]\s", reference.text)[0]
        links = _NUMBER.findall(sentence)
        for url, repository, number in links:
            if (url or repository or here).lower().removesuffix("/-").endswith(here):
                self.after_numbers[int(number)] = None
            else:
                self.warn("it depends on an issue of another repository, and does not wait for it.")
        if not links and re.fullmatch(r"\d{1,9}([ ,]+(and )?\d{1,9})*", reference.text):
            self.after_numbers |= dict.fromkeys(map(int, re.findall(r"\d+", reference.text)))
        elif not links and reference.required and not NO_DEPENDENCY.fullmatch(reference.text):
            self.after_titles.append(reference.text)
        elif reference.required and links:
            self.after_titles += [part for part in sentence.split(", ") if not _NUMBER.search(part)]


async def read_issues(
    forge: Forge,
    address: ForgeAddress,
    label: str,
    *,
    in_order: bool,
    taken: Mapping[int, str] = {},
) -> ParseResult:
    """Read the open issues that have a label, and return them as a backlog with warnings.

    `taken` maps an issue's number to the pull request that another Wakeful installation has opened
    for it. Those issues are left out.
    """
    labelled = await forge.issues(label)
    # An author can edit an issue after it is labelled, so some fields need write access.
    authors = {i.author for i in labelled if any(name in i.body.lower() for name in _WRITER_FIELDS)}
    writers = {author for author in authors if await forge.may_write(author)}
    issues = {i.number: _ParsedIssue(i, address, trusted=i.author in writers) for i in labelled}
    _resolve_titles(issues)
    outside = sorted({n for issue in issues.values() for n in issue.after_numbers} - issues.keys())
    fetched = {number: await forge.issue(number) for number in outside}
    closed = [number for number, issue in fetched.items() if issue and not issue.open]
    for issue in issues.values():
        for number in issue.after_numbers.keys() & fetched.keys() - set(closed):
            unlabelled = f"is open and lacks the label {quote(label)}"
            state = unlabelled if fetched[number] else "is not an issue"
            issue.leave_out(f"it depends on #{number}, which {state}.")
        if issue.number in taken:
            issue.leave_out(f"Wakeful has opened {taken[issue.number]} for it, from another home.")
        _leave_out_if_invalid(issue)
    _leave_out_cycles(issues)

    parsed = ParsedBacklog(Path("issues"))
    for issue in issues.values():
        keys = [issue_key(number) for number in issue.after_numbers if number in issues]
        issue.entry.after = [Reference(key, None, exact=True) for key in keys]
        parsed.add(issue.entry)
    for number in closed:
        parsed.add(Entry(f"#{number}", None, state="done", id=issue_key(number)))
    backlog = assemble(parsed, source=f"{ISSUE_SOURCE_PREFIX}{label}", in_order=in_order)
    kept = {task.key for task in backlog.tasks}
    backlog.outside = [
        OutsideAfter(task=issue_key(issue.number), name=issue_key(number))
        for issue in issues.values()
        for number in issue.after_numbers
        if number in closed and issue_key(issue.number) in kept
    ]
    validate(backlog)
    warnings = [warning for issue in issues.values() for warning in issue.warnings]
    return ParseResult(backlog, [*dict.fromkeys(warnings), *parsed.warnings()])


def _without_comments(body: str) -> str:
    """Remove HTML comments outside code.

    Issue templates leave them behind, and the person who labelled the issue has not seen them.
    """
    return "".join(part for part in _CODE_OR_COMMENT.split(body) if not part.startswith("<!--"))


def _find_fields(body: str) -> Iterator[tuple[str, str]]:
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
                yield from (("after", m[1]) for m in _IN_A_SENTENCE.finditer(line))


def _resolve_titles(issues: Mapping[int, _ParsedIssue]) -> None:
    """Turn the dependencies that are named by title into issue numbers."""
    numbers = {make_key(issue.entry.title): number for number, issue in issues.items()}
    for issue in issues.values():
        for title in issue.after_titles:
            if number := numbers.get(make_key(title)):
                issue.after_numbers[number] = None
            else:
                issue.warn(f"no labelled issue is titled {quote(title)}, so it is not waited for.")


def _leave_out_if_invalid(issue: _ParsedIssue) -> None:
    entry = issue.entry
    task = BacklogTask(
        key=issue_key(issue.number),
        title=entry.title,
        description=entry.description,
        module=entry.module,
        check=entry.check,
    )
    try:
        validate_task(task)
    except InvalidError as error:
        issue.leave_out(str(error)[0].lower() + str(error)[1:])


def _leave_out_cycles(issues: Mapping[int, _ParsedIssue]) -> None:
    while True:
        graph = {n: i.after_numbers for n, i in issues.items() if i.entry.state == "open"}
        try:
            TopologicalSorter(graph).prepare()
            return
        except CycleError as error:
            cycle = error.args[1]
        chain = " depends on ".join(f"#{number}" for number in reversed(cycle))
        for number in cycle:
            issues[number].leave_out(f"{chain}. Remove one of these dependencies.")
