"""A forge's issues as a backlog. One that cannot be used is left out, and holds up no other."""

import re
from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

from wakeful.backlogs import ParseResult
from wakeful.backlogs.assemble import assemble
from wakeful.backlogs.fields import as_check, set_fields, split_field
from wakeful.backlogs.parsed_backlog import Entry, ParsedBacklog, Reference
from wakeful.backlogs.references import NOTHING
from wakeful.domain.issues import ISSUE_SOURCE_PREFIX, issue_key
from wakeful.forges import Forge, Issue
from wakeful.foundation.errors import InvalidError
from wakeful.foundation.keys import make_key
from wakeful.foundation.text import as_seen, one_line, quote
from wakeful.schemas.backlog import BacklogTask, OutsideAfter, validate, validate_task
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
_BULLET = re.compile(r"^\[[ xX]\] +")
_POWERS = ("check", "allow")


class _Draft:
    """One issue, as read."""

    def __init__(self, issue: Issue, address: ForgeAddress, *, trusted: bool) -> None:
        self.number = issue.number
        self.needs: dict[int, None] = {}
        self.titles: list[str] = []
        """What it comes after, where that is not named by number."""
        self.warnings: list[str] = []
        self.entry = Entry(one_line(issue.title), None, id=issue_key(issue.number))
        self.entry.description = _without_comments(as_seen(issue.body)).strip()
        self._address = address
        self._trusted = trusted
        for name, value in _fields(self.entry.description):
            self._apply(name, value)
        self.needs.pop(self.number, None)

    def warn(self, message: str) -> None:
        self.warnings.append(f"issue #{self.number}: {message}")

    def leave_out(self, why: str) -> None:
        if self.entry.state == "open":
            self.entry.state = "skipped"
            self.warn(f"left out, because {why}")

    def _apply(self, name: str, value: str) -> None:
        if name in _POWERS and not self._trusted:
            self.warn(f'its author has no write access, so "{name}" is ignored.')
        elif name != "id":
            plan = ParsedBacklog(Path(f"issue #{self.number}"))
            try:
                set_fields(self.entry, name, value, None, plan)
            except InvalidError as error:
                self.warnings.append(f"{error} The field is ignored.")
            self.warnings += plan.warnings()
        if not self._trusted:
            self.entry.check, self.entry.allow = None, ()
        for reference in self.entry.after:
            self._resolve(reference)
        self.entry.after = []

    def _resolve(self, reference: Reference) -> None:
        here = self._address.repository.lower()
        sentence = re.split(r"[.!?]\s", reference.text)[0]
        found = _NUMBER.findall(sentence)
        for url, repository, number in found:
            if (url or repository or here).lower().removesuffix("/-").endswith(here):
                self.needs[int(number)] = None
            else:
                self.warn("it depends on an issue of another repository, and does not wait for it.")
        if not found and re.fullmatch(r"\d{1,9}([ ,]+(and )?\d{1,9})*", reference.text):
            self.needs |= dict.fromkeys(map(int, re.findall(r"\d+", reference.text)))
        elif not found and reference.firm and not NOTHING.fullmatch(reference.text):
            self.titles.append(reference.text)
        elif reference.firm and found:
            self.titles += [part for part in sentence.split(", ") if not _NUMBER.search(part)]


