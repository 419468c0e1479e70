"""Read Backlog.md's folder, in which each task is a Markdown file with YAML front matter."""

import math
import re
from pathlib import Path

import yaml  # type: ignore[import-untyped]

from wakeful.backlogs.backlog_text import read_text
from wakeful.backlogs.issue_tree import TreeIssue, add_issues
from wakeful.backlogs.parsed_backlog import Entry, ParsedBacklog, Section
from wakeful.backlogs.statuses import classify
from wakeful.foundation.errors import InvalidError
from wakeful.foundation.text import one_line
from wakeful.schemas.backlog import MAX_BYTES
from wakeful.schemas.backlog_validation import too_large

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_FIELD = re.compile(r"^(\w+)[ \t]*:(.*(?:\n(?!\w+[ \t]*:).*)*)", re.MULTILINE)
_MARKER = re.compile(r"^<!-- [A-Z_:]+:(?:BEGIN|END) -->[ \t]*\n?", re.MULTILINE)
_ONLY_HEADINGS = re.compile(r"(?:#+ .*|\s)*+")
_ID = re.compile(r"(?:[^\W\d][\w-]*-)?(\d{1,18}(?:\.\d{1,18})*)")


class _Document:
    """A file's front matter and body.

    Each field is parsed on its own, because files often have lines that are not valid YAML, such
    as `assignee: @ada`.
    """

    def __init__(self, front_matter: str, body: str = "") -> None:
        self._fields = dict(_FIELD.findall(front_matter))
        self.body = "" if _ONLY_HEADINGS.fullmatch(body) else body

    def values(self, *names: str) -> list[str]:
        """Return the value, or the list of values, of the first of these fields that is there."""
        source = next((self._fields[name] for name in names if name in self._fields), "")
        try:
            # This loader makes every value a string, so that the id 2.10 does not become 2.1.
            value = yaml.load(f"field: {source}", yaml.BaseLoader)["field"]
        except (yaml.YAMLError, RecursionError):
            value = None
        items = value if isinstance(value, list) else [value]
        texts = items if all(isinstance(item, str) for item in items) else [source]
        return [one_line(text) for text in texts if text.strip() not in ("", "null", "~")]

    def text(self, *names: str) -> str:
        return " ".join(self.values(*names))


def read_backlog_md(parsed: ParsedBacklog) -> None:
    """Add the tasks in the folder `parsed.path`, and the completed ones, in the board's order."""
    root = parsed.path.absolute().parent
    is_in_place = parsed.path.absolute().name == "tasks"
    documents = _read_folder(parsed.path, parsed, warn=True)
    completed = _read_folder(root / "completed", parsed) if is_in_place else []
    if not documents and not completed:
        raise InvalidError(
            f"Cannot read the backlog {parsed.path}: it is a folder, and has no tasks of "
            "Backlog.md, which are Markdown files with an id and a title in their front matter."
        )
    own_statuses = _read_own_statuses(root)
    milestones = {
        document.text("id"): Section(document.text("title"))
        for document in (_read_folder(root / "milestones", parsed) if is_in_place else [])
    }
    ids = {_normalize_id(d.text("id")): d.text("id") for d in (*completed, *documents)}
    numbers = {name.rpartition("-")[2]: written for name, written in ids.items()}

    def find_id(name: str) -> str:
        name = name.strip()
        return ids.get(_normalize_id(name)) or numbers.get(_normalize_id(name), name)

    issues = []
    for document in sorted(documents, key=_position):
        issue = _make_issue(document)
        issue.status = own_statuses.get(issue.status.lower(), issue.status)
        issue.parent = find_id(document.text("parent_task_id", "parent"))
        listed = ",".join(document.values("dependencies", "depends_on"))
        issue.blockers = [find_id(name) for name in listed.split(",") if name.strip()]
        if name := document.text("milestone"):
            issue.milestone = milestones.setdefault(name, Section(name))
        issues.append(issue)
    # Backlog.md can give a completed task's number to a new task.
    current = {_normalize_id(issue.id) for issue in issues}
    for issue in map(_make_issue, completed):
        if _normalize_id(issue.id) not in current:
            issue.status = "done"
            issues.append(issue)
    add_issues(issues, parsed)


def _read_own_statuses(root: Path) -> dict[str, str]:
    """Return our words for the board's own names of its first and its final status."""
    places = (root.parent / "backlog.config.yml", root / "config.yml", root / "config.yaml")
    config = next((path for path in places if path.is_file()), None)
    settings = _Document(read_text(ParsedBacklog(config)) if config else "")
    statuses = settings.values("statuses")
    own = {settings.text("default_status") or "".join(statuses[:1]): "to do"}
    # The last status means finished, unless a column such as "Blocked" was added after "Done".
    if len(statuses) > 1 and "done" not in map(classify, statuses):
        own[statuses[-1]] = "done"
    return {name.lower(): word for name, word in own.items() if classify(name) is None}


def _read_folder(folder: Path, parsed: ParsedBacklog, *, warn: bool = False) -> list[_Document]:
    """Return the files in a folder that have an id and a title."""
    documents, size = [], 0
    for path in sorted(folder.glob("*.md")):
        if path.name.startswith(".") or not path.is_file():
            continue
        text = read_text(file := ParsedBacklog(path))
        if (size := size + len(text)) > MAX_BYTES:
            raise too_large(str(folder))
        if conflict := re.search(r"^<<<<<<< ", text, re.MULTILINE):
            line = text.count("\n", 0, conflict.start()) + 1
            raise file.error(line, "this is a merge conflict. Resolve it first.")
        match = _FRONT_MATTER.match(text)
        document = match and _Document(match[1], _MARKER.sub("", text[match.end() :]).strip())
        if document and document.text("id") and document.text("title"):
            documents.append(document)
        elif warn and path.stem.lower() != "readme":
            message = (
                f'"{path.name}" has no front matter with an id and a title, so it is left out.'
            )
            parsed.warn("untitled", None, message)
    return documents


def _make_issue(document: _Document) -> TreeIssue:
    references = "\n".join(document.values("references") + document.values("documentation"))
    description = f"{document.body}\n\n{references and 'References:'}\n{references}".strip()
    return TreeIssue(
        Entry(document.text("title"), None, description=description),
        document.text("id"),
        document.text("status"),
        priority=document.text("priority"),
        is_epic=document.text("type").lower() == "epic",
    )


def _normalize_id(name: str) -> str:
    """Return an id in lower case and without leading zeros, as Backlog.md compares them."""
    return re.sub(r"(?<!\d)0+(?=\d)", "", name.lower())


def _position(document: _Document) -> tuple[float, list[int]]:
    """Return a task's place on the board: by its ordinal if it has one, and then by its number."""
    ordinal, number = document.text("ordinal"), _ID.fullmatch(document.text("id"))
    place = float(ordinal) if re.fullmatch(r"-?\d+(?:\.\d+)?", ordinal) else math.inf
    return place, [int(part) for part in number[1].split(".")] if number else []
