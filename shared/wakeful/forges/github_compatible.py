"""The part of the API that GitHub and Gitea share. Classes named `...Body` are its responses."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, TypeVar
from urllib.parse import quote

from msgspec import Struct

from wakeful.domain.model import Sha
from wakeful.forges import sanitize
from wakeful.forges.errors import ForgeError, TokenError
from wakeful.forges.http_client import ForgeHttpClient
from wakeful.forges.open_pull import open_once
from wakeful.forges.protocol import CiState, Comment, Issue, PullRequest
from wakeful.foundation.text import storable
from wakeful.settings.forge_address import ForgeAddress

CI_STATES: dict[str, CiState] = {"pending": "pending", "failure": "failure", "error": "failure"}


class UserBody(Struct):
    id: int
    login: str


class AuthoredBody(Struct, kw_only=True):
    user: UserBody | None = None
    body: str | None = None

    @property
    def author(self) -> str:
        """The login, or "" for a deleted account, to which Gitea gives a negative id."""
        return self.user.login if self.user and self.user.id > 0 else ""

    @property
    def text(self) -> str:
        return storable(self.body or "")


class LabelBody(Struct):
    name: str


class RepositoryBody(Struct):
    id: int
    owner: UserBody
    archived: bool = False


class IssueBody(AuthoredBody, kw_only=True):
    number: int
    title: str
    state: str
    labels: list[LabelBody | str] | None = None
    pull_request: object = None

    def to_issue(self) -> Issue:
        return Issue(
            number=self.number,
            title=storable(self.title),
            body=self.text,
            author=self.author,
            open=self.state == "open",
        )


class IdBody(Struct):
    id: int


class BranchBody(Struct):
    ref: str
    sha: str
    label: str | None = None
    repo: IdBody | None = None


class PullBody(AuthoredBody, kw_only=True):
    number: int
    html_url: str
    title: str
    state: str
    head: BranchBody
    base: BranchBody
    merged_at: str | None = None
    merge_commit_sha: str | None = None

    @property
    def from_fork(self) -> bool:
        return self.head.repo is None or self.head.repo != self.base.repo

    def to_pull(self) -> PullRequest:
        return PullRequest(
            number=self.number,
            url=self.html_url,
            state="merged" if self.merged_at else "open" if self.state == "open" else "closed",
            title=storable(self.title).removeprefix(sanitize.WORD_JOINER),
            body=self.text,
            base=self.base.ref,
            head=self.head.sha,
            # Until the pull request is merged, GitHub puts a trial merge in this field.
            merged_as=(self.merged_at and self.merge_commit_sha) or None,
        )


class ReviewBody(AuthoredBody, kw_only=True):
    id: int
    state: str
    commit_id: str | None = None


R = TypeVar("R", bound=ReviewBody)
Verdict = Literal["request_changes", "withdraw", "comment"]


class _Permission(Struct):
    permission: str


def repository_path(address: ForgeAddress) -> str:
    return f"/repos/{quote(address.repository, safe='/%')}"


def active_requests(
    reviews: Iterable[R], verdicts: Mapping[str, Verdict]
) -> Iterator[tuple[R, list[R]]]:
    """Yield each person's latest request for changes, with their reviews of the same commit.

    `verdicts` says what each review state means on this forge. A request is left out if the person
    has since withdrawn it. Their other reviews are included because people often comment on lines
    one at a time, and then request changes with "see above". Their reviews of earlier commits have
    already been answered.
    """
    by_author: dict[str, list[R]] = {}
    for review in reviews:
        if verdicts.get(review.state) == "withdraw":
            by_author.pop(review.author, None)
        elif review.state in verdicts:
            by_author.setdefault(review.author, []).append(review)
    for own in by_author.values():
        if requests := [review for review in own if verdicts[review.state] == "request_changes"]:
            last = requests[-1]
            yield last, [review for review in own if review.commit_id == last.commit_id]


class GitHubCompatible(ABC):
    """The `Forge` methods that work in the same way on GitHub and Gitea."""

    def __init__(self, address: ForgeAddress, api: ForgeHttpClient) -> None:
        self._address, self._api = address, api

    @abstractmethod
    async def pulls(self, branch: str) -> list[PullRequest]: ...

    async def verify(self) -> None:
        if (await self._api.get(RepositoryBody, "")).archived:
            raise TokenError(f"{self._address.repository} is archived, so it is read-only.")
        await self._api.verify_push()

    async def may_write(self, login: str) -> bool:
        if not login.strip("."):
            return False
        path = f"/collaborators/{quote(login, safe='')}/permission"
        found = await self._api.find(_Permission, path)
        return found is not None and found.permission in ("write", "admin", "owner")

    async def issue(self, number: int) -> Issue | None:
        found = await self._api.find(IssueBody, f"/issues/{number}")
        # If the issue was moved to another repository, GitHub redirects to its new number.
        return found.to_issue() if found and found.number == number else None

    async def close_issue(self, number: int) -> None:
        if (issue := await self.issue(number)) and issue.open:
            await self._api.write(IssueBody, "PATCH", f"/issues/{number}", state="closed")

    async def issue_comments(self, number: int) -> list[Comment]:
        comments = await self._api.all(AuthoredBody, f"/issues/{number}/comments")
        return [Comment(author=comment.author, text=comment.text) for comment in comments]

    async def comment(
        self, on: Literal["issue", "pull"], number: int, text: str, *, once: str
    ) -> None:
        path = f"/issues/{number}/comments"
        comments = await self._api.all(AuthoredBody, path)
        if not any(sanitize.marker(once) in comment.text for comment in comments):
            await self._api.write(IdBody, "POST", path, body=sanitize.comment(text, once))

    async def pull(self, number: int) -> PullRequest | None:
        found = await self._api.find(PullBody, f"/pulls/{number}")
        return await self._read_pull(found) if found else None

    async def open_pull(self, *, branch: str, base: str, title: str, body: str) -> PullRequest:
        fields = {"head": branch, "base": base}
        fields |= {"title": sanitize.title(title), "body": sanitize.body(body)}

        async def create() -> PullRequest:
            return (await self._api.write(PullBody, "POST", "/pulls", **fields)).to_pull()

        return await open_once(lambda: self.pulls(branch), create)

    async def edit_pull(self, number: int, *, base: str, title: str, body: str) -> None:
        current = await self._api.find(PullBody, f"/pulls/{number}")
        if current is None:
            raise ForgeError(f"{self._address.repository} has no pull request {number}.")
        changes = sanitize.changes(
            base=(current.base.ref, base),
            title=(current.title, sanitize.title(title, replacing=current.title)),
            body=(current.text, sanitize.body(body)),
        )
        if changes:
            await self._api.write(PullBody, "PATCH", f"/pulls/{number}", **changes)

    async def close_pull(self, number: int) -> None:
        if (pull := await self.pull(number)) and pull.state == "open":
            await self._api.write(PullBody, "PATCH", f"/pulls/{number}", state="closed")

    async def set_status(self, commit: Sha, name: str, state: CiState, summary: str) -> None:
        fields = {"context": name, "state": state, "description": sanitize.summary(summary)}
        await self._api.write(IdBody, "POST", f"/statuses/{commit}", **fields)

    async def close(self) -> None:
        await self._api.close()

    async def _read_pull(self, pull: PullBody) -> PullRequest:
        """Convert a response. Gitea overrides this to correct the head commit."""
        return pull.to_pull()

    async def _list_issues(self, label: str, **query: str) -> list[Issue]:
        """Return the open issues with this label, oldest first.

        The labels are checked here too: the API's filter splits a label at its commas, and Gitea's
        ignores a label that it does not know.
        """
        query |= {} if "," in label else {"labels": label}
        listed = await self._api.all(IssueBody, "/issues", state="open", **query)
        found = {
            issue.number: issue.to_issue()
            for issue in listed
            if issue.pull_request is None and _has_label(issue.labels or [], label)
        }
        return [found[number] for number in sorted(found)]


def _has_label(labels: Iterable[LabelBody | str], wanted: str) -> bool:
    names = (label if isinstance(label, str) else label.name for label in labels)
    return wanted.casefold() in map(str.casefold, names)
