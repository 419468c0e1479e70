"""The `TaskSource` protocol, with its results."""

from collections.abc import Collection
from typing import Protocol

from msgspec import Struct

from wakeful.domain.issues import Progress


class SourceIssue(Struct, frozen=True, kw_only=True):
    key: str
    """Such as `issue-12` on a forge, or `ENG-12` in a tracker. It becomes the task's key."""
    title: str
    body: str
    """The description, in Markdown."""
    author: str = ""
    priority: str | None = None
    """The tracker's name for its priority."""
    blockers: dict[str, bool] = {}
    """The issues that are linked as blocking it, each with whether it is still open."""
    parent: str | None = None
    is_epic: bool = False


class Reply(Struct, frozen=True, kw_only=True):
    """A comment that follows one of Wakeful's, and that Wakeful did not write."""

    author: str
    text: str
    may_answer: bool
    """Whether its author has write access on the forge, or is listed in `tracker_users`."""


class TaskSource(Protocol):
    """The issues that one label or query selects. No method sleeps or retries a write."""

    title: str
    """What the issues are called in a message, such as `Labelled "wakeful"`."""
    repository: str | None
    """The repository whose issues `#12` names. It is None in a tracker, where issues have keys."""

    async def issues(self, begun: Collection[str] = ()) -> list[SourceIssue]:
        """Return all the open issues that are selected, in the order in which to do them.

        `begun` has the keys of the issues that Wakeful has worked on. None of them may drop out
        only because Wakeful has moved it to another status.
        """

    async def is_open(self, key: str) -> bool | None:
        """Return whether any issue is open, selected or not, or None if there is no such issue."""

    async def trusts(self, issue: SourceIssue) -> bool:
        """Return whether the issue's text may give a task a command, a permission or a coder."""

    async def move(self, key: str, progress: Progress) -> None:
        """Show the progress in the issue's status. An issue that is already closed stays so."""

    async def comment(self, key: str, text: str, *, once: str) -> None:
        """Add a comment in Markdown with the marker `once`, unless a comment already has it."""

    async def replies(self, key: str, *, to: str) -> list[Reply]:
        """Return the replies after the comment that has the marker `to`, oldest first."""

    async def close(self) -> None: ...
