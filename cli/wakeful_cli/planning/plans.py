"""Checks the plan that a coder wrote, and measures it."""

import re
import tempfile
from dataclasses import dataclass
from graphlib import TopologicalSorter
from pathlib import Path

from msgspec.structs import replace

from wakeful.backlogs import read_backlog
from wakeful.foundation.errors import InvalidError
from wakeful.foundation.text import listed, one_line
from wakeful.schemas.backlog import Backlog
from wakeful.schemas.backlog_validation import validate

MAX_TASKS = 100

_CHECKBOX = r"^[ \t]*(?:[-*+]|\d+[.)]|#+) +\[ \]"
_QUESTIONS = r"\W*(?:open )?questions(?: for [\w ]+)?\W*?"
_QUESTIONS_SECTION = re.compile(rf"^#+ {_QUESTIONS}$((?s:.*?))(?=^#+ |\Z)", re.I | re.M)
_BULLET = re.compile(r"^(?:[-*+]|\d+[.)]) +", re.M)
_NO_QUESTION = re.compile(r"\W*(none|no questions|n/a)?\W*", re.I)


@dataclass(frozen=True)
class Plan:
    text: str
    backlog: Backlog
    questions: list[str]

    def waves(self) -> list[list[str]]:
        """Group the tasks that a run would do. Each wave can start once those before it are done.

        A task in a draft story is in no wave, and neither is one that comes after it.
        """
        drafts = {story.key for story in self.backlog.stories if not story.ready}
        ready = {task.key: task.after for task in self.backlog.tasks if task.story not in drafts}
        graph, waves = TopologicalSorter(ready), []
        graph.prepare()
        while wave := [key for key in graph.get_ready() if key in ready]:
            waves.append(wave)
            graph.done(*wave)
        return waves


def check_plan(text: str, name: str, *, in_order: bool, unread: bool) -> tuple[Plan, list[str]]:
    """Read a plan as `wakeful run` would, and return it with any warnings.

    Raise InvalidError if it cannot be used. Messages call the file `name`.
    """
    section = _QUESTIONS_SECTION.search(text)
    # The importer would take the bullets of an essay for tasks.
    if not (first_task := re.search(_CHECKBOX, text, re.M)):
        raise InvalidError(f'{name} has no tasks. Write each on a line that starts with "- [ ] ".')
    if section and re.search(_CHECKBOX, section[1], re.M):
        raise InvalidError(
            f'{name} has a checkbox under "Questions". Write questions as plain bullets, and put '
            "tasks under a heading of their own."
        )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "plan.md")
        path.write_bytes(text.encode())
        try:
            parsed = read_backlog(path, source=name, in_order=in_order)
        except InvalidError as error:
            raise InvalidError(str(error).replace(str(path), name)) from None
    backlog = replace(parsed.backlog, unread=unread)
    warnings = [warning.replace(str(path), name) for warning in parsed.warnings]
    if not backlog.tasks:
        raise InvalidError(" ".join([f"{name} has no task that is still to do.", *warnings[:1]]))
    if len(backlog.tasks) > MAX_TASKS:
        raise InvalidError(
            f"{name} has {len(backlog.tasks):,} tasks, and a plan may have {MAX_TASKS}. "
            "Plan only the first part of the goal."
        )
    validate(backlog)
    if bare := [task.key for task in backlog.tasks if not task.description.strip()]:
        warnings.append(f"{name}: these tasks have no acceptance criteria: {listed(bare)}.")
    if section and section.start() > first_task.start():
        warnings.append(f"{name}: the questions should stand at the top, before the tasks.")
    return Plan(text, backlog, find_questions(text)), warnings


def find_questions(text: str) -> list[str]:
    """Return the items under the heading "Questions"."""
    section = _QUESTIONS_SECTION.search(text)
    parts = map(one_line, _BULLET.split(section[1]) if section else [])
    return [part for part in parts if not _NO_QUESTION.fullmatch(part)]
