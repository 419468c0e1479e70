"""Finds or registers the project that a command is about."""

from collections.abc import Iterator
from contextlib import contextmanager

from wakeful.foundation.errors import InvalidError, NotFoundError
from wakeful.git.remote import is_local
from wakeful.schemas.request_bodies import NewProject
from wakeful.schemas.response_bodies import ProjectView
from wakeful.settings import Layers, Settings, Stored
from wakeful_cli.client import moves
from wakeful_cli.client.api import ApiClient, connect, path
from wakeful_cli.client.forge_remote import check_work_is_merged, find_forge
from wakeful_cli.client.project import ProjectClient, suggest_name
from wakeful_cli.client.repository import Repository, locate
from wakeful_cli.global_options import global_options
from wakeful_cli.launcher import Need
from wakeful_cli.output import hints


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
            project = _register_project(api, _registration(repository, repository.file_settings()))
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
        return _register_project(api, registration), hosted
    project = project or _register_project(api, _registration(repository, file))
    project.view = api.post(project.path("preview"), ProjectView, registration)
    project.registration = registration
    return project, hosted


def _register_project(api: ApiClient, registration: NewProject) -> ProjectClient:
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
