"""Finds or registers the project that a command is about, and wraps its api routes."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from wakeful.foundation.errors import InvalidError, NotFoundError, WakefulError, did_you_mean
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
from wakeful_cli.client.api import ApiClient, Query, connect, path
from wakeful_cli.client.forge_remote import check_work_is_merged, find_forge
from wakeful_cli.client.repository import Repository, locate
from wakeful_cli.global_options import global_options
from wakeful_cli.launcher import Need
from wakeful_cli.output import hints, terminal
from wakeful_cli.output.gate_steps import SlowSteps

POLL_SECONDS = 0.1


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
        pause, slow_steps = POLL_SECONDS / 5, SlowSteps()
        while request.status == "pending":
            time.sleep(pause := min(pause * 1.1, POLL_SECONDS))
            request = self.api.get(self.path("requests", request.id), RequestView)
            if pause == POLL_SECONDS:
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
            self.view = register_project(self.api, self.registration).view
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


def get_repository() -> Repository | None:
    """Return the repository from --repo or the current folder, or None with only --project."""
    options = global_options()
    return None if options.project and not options.repo else locate(options.repo)


def get_repository_if_any() -> Repository | None:
    """Like `get_repository`, but return None if the current folder is not a usable repository."""
    try:
        return get_repository()
    except InvalidError:
        if global_options().repo:
            raise
        return None


@contextmanager
def open_project(need: Need = "api", *, register_new: bool = False) -> Iterator[ProjectClient]:
    """Connect to the api and yield the project that the command is about.

    A repository that Wakeful does not know is an error, unless `register_new` is set.
    """
    repository = get_repository()
    with connect(need) as api:
        project = find_project(api, repository)
        if project is None:
            assert repository
            if not register_new:
                raise NotFoundError(
                    f"Wakeful has not worked on {repository.remote} yet. Start with: "
                    + hints.command("run", "TODO.md")
                )
            repository = find_forge(repository, Settings())
            project = register_project(api, _registration(repository, repository.file_settings()))
            moves.note_path(repository)
        yield project


@contextmanager
def open_task(key: str, need: Need = "api") -> Iterator[ProjectClient]:
    """Like `open_project`, and suggest the closest key if the task does not exist."""
    with open_project(need) as project, project.suggest_task_key(key):
        yield project


def find_project(api: ApiClient, repository: Repository | None) -> ProjectClient | None:
    """Return the repository's project, if it has one. With no repository, use --project."""
    name = global_options().project
    if repository is None:
        assert name
        with suggest_name(name, lambda: (p.name for p in api.each(path("projects"), ProjectView))):
            return ProjectClient(api, api.get(path("projects", name), ProjectView))
    view = next(api.each(path("projects"), ProjectView, {"repo": repository.remote}), None)
    view = view or moves.follow_move(api, repository, name)
    if view and name and view.name != name:
        raise InvalidError(f'{view.repo} is the project "{view.name}", not "{name}".')
    return ProjectClient(api, view) if view else None


def prepare_project(
    api: ApiClient,
    repository: Repository | None,
    flags: Stored,
    *,
    only_trying: bool = False,
) -> tuple[ProjectClient, Repository | None]:
    """Return the project as a run with these flags would have it, and its repository.

    An existing project is not changed until `ProjectClient.register` is called. A new one is
    registered at once, but with `only_trying` a clone's project stays off its forge. If only a
    remote stack can reach the repository, the repository returned is None.
    """
    existing = find_project(api, repository)
    if repository is None:
        assert existing
        if (repository := existing.repository()) is None:
            return existing, None
    file = repository.file_settings() if repository.checkout else {}
    remembered = existing.view.lasting if existing else {}
    settings = Layers(remembered=remembered, file=file, activation=flags).resolve()
    hosted = find_forge(repository, settings)
    if existing and existing.view.repo != hosted.remote and hosted.forge:
        check_work_is_merged(existing.view)
    file = hosted.validate_for_run(flags)
    registration = _registration(hosted, file)
    project = existing or (find_project(api, hosted) if hosted.forge else None)
    if project is None and not (only_trying and hosted.forge and is_local(repository.remote)):
        return register_project(api, registration), hosted
    project = project or register_project(api, _registration(repository, file))
    project.view = api.post(project.path("preview"), ProjectView, registration)
    project.registration = registration
    return project, hosted


def register_project(api: ApiClient, registration: NewProject) -> ProjectClient:
    """Register a repository, or update the project that it has."""
    return ProjectClient(api, api.post(path("projects"), ProjectView, registration))


def _registration(repository: Repository, file: Stored) -> NewProject:
    try:
        default_branch = repository.default_branch
    except InvalidError:
        # The user may have set base. If not, the step that needs it reports the error.
        default_branch = None
    settings: Stored = {}
    if repository.forge and repository.kind:
        settings = {"forge": repository.kind, "forge_url": repository.forge.root}
    return NewProject(
        repo=repository.remote,
        alias=repository.alias,
        name=global_options().project,
        default_branch=default_branch,
        file_settings=file,
        settings=settings,
    )
