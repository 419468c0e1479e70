"""The `Forge` protocol, with its results. It cannot merge: people do that."""

from typing import Literal, Protocol

from msgspec import Struct

from wakeful.domain.model import Sha

CiState = Literal["pending", "success", "failure"]


class Issue(Struct, frozen=True, kw_only=True):
    number: int
    title: str
    body: str
    author: str
    open: bool


class Comment(Struct, frozen=True, kw_only=True):
    author: str
    text: str


class PullRequest(Struct, frozen=True, kw_only=True):
    number: int
    url: str
    state: Literal["open", "closed", "merged"]
    title: str
    body: str
    base: str
    """The branch that it asks to be merged into, or was merged into."""
    head: Sha
    merged_as: Sha | None = None
    """The merge or squash commit, if the forge reports one."""


class ChangeRequest(Struct, frozen=True, kw_only=True):
    """A review that requests changes, and has not been withdrawn or dismissed."""

    id: str
    """Stays the same from poll to poll, and changes when the person requests changes again."""
    author: str
    text: str
    """The review's text, followed by its line comments, each with its file and line."""


class CiResult(Struct, frozen=True, kw_only=True):
    """The latest result of one commit status or CI job."""

    name: str
    state: CiState
    """A job that was skipped or cancelled, may fail, or waits for a person counts as a success."""
    summary: str = ""
    url: str = ""
    job: str | None = None
    """Identifies the job to `Forge.log`. It is None if the forge has no log for this result."""


class Forge(Protocol):
    """A client for one repository on a forge.

    Every list is complete, however many pages it takes. No method sleeps or retries a write.
    """

    async def verify(self) -> None:
        """Raise TokenError unless the token may write to the repository."""

    async def may_write(self, login: str) -> bool: ...

    async def issues(self, label: str) -> list[Issue]:
        """Return the open issues with this label, oldest first, without pull requests."""

    async def issue(self, number: int) -> Issue | None:
        """Return an issue. On a forge where they share numbers, it may be a pull request."""

    async def close_issue(self, number: int) -> None: ...

    async def issue_comments(self, number: int) -> list[Comment]:
        """Return an issue's comments, oldest first, without the forge's own notes of events."""

    async def comment(
        self, on: Literal["issue", "pull"], number: int, text: str, *, once: str
    ) -> None:
        """Add a comment with the hidden marker `once`, unless a comment already has it."""

    async def pulls(self, branch: str) -> list[PullRequest]:
        """Return this branch's pull requests in any state, newest first, leaving out forks."""

    async def pull(self, number: int) -> PullRequest | None: ...

    async def open_pull(self, *, branch: str, base: str, title: str, body: str) -> PullRequest:
        """Open a pull request, or return the one that is already open for this branch."""

    async def edit_pull(self, number: int, *, base: str, title: str, body: str) -> None: ...

    async def close_pull(self, number: int) -> None: ...

    async def change_requests(self, number: int) -> list[ChangeRequest]:
        """Return the open requests for changes. Only people with write access are quoted."""

    async def checks(self, commit: Sha) -> list[CiResult]:
        """Return the commit's statuses and the forge's own CI jobs, one result for each name."""

    async def log(self, check: CiResult) -> str:
        """Return at most the last 8,000 characters of the job's log, or "" if there is none."""

    async def set_status(self, commit: Sha, name: str, state: CiState, summary: str) -> None:
        """Set a commit status. Setting the same status again is not an error."""

    async def close(self) -> None: ...