async def read_issues(
    forge: Forge,
    address: ForgeAddress,
    label: str,
    *,
    in_order: bool,
    taken: Mapping[int, str] = {},
) -> ParseResult:
    """`taken`: by number, the pull requests that another Wakeful has open for issues."""
    issues = await forge.issues(label)
    # Whoever wrote an issue can edit it after it is labelled, so only a writer's may run commands.
    asking = {i.author for i in issues if any(name in i.body.lower() for name in _POWERS)}
    writers = {author for author in asking if await forge.may_write(author)}
    drafts = {i.number: _Draft(i, address, trusted=i.author in writers) for i in issues}
    _resolve_titles(drafts)
    outside = sorted({n for draft in drafts.values() for n in draft.needs} - drafts.keys())
    found = {number: await forge.issue(number) for number in outside}
    closed = [number for number, issue in found.items() if issue and not issue.open]
    for draft in drafts.values():
        for number in draft.needs.keys() & found.keys() - set(closed):
            how = f"is open and lacks the label {quote(label)}" if found[number] else "is no issue"
            draft.leave_out(f"it depends on #{number}, which {how}.")
        if draft.number in taken:
            draft.leave_out(f"Wakeful has opened {taken[draft.number]} for it, from another home.")
        _check_size(draft)
    _leave_out_rings(drafts)

    plan = ParsedBacklog(Path("issues"))
    for draft in drafts.values():
        draft.entry.after = [
            Reference(issue_key(number), None, exact=True)
            for number in draft.needs
            if number in drafts
        ]
        plan.add(draft.entry)
    for number in closed:
        plan.add(Entry(f"#{number}", None, state="done", id=issue_key(number)))
    backlog = assemble(plan, source=f"{ISSUE_SOURCE_PREFIX}{label}", in_order=in_order)
    kept = {task.key for task in backlog.tasks}
    backlog.outside = [
        OutsideAfter(task=issue_key(draft.number), name=issue_key(number))
        for draft in drafts.values()
        for number in draft.needs
        if number in closed and issue_key(draft.number) in kept
    ]
    validate(backlog)
    warnings = [warning for draft in drafts.values() for warning in draft.warnings]
    return ParseResult(backlog, [*dict.fromkeys(warnings), *plan.warnings()])


def _without_comments(body: str) -> str:
    """Templates leave them, and the person who gave the label has not seen them."""
    parts = re.split(
        r"(?ms)(^ {0,3}(?:```|~~~).*?^ {0,3}(?:```|~~~)|`[^`\n]*`|<!--.*?(?:-->|\Z))", body
    )
    return "".join(part for part in parts if not part.startswith("<!--"))


def _fields(body: str) -> Iterator[tuple[str, str]]:
    """A field is a line, or as an issue form writes it, a heading with its value beneath."""
    tokens, heading = MarkdownIt().parse(body), None
    # Beside a "Before:", an "After:" describes the result.
    quoted, compares = 0, re.search(r"(?im)^[ *_-]*before[*_]*:", body)
    for before, token in pairwise(tokens):
        quoted += {"blockquote_open": 1, "blockquote_close": -1}.get(before.type, 0)
        if token.type == "fence" and heading == "check" and not quoted:
            yield "check", as_check(token.content)
        if token.type != "inline" or quoted:
            continue
        if before.type == "heading_open":
            named = split_field(f"{token.content.rstrip(':')}:")
            heading = named[0] if named and not named[1] else None
            if heading:
                continue
        for line in (_BULLET.sub("", text.strip()) for text in token.content.splitlines()):
            if compares and re.match(r"\W*after\W*:[\s*_]*[^\s*_#]", line, re.IGNORECASE):
                continue
            if field := split_field(line):
                yield field
            elif heading and line != "_No response_":
                yield ("maybe after" if heading == "after" else heading), line
                heading = heading if heading.endswith("after") else None
            else:
                yield from (("after", m[1]) for m in _IN_A_SENTENCE.finditer(line))


def _resolve_titles(drafts: Mapping[int, _Draft]) -> None:
    numbers = {make_key(draft.entry.title): number for number, draft in drafts.items()}
    for draft in drafts.values():
        for title in draft.titles:
            if number := numbers.get(make_key(title)):
                draft.needs[number] = None
            else:
                draft.warn(f"{quote(title)} is no open issue's title, so it is not waited for.")


def _check_size(draft: _Draft) -> None:
    entry = draft.entry
    task = BacklogTask(
        key=issue_key(draft.number),
        title=entry.title,
        description=entry.description,
        module=entry.module,
        check=entry.check,
    )
    try:
        validate_task(task)
    except InvalidError as error:
        draft.leave_out(str(error)[0].lower() + str(error)[1:])


def _leave_out_rings(drafts: Mapping[int, _Draft]) -> None:
    while ring := _ring(drafts):
        said = " depends on ".join(f"#{number}" for number in reversed(ring))
        for number in ring:
            drafts[number].leave_out(f"{said}. Remove one of these dependencies.")


def _ring(drafts: Mapping[int, _Draft]) -> Sequence[int]:
    try:
        TopologicalSorter(
            {n: d.needs for n, d in drafts.items() if d.entry.state == "open"}
        ).prepare()
    except CycleError as error:
        return list(error.args[1])
    return ()
