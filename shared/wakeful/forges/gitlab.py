"""The `Forge` client for GitLab.

GitLab calls a pull request a merge request, and numbers those separately from issues.
"""

import re
from contextlib import suppress
from typing import Literal
from urllib.parse import quote, unquote

from msgspec import Struct

from wakeful.domain.model import Sha
from wakeful.forges import gitlab_pipelines, sanitize
from wakeful.forges.ci_results import log_tail
from wakeful.forges.errors import ForgeError, ForgeUnavailableError, RejectedError, TokenError
from wakeful.forges.gitlab_reviews import Discussion, GitLabNote, GitLabUser, Reviewer, build_review
from wakeful.forges.http_client import ForgeHttpClient
from wakeful.forges.open_pull import open_once
from wakeful.forges.protocol import ChangeRequest, CiResult, CiState, Comment, Issue, PullRequest
from wakeful.forges.reviews import WriteAccess
from wakeful.foundation.text import storable
from wakeful.settings.forge_address import ForgeAddress

SCOPES = "the scope api and at least the role Developer"

_DEVELOPER = 30
# Labels that GitLab's filter would read as a keyword, a list or a wildcard.
_FILTER_WORDS = re.compile(r"none|any|no label|.*[,*].*", re.IGNORECASE)
# Each log line starts with a time, its stream, and a + if it continues the line before.
_LINE_PREFIX = re.compile(r"^\d{4}-\d\d-\d\dT[\d:.]+Z [\da-f]{2}[OE][ +]", re.MULTILINE)
_SECTION = re.compile(r"section_(?:start|end):\d+:\S+\n")


class _GitLabProject(Struct):
    id: int
    archived: bool = False


class _Token(Struct):
    scopes: list[str]


class _Member(Struct):
    access_level: int
    state: str = "active"
    """The state of the account, as opposed to that of the membership."""
    membership_state: str | None = None

    @property
    def writes(self) -> bool:
        """Whether the member may write. One who awaits a seat or an approval may not."""
        active = self.state == "active" and self.membership_state != "awaiting"
        return active and self.access_level >= _DEVELOPER


class _Issuable(Struct, kw_only=True):
    iid: int
    title: str
    state: str
    description: str | None = None


class _GitLabIssue(_Issuable, kw_only=True):
    labels: list[str]
    author: GitLabUser | None = None

    def to_issue(self) -> Issue:
        return Issue(
            number=self.iid,
            title=storable(self.title),
            body=storable(self.description or ""),
            author=self.author.username if self.author else "",
            open=self.state == "opened",
        )


class _MergeRequest(_Issuable, kw_only=True):
    web_url: str
    source_branch: str
    target_branch: str
    target_project_id: int
    source_project_id: int | None = None
    sha: str | None = None
    merge_commit_sha: str | None = None
    squash_commit_sha: str | None = None

    def to_pull(self) -> PullRequest:
        merged = self.state == "merged"
        return PullRequest(
            number=self.iid,
            url=self.web_url,
            # A "locked" one is being merged. That can still fail, so it counts as open.
            state="merged" if merged else "closed" if self.state == "closed" else "open",
            title=storable(self.title).removeprefix(sanitize.WORD_JOINER),
            body=_unescape_actions(storable(self.description or "")),
            base=self.target_branch,
            head=self.sha or "",
            merged_as=(self.merge_commit_sha or self.squash_commit_sha) if merged else None,
        )


