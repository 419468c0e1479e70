"""Wraps the api's routes for one project."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from wakeful.foundation.errors import NotFoundError, WakefulError, did_you_mean
from wakeful.git.remote import is_local
from wakeful.schemas.request_bodies import NewProject, Preflight
from wakeful.schemas.response_bodies import (
    AgentView,
    ApprovalView,
    EventView,
    ProjectView,
    Report,
    RequestView,
    TaskDetail,
    TaskView,
)
from wakeful.settings import Layers, Settings, Stored
from wakeful_cli.client import moves
from wakeful_cli.client.api import ApiClient, Query, path
from wakeful_cli.client.repository import Repository, locate
from wakeful_cli.output import hints, terminal
from wakeful_cli.output.gate_steps import SlowSteps

POLL_SECONDS = 0.1
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.02, 1.0


class ProjectClient:
    """The api's routes for one project."""

    def __init__(self, api: ApiClient, view: ProjectView) -> None:
        self.api = api
        self.name = view.name
        self.view = view
        """The project as last fetched. `refresh` fetches it again."""
        self.workers = api.stack
        """The attachment to the stack that starts the project's workers, and keeps them alive."""
        self.registration: NewProject | None = None
        """A registration that is not stored yet. Until it is, `view` shows what it would do."""

    def path(self, *names: str | int) -> str:
        return path("projects", self.name, *names)

    def refresh(self) -> ProjectView:
        self.view = self.api.get(self.path(), ProjectView)
        return self.view

    def report(self) -> Report:
        return self.api.get(self.path("report"), Report)

    def approvals(self, *, everything: bool = False) -> list[ApprovalView]:
        query = {} if everything else {"status": "waiting"}
        return list(self.api.each(self.path("approvals"), ApprovalView, query))

    def task(self, key: str) -> TaskDetail:
        return self.api.get(self.path("tasks", key), TaskDetail)

    def approval_of(self, key: str) -> ApprovalView | None:
        """Return the approval that the task waits for, if there is one."""
        return next((approval for approval in self.approvals() if approval.task == key), None)

    def patch_of(self, key: str) -> bytes:
        """Return the task's latest saved work as a patch, which is empty if there is none."""
        return self.api.request("GET", self.path("tasks", key, "diff")).content

    def tasks(self, status: str | None = None) -> list[TaskView]:
        query: Query = {"limit": 5000, **({"status": status} if status else {})}
        return list(self.api.each(self.path("tasks"), TaskView, query))

    def suggest_task_key(self, key: str) -> AbstractContextManager[None]:
        """Return a context in which a "no such task" error also suggests the closest key."""
        return suggest_name(key, lambda: (task.key for task in self.tasks()))

    def agents(self) -> list[AgentView]:
        return list(self.api.each(self.path("agents"), AgentView))

    def events(self, after: int = 0) -> Iterator[EventView]:
        return self.api.each(self.path("events"), EventView, {"after": after, "limit": 5000})

    def post_action(self, *names: str | int, body: object = None) -> None:
        """POST to a route of the project, and ignore what it returns."""
        self.api.request("POST", self.path(*names), body={} if body is None else body)

    def ask_gates(
        self, *names: str, body: object = None, query: Query | None = None
    ) -> RequestView:
        """Send a request to the gates service and wait for its result. Raise if it fails."""
        self.workers.start_worker("gates", self.name, "requests")
        request = self.api.post(self.path(*names), RequestView, body, query)
        began, slow_steps = time.monotonic(), SlowSteps()
        while request.status == "pending":
            # The pause grows with the wait, so that polling takes little from tests that run long.
            waited = time.monotonic() - began
            time.sleep(min(max(waited / 30, _SHORTEST_PAUSE), _LONGEST_PAUSE))
            request = self.api.get(self.path("requests", request.id), RequestView)
            if waited > _LONGEST_PAUSE:
                for line in slow_steps.new_lines(self.refresh().gate_activity):
                    terminal.echo(line)
        if request.status == "failed":
            terminal.warn(*request.warnings)
            raise WakefulError(request.message or f"The {request.kind} failed.")
        return request

    def check(
        self,
        flags: Stored,
        tasks_have_checks: bool | None = None,
        *,
        reuse: bool = False,
        only_issues: bool = False,
    ) -> RequestView:
        """Have the gates check that a run with these flags would work. This changes nothing."""
        wanted = Preflight(
            project=self.registration,
            settings=flags,
            tasks_have_checks=tasks_have_checks,
            reuse=reuse,
            only_issues=only_issues,
        )
        return self.ask_gates("preflight", body=wanted)

    def register(self, repository: Repository | None) -> None:
        """Store the registration: the current wakeful.toml, and any move to a forge."""
        if self.registration:
            self.view = self.api.post(path("projects"), ProjectView, self.registration)
            self.registration = None
        if repository:
            moves.note_path(repository)

    def repository(self) -> Repository | None:
        """Return the repository, or None if it is a folder on a remote stack's machine."""
        if is_local(self.view.repo) and not self.api.is_local and not Path(self.view.repo).exists():
            return None
        return locate(self.view.repo)

    def settings_with(self, flags: Stored) -> Settings:
        """Return the settings that would apply if the project were activated with these flags."""
        return Layers(remembered=self.view.lasting, activation=flags).resolve()

    def resume_hint(self) -> list[terminal.Line]:
        """Return a hint to type `wakeful run`, unless agents are running and will take new work."""
        if self.api.stack.shared and self.view.status == "active":
            return []
        return [hints.hint("To continue", hints.command("run"))]


@contextmanager
def suggest_name(
    name: str, list_names: Callable[[], Iterable[str]], caught: type[WakefulError] = NotFoundError
) -> Iterator[None]:
    """Add "Did you mean ...?" to the api's error if `name` is not among the existing names."""
    try:
        yield
    except caught as error:
        names = list(list_names())
        if name in names:
            raise
        raise caught(f"{error}{did_you_mean(name, names)}") from None
