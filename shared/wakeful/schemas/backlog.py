"""A backlog, as a reader produces it and as the api receives it."""

from typing import Literal

from msgspec import Struct

MAX_TASKS = 100_000
MAX_BYTES = 50 * 1024 * 1024
MAX_TASK_BYTES = 64 * 1024

Priority = Literal["critical", "high", "normal", "low"]
Permission = Literal["test-removal"]


class BacklogStory(Struct, kw_only=True, forbid_unknown_fields=True):
    key: str
    title: str
    description: str = ""
    ready: bool = True


class BacklogTask(Struct, kw_only=True, forbid_unknown_fields=True):
    key: str
    title: str
    description: str = ""
    line: int | None = None
    module: str = "main"
    after: list[str] = []
    """Keys of tasks in `Backlog.tasks`. A dependency on a ticked task is met, and is omitted."""
    story: str | None = None
    """The key of one of `Backlog.stories`."""
    priority: Priority = "normal"
    check: str | None = None
    allow: list[Permission] = []
    coder: str | None = None
    """The task's own coder, as `NAME` or `NAME:MODEL`."""
    place: str = ""
    """Where the task is in its file, to distinguish tasks with the same title.

    It is a hash of the outer headings, then "/", then a hash of the nearest heading and group.
    """


class Namesake(Struct, kw_only=True, forbid_unknown_fields=True):
    """An item that is not imported, but has the same title as a task that is.

    It may be ticked, skipped or in another Taskmaster tag. The api needs it on a re-import, so that
    it does not match the stored task for this item with the other task of the same title.
    """

    key: str
    title: str
    description: str = ""
    place: str = ""
    ticked: bool = False


class OutsideAfter(Struct, kw_only=True, forbid_unknown_fields=True):
    """A dependency on something outside the file.

    The task with the key `task` comes after `name`, which is not among the file's tasks. The api
    looks for `name` among the tasks that the project already has.
    """

    task: str
    name: str
    line: int | None = None


class Backlog(Struct, kw_only=True, forbid_unknown_fields=True):
    source: str
    """The file's name. Importing it again can cancel only the waiting tasks that came from it."""
    tasks: list[BacklogTask]
    stories: list[BacklogStory] = []
    ticked: list[str] = []
    """Keys of the tasks that the file marks as finished."""
    namesakes: list[Namesake] = []
    outside: list[OutsideAfter] = []
    elsewhere: dict[str, list[str]] = {}
    """The project's other backlog files that still exist, each with `make_key` of the titles that
    it shares with this one.

    A file that is not listed is assumed to be renamed or deleted.
    """
    unread: bool = False
    """Whether a model wrote it and no person has read it.

    Its tasks can then grant themselves nothing, and it changes no task from any other source.
    """
