"""Takes a forge's labelled issues to the api, once or for as long as a run watches."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from wakeful import forges
from wakeful.backlogs import ParseResult
from wakeful.backlogs.issues import read_issues
from wakeful.domain.issues import ISSUE_SOURCE_PREFIX, issue_number
from wakeful.foundation.errors import WakefulError
from wakeful.foundation.text import counted, quote
from wakeful.git.checkout import branch_of
from wakeful.schemas.api import Imported
from wakeful.settings import Stored
from wakeful.settings.environment import forge_poll_seconds
from wakeful.settings.forge_address import forge_token
from wakeful_cli.client import backlog_import
from wakeful_cli.client.project import ProjectClient
from wakeful_cli.client.repository import Repository
from wakeful_cli.output import terminal
from wakeful_cli.output.terminal import Line


class Issues:
    def __init__(self, label: str, read: Callable[[], ParseResult]) -> None:
        self._label = label
        self._read = read
        self._reading = self._read()
        self._said = set(self._reading.warnings)
        self._due = time.monotonic() + forge_poll_seconds()
        terminal.warn(*self._reading.warnings)

    @property
    def size(self) -> int:
        return len(self._reading.backlog.tasks)

    @property
    def found(self) -> str:
        return f"Labelled {quote(self._label)}: {counted(self.size, 'open issue')}"

    def send(self, project: ProjectClient, activate: Stored | None = None) -> Imported:
        return backlog_import.send(project, self._reading.backlog, activate)

    def summary(self, imported: Imported) -> list[Line]:
        why = "are closed, unlabelled or left out"
        return backlog_import.summary(imported, self.found, why_cancelled=why)

    def look_again(self, project: ProjectClient) -> list[str]:
        """Import what has changed, if it is time to look. Returns warnings that are news."""
        if time.monotonic() < self._due:
            return []
        pause = forge_poll_seconds()
        try:
            reading = self._read()
            if _keys(self._reading) - _keys(reading):
                # When the pages shift beneath one listing, it misses an issue that is still there.
                reading = self._read()
            warnings = list(reading.warnings)
            if reading.backlog != self._reading.backlog:
                warnings += backlog_import.send(project, reading.backlog).warnings
            self._reading = reading
        except WakefulError as error:
            warnings = [*self._reading.warnings, f"The issues cannot be read just now. {error}"]
            if isinstance(error, forges.ForgeUnavailableError):
                pause = max(pause, error.retry_after_seconds or 0)
        self._due = time.monotonic() + pause
        news, self._said = [w for w in warnings if w not in self._said], set(warnings)
        return news


def _keys(reading: ParseResult) -> set[str]:
    return {task.key for task in reading.backlog.tasks}


@contextmanager
def labelled(
    project: ProjectClient, repository: Repository, label: str, *, in_order: bool
) -> Iterator[Issues]:
    at = repository.forge
    assert at and repository.kind
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as loop:
        forge = forges.connect(repository.kind, at, forge_token())
        try:
            taken = loop.run(_taken(forge, repository.branches(), {t.key for t in project.tasks()}))
            yield Issues(
                label,
                lambda: loop.run(read_issues(forge, at, label, in_order=in_order, taken=taken)),
            )
        finally:
            loop.run(forge.close())


async def _taken(forge: forges.Forge, branches: list[str], known: set[str]) -> dict[int, str]:
    """A teammate's run, or one in a home that is gone, may have done an issue already."""
    taken: dict[int, str] = {}
    for branch in branches:
        key = branch.rpartition("/")[2]
        if (
            (number := issue_number(ISSUE_SOURCE_PREFIX, key))
            and key not in known
            and branch == branch_of(key)
        ):
            for pull in await forge.pulls(branch):
                if pull.state == "open":
                    taken[number] = pull.url
    return taken
