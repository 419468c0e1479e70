"""Read Beads' `.beads/issues.jsonl`, which has one issue on each line."""

from datetime import UTC, datetime

import msgspec
from msgspec import Struct, field

from wakeful.backlogs.issue_tree import TreeIssue, add_issues
from wakeful.backlogs.parsed_backlog import Entry, ParsedBacklog
from wakeful.foundation.text import normalize_text, one_line

# Beads also stores the messages, locks and workflows of agents as issues.
_NOT_WORK = ("message", "event", "gate", "agent", "role", "rig", "convoy", "merge-request", "slot")
_GROUPS = ("epic", "molecule", "milestone")
_BLOCKING = ("blocks", "waits-for", "conditional-blocks")


class _Record(Struct):
    kind: str = field(name="_type", default="issue")


class _Link(Struct):
    depends_on_id: str
    type: str = "blocks"


class _Comment(Struct):
    text: str = ""


class _Bead(Struct):
    id: str
    title: str
    status: str = "open"
    issue_type: str = "task"
    priority: int | str | None = None
    description: str | None = None
    design: str | None = None
    acceptance_criteria: str | list[str] | None = None
    notes: str | None = None
    comments: list[_Comment] | None = None
    dependencies: list[_Link | str] | None = None
    created_at: str | None = None
    updated_at: str | None = None
    defer_until: str | None = None
    ephemeral: bool = False
    is_template: bool = False
    pinned: bool = False


def read_beads(text: str, parsed: ParsedBacklog) -> None:
    """Add the issues to `parsed`, oldest first. Raise if there are none."""
    latest: dict[str, tuple[int, _Bead]] = {}
    for line, record in enumerate(text.split("\n"), 1):
        if bead := _decode(record, line, parsed):
            # A merge can leave two versions of an issue in the file.
            _, known = latest.setdefault(bead.id, (line, bead))
            if _moment(bead.updated_at) >= _moment(known.updated_at):
                latest[bead.id] = (line, bead)
    if not latest:
        message = (
            'there are no issues in this file. "bd export -o .beads/issues.jsonl" writes them.'
        )
        raise parsed.error(None, message)
    ordered = sorted(latest.values(), key=lambda pair: (_moment(pair[1].created_at), pair[0]))
    add_issues([_make_issue(bead, line, parsed) for line, bead in ordered], parsed)


def _decode(record: str, line: int, parsed: ParsedBacklog) -> _Bead | None:
    """Return the issue on a line, or None for a blank line or another kind of record."""
    if record.startswith("<<<<<<< "):
        raise parsed.error(line, "this is a merge conflict. Resolve it first.")
    try:
        if record.strip() and msgspec.json.decode(record, type=_Record).kind == "issue":
            return msgspec.json.decode(record, type=_Bead, strict=False)
    except (msgspec.DecodeError, RecursionError) as error:
        raise parsed.error(line, f"this is not an issue of Beads: {error}.") from None
    return None


def _make_issue(bead: _Bead, line: int, parsed: ParsedBacklog) -> TreeIssue:
    entry = Entry(one_line(bead.title), line, description=_describe(bead))
    links = [_Link(link) if isinstance(link, str) else link for link in bead.dependencies or ()]
    status = bead.status
    if status in ("closed", "tombstone"):
        # Beads lets the issues that a deleted one blocked start, so that one counts as finished.
        entry.state = "done"
    elif bead.issue_type in _NOT_WORK or bead.ephemeral:
        entry.state = "skipped"
        parsed.warn("not work", line, f'"{bead.id}" is a record of agents, so it is left out.')
    elif bead.is_template or bead.pinned:
        status = "template" if bead.is_template else "pinned"
    elif _moment(bead.defer_until) > datetime.now(UTC):
        status = "deferred"
    elif any(link.type == "conditional-blocks" for link in links):
        status = "only if another fails"
    return TreeIssue(
        entry,
        bead.id,
        status,
        priority="" if bead.priority is None else str(bead.priority),
        parent=next((link.depends_on_id for link in links if link.type == "parent-child"), ""),
        blockers=[link.depends_on_id for link in links if link.type in _BLOCKING],
        is_epic=bead.issue_type in _GROUPS,
    )


def _describe(bead: _Bead) -> str:
    criteria = bead.acceptance_criteria
    parts = {
        "": bead.description,
        "Design:\n": bead.design,
        "Acceptance criteria:\n": "\n".join(criteria) if isinstance(criteria, list) else criteria,
        "Notes:\n": bead.notes,
        "Comments:\n": "\n\n".join(comment.text for comment in bead.comments or ()),
    }
    return "\n\n".join(name + normalize_text(text).strip() for name, text in parts.items() if text)


def _moment(text: str | None) -> datetime:
    """Return the time in a timestamp. One that is missing or broken is earlier than any other."""
    try:
        moment = datetime.fromisoformat(text or "")
    except ValueError:
        moment = datetime.min
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
