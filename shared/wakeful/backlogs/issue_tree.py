"""Turn the issues of Beads or Backlog.md, with their parents and blockers, into entries.

In these tools a subtask is a whole task, with criteria and dependencies of its own. So a parent
becomes a story, and its children stay tasks.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from wakeful.backlogs.fields import set_field, set_tool_priority
from wakeful.backlogs.parsed_backlog import Entry, ParsedBacklog, Reference, Section
from wakeful.backlogs.statuses import apply_status

_MAX_DEPTH = 20
_EPIC_TITLE = re.compile(r"epic(?:[ -]\w+)?:|\[epic\]", re.IGNORECASE)


@dataclass(eq=False)
class TreeIssue:
    entry: Entry
    id: str
    status: str
    priority: str = ""
    parent: str = ""
    blockers: list[str] = field(default_factory=list)
    is_epic: bool = False
    milestone: Section | None = None
    descendants: set[str] = field(default_factory=set, init=False)


def add_issues(issues: Sequence[TreeIssue], parsed: ParsedBacklog) -> None:
    """Add an entry for each issue, in the order given."""
    by_id = {issue.id: issue for issue in issues}
    ancestors = {issue: _find_ancestors(issue, by_id) for issue in issues}
    children: defaultdict[str, list[TreeIssue]] = defaultdict(list)
    for issue in issues:
        children[issue.parent].append(issue)
        for above in ancestors[issue]:
            above.descendants.add(issue.id)
    stories: dict[str, Section] = {}
    for issue in sorted(issues, key=lambda issue: len(ancestors[issue])):
        entry = issue.entry
        set_field(entry, "id", issue.id, entry.line, parsed)
        entry.section = outer = stories.get(issue.parent, issue.milestone)
        is_epic = issue.is_epic or bool(_EPIC_TITLE.match(entry.title))
        is_group = is_epic or bool(children[issue.id] and not entry.description)
        text = entry.description
        if entry.state == "open":
            apply_status(entry, issue.status, parsed, warn_if_started=not is_group)
        set_tool_priority(entry, issue.priority, parsed)
        if children[issue.id]:
            stories[issue.id] = Section(entry.title, outer, [text], entry.draft)
        if entry.state != "open":
            continue
        if issue.parent and issue.parent not in by_id:
            message = f'the parent of "{issue.id}", "{issue.parent}", is not in this backlog.'
            parsed.warn("parent", entry.line, message)
        _link(issue, ancestors[issue], children[issue.id])
        if is_group:
            members = [*children[issue.id], *(by_id[b] for b in issue.blockers if b in by_id)]
            entry.state, entry.alias_for = "alias", [member.entry for member in members]
    for issue in issues:
        _warn_if_empty(issue, children[issue.id], parsed)
        parsed.add(issue.entry)


def _find_ancestors(issue: TreeIssue, by_id: dict[str, TreeIssue]) -> list[TreeIssue]:
    """Return an issue's parent, that one's parent and so on, stopping if they form a loop."""
    chain = [issue]
    while (parent := by_id.get(chain[-1].parent)) and parent not in chain[:_MAX_DEPTH]:
        chain.append(parent)
        if len(chain) == _MAX_DEPTH:
            break
    return chain[1:]


def _link(issue: TreeIssue, ancestors: list[TreeIssue], children: list[TreeIssue]) -> None:
    """Make an issue wait for its blockers, for what blocks its ancestors, and for its children."""
    line = issue.entry.line
    # To wait for its own story would be to wait for all its siblings.
    stories = {above.id for above in ancestors if above.entry.state == "alias"}
    issue.entry.after += [
        Reference(name, line, required=False, exact=True)
        for name in issue.blockers
        if name not in stories
    ]
    # A parent often lists its own children as blockers, and those do not block their siblings.
    inherited = [
        reference.text
        for above in ancestors
        for reference in above.entry.after
        if not reference.implied and reference.text not in above.descendants
    ]
    # A child that waits for its parent builds on it, so there the parent goes first.
    implied = [*inherited, *(child.id for child in children if issue.id not in child.blockers)]
    issue.entry.after += [
        Reference(name, line, required=False, exact=True, implied=True) for name in implied
    ]


def _warn_if_empty(issue: TreeIssue, children: list[TreeIssue], parsed: ParsedBacklog) -> None:
    """Warn of an open epic that gives no task. What waits for an empty one is left out too."""
    entry = issue.entry
    if entry.state == "alias" and not any(c.entry.state in ("open", "alias") for c in children):
        message = f'"{issue.id}" is an epic or a parent with no open subtask, so it is left out.'
        parsed.warn("epic", entry.line, message)
        if not entry.alias_for:
            entry.state = "skipped"
