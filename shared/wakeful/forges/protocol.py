"""What Wakeful needs of a forge. Merging is not among it."""

from typing import Literal, Protocol

from msgspec import Struct

from wakeful.domain.model import Sha
from wakeful.foundation.errors import WakefulError

CiState = Literal["pending", "success", "failure"]


class ForgeError(WakefulError):
    """The forge refused a request, and would refuse it again. The message has its words."""


class ForgeUnavailableError(ForgeError):
    """An outage or a rate limit. A write may or may not have happened."""

    def __init__(self, message: str, retry_after_seconds: float | None = None) -> None:
        super().__init__(message)
        self.retry_after_seconds = retry_after_seconds


class TokenError(ForgeError):
    """The token is missing, has expired, or lacks a right that Wakeful needs."""


class Issue(Struct, frozen=True, kw_only=True):
    number: int
    title: str
    body: str
    author: str
    open: bool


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
    """The merge or squash commit, where the forge names one."""


class ChangeRequest(Struct, frozen=True, kw_only=True):
    """A review that requests changes, and still stands."""

    id: str
    """The same at every look, and another when the same person requests changes again."""
    author: str
    text: str
    """The review and the remarks on lines, each with its file and line."""


class CiResult(Struct, frozen=True, kw_only=True):
    """The latest result of one commit status or CI job."""

    name: str
    state: CiState
    """One that was skipped or cancelled, may fail, or waits for a person counts as a success."""
    summary: str = ""
    url: str = ""
    job: str | None = None
    """What `Forge.log` needs, if the forge keeps the log."""


class Forge(Protocol):
    """One repository on a forge. Every list is whole, and no call sleeps or repeats a write."""

    async def verify(self) -> None:
        """Raises TokenError unless the token may write to the repository."""

    async def may_write(self, login: str) -> bool: ...

    async def issues(self, label: str) -> list[Issue]:
        """The open issues with this label, oldest first, and no pull requests."""

    async def issue(self, number: int) -> Issue | None:
        """Where issues and pull requests share their numbers, it may be either."""

    async def close_issue(self, number: int) -> None: ...

    async def comment(
        self, on: Literal["issue", "pull"], number: int, text: str, *, once: str
    ) -> None:
        """Add a comment, unless one holds the marker `once`, which this adds unseen."""

    async def pulls(self, branch: str) -> list[PullRequest]:
        """The pull requests from this branch, in any state, newest first. None is a fork's."""

    async def pull(self, number: int) -> PullRequest | None: ...

    async def open_pull(self, *, branch: str, base: str, title: str, body: str) -> PullRequest:
        """If the forge says that one is open already, that one is returned."""

    async def edit_pull(self, number: int, *, base: str, title: str, body: str) -> None: ...

    async def close_pull(self, number: int) -> None: ...

    async def change_requests(self, number: int) -> list[ChangeRequest]:
        """Only those of people with write access, with no word of anybody else's in them."""

    async def checks(self, commit: Sha) -> list[CiResult]:
        """Commit statuses and the forge's own CI jobs, each name once."""

    async def log(self, check: CiResult) -> str:
        """The end of the job's log, at most 8,000 characters; "" if there is none to be had."""

    async def set_status(self, commit: Sha, name: str, state: CiState, summary: str) -> None:
        """Setting the same again is no error."""

    async def close(self) -> None: ...
