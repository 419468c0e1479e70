"""Reads a backlog file for a project, and checks it before it is imported."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from wakeful.backlogs import ParseResult, read_backlog, read_title_keys
from wakeful.backlogs.backlog_text import locate_backlog
from wakeful.foundation.keys import make_key
from wakeful.foundation.text import counted, listed
from wakeful.schemas.backlog_validation import unknown_dependency_error
from wakeful.schemas.request_bodies import Import
from wakeful.schemas.response_bodies import Imported
from wakeful.settings import Stored
from wakeful_cli.client.project import ProjectClient
from wakeful_cli.client.repository import Repository
from wakeful_cli.output import terminal
from wakeful_cli.output.terminal import Line


class BacklogFile:
    """A backlog file on its way to being imported.

    The constructor parses it, so that a broken file is refused before the stack starts. Call
    `bind_to_project` once the project is known, and then `send`.
    """

    def __init__(
        self,
        path: Path,
        repository: Repository | None,
        *,
        in_order: bool,
        columns: Sequence[str] = (),
        unread: bool = False,
    ) -> None:
        self._unread = unread
        self.path = locate_backlog(path)
        self._columns = columns
        self._repository = repository
        self._options = (self._source_name(), in_order)
        self._parsed = self._read()

    def parse_for_dry_run(self) -> ParseResult:
        """Return the file's tasks. With no project to ask, every `after` must be in the file."""
        hint = "A dry run sees only the file. An import also accepts a finished task."
        self._check_self_contained(hint)
        return self._parsed

    def bind_to_project(
        self, project: ProjectClient, repository: Repository | None, *, in_order: bool
    ) -> None:
        """Print the file's warnings, after parsing it again if the project changes how it is read.

        In a project with no tasks yet, every `after` must name a task in the file.
        """
        self._repository = repository
        options = (self._source_name(), in_order)
        if options != self._options:
            self._options = options
            self._parsed = self._read()
        terminal.warn(*self._parsed.warnings)
        if not project.view.counts:
            self._check_self_contained("")

    @property
    def all_have_checks(self) -> bool:
        return {bool(task.check) for task in self._parsed.backlog.tasks} == {True}

    @property
    def coders(self) -> list[str | None]:
        return [task.coder for task in self._parsed.backlog.tasks]

    def send(self, project: ProjectClient, activate: Stored | None = None) -> Imported:
        """Import the tasks. With `activate`, also activate the project with those settings."""
        elsewhere = self._titles_in_other_files(project)
        backlog = replace(self._parsed.backlog, elsewhere=elsewhere, unread=self._unread)
        body = Import(backlog=backlog, activate=activate)
        return project.api.post(project.path("import"), Imported, body)

    def summary(self, imported: Imported) -> list[Line]:
        """Return the lines that tell the user which tasks were added, updated and cancelled."""
        total = counted(len(self._parsed.backlog.tasks), "open task")
        lines: list[Line] = [f"{self.path}: {total}, {len(imported.added):,} new."]
        if imported.updated:
            lines.append(f"Updated: {listed(imported.updated)}")
        if imported.cancelled:
            keys = listed(imported.cancelled, 50)
            lines.append(f"Cancelled, because they are ticked or no longer in the file: {keys}")
        return lines

    def _check_self_contained(self, hint: str) -> None:
        """Raise if a task comes after one that is not in this file."""
        backlog = self._parsed.backlog
        if backlog.outside:
            keys = [*(task.key for task in backlog.tasks), *backlog.ticked]
            raise unknown_dependency_error(str(self.path), backlog.outside[0], keys, hint)

    def _titles_in_other_files(self, project: ProjectClient) -> dict[str, list[str]]:
        """Return, for each of the project's other backlog files, the titles it shares with this.

        The api needs them to tell a task that has moved here from another task with the same title.
        """
        sources = project.api.each(project.path("backlogs"), str)
        backlog = self._parsed.backlog
        root = (self._repository and self._repository.checkout) or Path()
        files = {s: root / s for s in sources if s != backlog.source and (root / s).exists()}
        names = {make_key(task.title) for task in backlog.tasks} if files else set()
        return {source: sorted(names & read_title_keys(file)) for source, file in files.items()}

    def _source_name(self) -> str:
        return (self._repository or Repository("")).source_name(self.path)

    def _read(self) -> ParseResult:
        source, in_order = self._options
        return read_backlog(
            self.path, source=source, in_order=in_order, for_project=True, columns=self._columns
        )
