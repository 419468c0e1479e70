"""The bodies of the api's requests. Class and field names are public, in OpenAPI."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from wakeful.schemas.backlog import Backlog, Permission, Priority

MAX_NOTE_LENGTH = 65_536
Note = Annotated[str, Meta(max_length=MAX_NOTE_LENGTH)]


class Body(Struct, kw_only=True, forbid_unknown_fields=True):
    """The base of every request body. An unknown field is refused rather than ignored."""


class NewProject(Body, kw_only=True):
    """Registers a repository as a project, or updates its project if it already has one."""

    repo: Annotated[str, Meta(min_length=1, max_length=2000)]
    """An absolute path, or a git URL."""
    name: Annotated[str, Meta(pattern=r"^[a-z0-9_][a-z0-9_-]{0,63}$")] | None = None
    default_branch: str | None = None
    alias: Annotated[str, Meta(min_length=1, max_length=2000)] | None = None
    """A clone's path or another URL for `repo`. A project registered there moves to `repo`."""
    file_settings: dict[str, Any] | None = None
    """The current settings in wakeful.toml. They replace those read from the file before."""
    settings: dict[str, Any] = {}


class Preflight(Body, kw_only=True):
    """What a run would start with. None of it is stored."""

    project: NewProject | None = None
    """The registration that the run would send, with the current wakeful.toml."""
    settings: dict[str, Any] = {}
    """The run's flags."""
    tasks_have_checks: bool | None = None
    reuse: bool = False
    only_issues: bool = False
    """Only read the issues that the settings select, and say how many there are."""


class Prepare(Body, kw_only=True):
    check: Annotated[int, Meta(ge=1, le=10**18)]
    """The id of the check that the run passed. The report repeats its warnings."""


class Move(Body, kw_only=True):
    """The paths of a repository's folder before and after it was moved."""

    old: Annotated[str, Meta(pattern="^/", max_length=2000)]
    new: Annotated[str, Meta(pattern="^/", max_length=2000)]


class Pause(Body, kw_only=True):
    reason: Note = "paused by a person"


class Import(Body, kw_only=True):
    backlog: Backlog
    activate: dict[str, Any] | None = None
    """Activate the project with these settings, in the same transaction."""


class PlanningCost(Body, kw_only=True):
    cost_micros: Annotated[int, Meta(ge=0, le=10**15)]
    prepaid: bool = False
    """Whether a subscription covered it."""
    extra_micros: Annotated[int, Meta(ge=0, le=10**15)] = 0
    """The part of a prepaid cost that was billed after all, as extra usage."""


class NewStory(Body, kw_only=True):
    title: Annotated[str, Meta(min_length=1, max_length=1000)]
    key: str | None = None
    description: Note = ""
    ready: bool = False


class NewTask(Body, kw_only=True):
    title: str
    key: str | None = None
    description: str = ""
    module: str = "main"
    after: list[str] = []
    story: str | None = None
    priority: Priority = "normal"
    unread: bool = False
    """Whether a model wrote it and no person has read it. It can then grant itself nothing."""
    check: str | None = None
    allow: list[Permission] = []
    coder: str | None = None
    """The task's own coder, as `NAME` or `NAME:MODEL`."""


class Unblock(Body, kw_only=True):
    note: Note | None = None
    fresh: bool = False
    """Start again without the task's saved work."""
    budget_micros: Annotated[int, Meta(ge=0, le=10**15)] | None = None
    allow: list[Permission] = []
    """What the task may do from now on, as with `allow` in a backlog."""
    round: Annotated[int, Meta(ge=0, le=10**9)] | None = None
    """The task's `rounds` when it was read. The request is refused if it has had another since."""


class Deny(Body, kw_only=True):
    note: Note | None = None


class Revert(Body, kw_only=True):
    cascade: bool = False
    """Also revert the landed tasks that come after this one."""


class Revise(Body, kw_only=True):
    note: Note
    """What the coder should change."""
    allow: list[Permission] = []
    """What the task may do from now on, as with `allow` in a backlog."""
    unread: bool = False
    """Whether a model wrote the note, and no person has read it. It then cannot have `allow`."""


class Accept(Body, kw_only=True):
    commit: Annotated[str, Meta(max_length=64)] | None = None
    """The `saved_commit` that was read. The request is refused if there is newer work."""
    accepted: bool = True
    """False puts the task back on the list to review."""
    note: Note | None = None
    """It is kept in the event log. No coder reads it."""


class Sync(Body, kw_only=True):
    reset: bool = False
    """Discard the work on the target that base has not received."""
