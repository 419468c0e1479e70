"""Imports a forge's labelled issues through the api, once or for as long as a run watches."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from wakeful import forges
from wakeful.backlogs import ParseResult
from wakeful.backlogs.issues import read_issues
from wakeful.domain.issues import ISSUE_SOURCE_PREFIX, issue_number
from wakeful.foundation.errors import WakefulError
from wakeful.foundation.text import counted, quote
from wakeful.git.checkout import task_branch_name
from wakeful.schemas.api import Imported
from wakeful.settings import Stored
from wakeful.settings.environment import forge_poll_seconds
from wakeful.settings.forge_address import forge_token
from wakeful_cli.client import backlog_import
from wakeful_cli.client.project import ProjectClient
from wakeful_cli.client.repository import Repository
from wakeful_cli.output import terminal
from wakeful_cli.output.terminal import Line


class IssueBacklog:
    """The issues with one label, as a backlog. The constructor reads them for the first time."""

    def __init__(self, label: str, read: Callable[[], ParseResult]) -> None:
        self._label = label
        self._read = read
        self._parsed = self._read()
        self._reported = set(self._parsed.warnings)
        self._next_poll = time.monotonic() + forge_poll_seconds()
        terminal.warn(*self._parsed.warnings)

    @property
    def size(self) -> int:
        return len(self._parsed.backlog.tasks)

    @property
    def headline(self) -> str:
        return f"Labelled {quote(self._label)}: {counted(self.size, 'open issue')}"

    @property
    def all_have_checks(self) -> bool:
        return {bool(task.check) for task in self._parsed.backlog.tasks} == {True}

    def send(self, project: ProjectClient, activate: Stored | None = None) -> Imported:
        return backlog_import.send(project, self._parsed.backlog, activate)

    def summary(self, imported: Imported) -> list[Line]:
        why = "are closed, unlabelled or left out"
        return backlog_import.summary(imported, self.headline, why_cancelled=why)

    def poll(self, project: ProjectClient) -> list[str]:
        """Read the issues again if a poll is due, and import any changes.

        Return only the warnings that the previous poll did not give.
        """
        if time.monotonic() < self._next_poll:
            return []
        pause = forge_poll_seconds()
        try:
            parsed = self._read()
            if _task_keys(self._parsed) - _task_keys(parsed):
                # Confirm that an issue is gone: a listing can miss one if its pages shift.
                parsed = self._read()
            warnings = list(parsed.warnings)
            if parsed.backlog != self._parsed.backlog:
                warnings += backlog_import.send(project, parsed.backlog).warnings
            self._parsed = parsed
        except WakefulError as error:
            warnings = [*self._parsed.warnings, f"The issues cannot be read just now. {error}"]
            if isinstance(error, forges.ForgeUnavailableError):
                pause = max(pause, error.retry_after_seconds or 0)
        self._next_poll = time.monotonic() + pause
        fresh, self._reported = [w for w in warnings if w not in self._reported], set(warnings)
        return fresh


def _task_keys(parsed: ParseResult) -> set[str]:
    return {task.key for task in parsed.backlog.tasks}


@contextmanager
def open_issue_backlog(
    project: ProjectClient, repository: Repository, label: str, *, in_order: bool
) -> Iterator[IssueBacklog]:
    """Connect to the repository's forge and yield its issues with this label."""
    address = repository.forge
    assert address and repository.kind
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as loop:
        forge = forges.connect(repository.kind, address, forge_token())
        try:
            branches, keys = repository.branches(), {task.key for task in project.tasks()}
            taken = loop.run(_open_pulls(forge, branches, keys))
            read = partial(read_issues, forge, address, label, in_order=in_order, taken=taken)
            yield IssueBacklog(label, lambda: loop.run(read()))
        finally:
            loop.run(forge.close())


async def _open_pulls(forge: forges.Forge, branches: list[str], keys: set[str]) -> dict[int, str]:
    """Return the URL of each open pull request for an issue that is not yet one of our tasks.

    The result is keyed by issue number. A teammate's run, or a run from a home that has since been
    deleted, may have done the issue already.
    """
    taken: dict[int, str] = {}
    for branch in branches:
        key = branch.rpartition("/")[2]
        number = issue_number(ISSUE_SOURCE_PREFIX, key)
        if number and key not in keys and branch == task_branch_name(key):
            for pull in await forge.pulls(branch):
                if pull.state == "open":
                    taken[number] = pull.url
    return taken