class GitLab:
    def __init__(self, address: ForgeAddress, token: str) -> None:
        self._address = address
        self._named_path = f"/projects/{quote(unquote(address.repository), safe='')}"
        base = f"{address.root}/api/v4"
        self._client = ForgeHttpClient(
            address, token, base=base, repo_path=self._named_path, scopes=SCOPES
        )

    async def verify(self) -> None:
        api = await self._api()
        if (await api.get(_GitLabProject, "")).archived:
            raise TokenError(f"{self._address.repository} is archived, so it is read-only.")
        await api.verify_push()
        # This route rejects an OAuth token, whose scopes therefore go unchecked.
        with suppress(RejectedError):
            if "api" not in (await api.get(_Token, "~/personal_access_tokens/self")).scopes:
                raise TokenError(f"The token may only read GitLab's API. {api.advice}")

    async def may_write(self, login: str) -> bool:
        if not login:
            return False
        api = await self._api()
        for user in await api.get(list[GitLabUser], "~/users", username=login):
            if user.username.lower() == login.lower():
                member = await api.find(_Member, f"/members/all/{user.id}")
                return member is not None and member.writes
        return False

    async def issues(self, label: str) -> list[Issue]:
        api = await self._api()
        query = {} if _FILTER_WORDS.fullmatch(label) else {"labels": label}
        listed = await api.all(_GitLabIssue, "/issues", state="opened", sort="asc", **query)
        found = {issue.iid: issue.to_issue() for issue in listed if label in issue.labels}
        return [found[number] for number in sorted(found)]

    async def issue(self, number: int) -> Issue | None:
        api = await self._api()
        found = await api.find(_GitLabIssue, f"/issues/{number}")
        return found.to_issue() if found else None

    async def close_issue(self, number: int) -> None:
        api = await self._api()
        if (issue := await self.issue(number)) and issue.open:
            await api.write(_GitLabIssue, "PUT", f"/issues/{number}", state_event="close")

    async def issue_comments(self, number: int) -> list[Comment]:
        api = await self._api()
        return [
            Comment(author=note.author.username, text=storable(note.body or ""))
            for note in await api.all(GitLabNote, f"/issues/{number}/notes", sort="asc")
            if note.author and not note.system
        ]

    async def comment(
        self, on: Literal["issue", "pull"], number: int, text: str, *, once: str
    ) -> None:
        api = await self._api()
        path = f"/{'issues' if on == 'issue' else 'merge_requests'}/{number}/notes"
        notes = await api.all(GitLabNote, path, sort="asc")
        if not any(sanitize.marker(once) in (note.body or "") for note in notes):
            body = _escape_actions(sanitize.comment(text, once))
            await api.write(GitLabNote, "POST", path, body=body)

    async def pulls(self, branch: str) -> list[PullRequest]:
        api = await self._api()
        own = {
            it.iid: it.to_pull()
            for it in await api.all(_MergeRequest, "/merge_requests", source_branch=branch)
            if it.source_branch == branch and it.source_project_id == it.target_project_id
        }
        return [own[number] for number in sorted(own, reverse=True)]

    async def pull(self, number: int) -> PullRequest | None:
        api = await self._api()
        found = await api.find(_MergeRequest, f"/merge_requests/{number}")
        return found.to_pull() if found else None

    async def open_pull(self, *, branch: str, base: str, title: str, body: str) -> PullRequest:
        api = await self._api()
        fields = {"source_branch": branch, "target_branch": base, "title": sanitize.title(title)}
        fields["description"] = _escape_actions(sanitize.body(body))

        async def create() -> PullRequest:
            return (await api.write(_MergeRequest, "POST", "/merge_requests", **fields)).to_pull()

        return await open_once(lambda: self.pulls(branch), create)

    async def edit_pull(self, number: int, *, base: str, title: str, body: str) -> None:
        api, path = await self._api(), f"/merge_requests/{number}"
        if (current := await api.find(_MergeRequest, path)) is None:
            raise ForgeError(f"{self._address.repository} has no merge request {number}.")
        changes = sanitize.changes(
            target_branch=(current.target_branch, base),
            title=(current.title, sanitize.title(title, replacing=current.title)),
            description=(current.description or "", _escape_actions(sanitize.body(body))),
        )
        if changes:
            await api.write(_MergeRequest, "PUT", path, **changes)

    async def close_pull(self, number: int) -> None:
        api = await self._api()
        if (pull := await self.pull(number)) and pull.state == "open":
            await api.write(_MergeRequest, "PUT", f"/merge_requests/{number}", state_event="close")

    async def change_requests(self, number: int) -> list[ChangeRequest]:
        api, path = await self._api(), f"/merge_requests/{number}"
        access = WriteAccess(self.may_write)
        reviewers = [
            it
            for it in await api.all(Reviewer, f"{path}/reviewers")
            if it.state == "requested_changes" and await access.allows(it.user.username)
        ]
        discussions = await api.all(Discussion, f"{path}/discussions") if reviewers else []
        found = []
        for reviewer in reviewers:
            id, comments = build_review(reviewer, discussions)
            found.append(await access.build_request(id, reviewer.user.username, comments))
        return found

    async def checks(self, commit: Sha) -> list[CiResult]:
        return await gitlab_pipelines.list_checks(await self._api(), commit)

    async def log(self, check: CiResult) -> str:
        if not check.job:
            return ""
        api = await self._api()
        trace = await api.log(f"/jobs/{check.job}/trace")
        return log_tail(_SECTION.sub("", _LINE_PREFIX.sub("", trace)))

    async def set_status(self, commit: Sha, name: str, state: CiState, summary: str) -> None:
        api = await self._api()
        fields = {"name": name, "state": "failed" if state == "failure" else state}
        fields["description"] = sanitize.summary(summary)
        try:
            await api.write(object, "POST", f"/statuses/{commit}", **fields)
        except RejectedError as error:
            if error.status == 409:
                # Another status for this commit is being written.
                raise ForgeUnavailableError(str(error)) from None
            # GitLab rejects setting "pending" on a status that is already pending.
            if state != "pending" or "cannot transition status" not in str(error).lower():
                raise

    async def close(self) -> None:
        await self._client.close()

    async def _api(self) -> ForgeHttpClient:
        """Return the HTTP client, after looking up the project's id on the first call.

        Requests use the id, because the old path of a moved project accepts no writes.
        """
        api = self._client
        if api.repo_path == self._named_path:
            api.repo_path = f"/projects/{(await api.get(_GitLabProject, '')).id}"
        return api


def _escape_actions(text: str) -> str:
    """Disarm quick actions. GitLab runs a line such as /merge, unless it starts with a space."""
    if text.startswith("/"):
        text = sanitize.WORD_JOINER + text
    return re.sub(r"(?m)^(?= */)", " ", text)


def _unescape_actions(text: str) -> str:
    return re.sub(r"(?m)^ (?= */)", "", text).removeprefix(sanitize.WORD_JOINER)
