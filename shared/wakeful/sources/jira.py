"""The `TaskSource` for the issues that a JQL query finds in Jira Cloud, through its REST API."""

import base64
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, TypeVar
from urllib.parse import quote as quote_path

import httpx
from msgspec import Struct

from wakeful.forges import ForgeError, ForgeUnavailableError
from wakeful.forges.errors import RejectedError
from wakeful.foundation.errors import InvalidError
from wakeful.foundation.text import quote, storable
from wakeful.settings import Settings
from wakeful.settings.trackers import JIRA_EMAIL, JIRA_TOKEN, JIRA_URL
from wakeful.sources import jira_documents
from wakeful.sources.protocol import SourceIssue
from wakeful.sources.tracker import Category, Status, Tracker, TrackerComment
from wakeful.sources.tracker_client import TrackerClient, read_credential, read_url

T = TypeVar("T")

_PAGE_SIZE = 100
_FIELDS = ("summary", "description", "priority", "status", "issuelinks", "parent", "issuetype")
_CATEGORIES: dict[str, Category] = {"indeterminate": "started", "done": "done"}
_STRING_OR_ORDER = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(\border\s+by\b)""", re.I)


class _StatusCategory(Struct):
    key: str


class _Status(Struct, rename="camel"):
    name: str
    status_category: _StatusCategory

    def to_status(self, transition: str = "") -> Status:
        return Status(self.name, _CATEGORIES.get(self.status_category.key, "new"), transition)


class _StatusField(Struct):
    status: _Status


class _Keyed(Struct):
    key: str


class _Linked(_Keyed):
    fields: _StatusField


class _LinkType(Struct):
    name: str = ""
    inward: str = ""


class _Link(Struct, rename="camel"):
    type: _LinkType
    inward_issue: _Linked | None = None
    """The other issue, if this one's link reads as the type's inward text: "is blocked by"."""

    @property
    def blocker(self) -> _Linked | None:
        blocks = self.type.name.casefold() == "blocks" or "blocked by" in self.type.inward.lower()
        return self.inward_issue if blocks else None


class _Priority(Struct):
    name: str


class _IssueType(Struct, rename="camel"):
    hierarchy_level: int = 0


class _Fields(_StatusField):
    summary: str
    description: dict[str, Any] | None = None
    priority: _Priority | None = None
    issuelinks: list[_Link] = []
    parent: _Keyed | None = None
    issuetype: _IssueType | None = None


class _Issue(_Keyed):
    fields: _Fields

    @property
    def is_open(self) -> bool:
        return self.fields.status.to_status().is_open

    def to_issue(self) -> SourceIssue:
        fields = self.fields
        blockers = [link.blocker for link in fields.issuelinks if link.blocker]
        return SourceIssue(
            key=self.key,
            title=storable(fields.summary),
            body=storable(jira_documents.to_markdown(fields.description)),
            priority=fields.priority.name if fields.priority else None,
            blockers={it.key: it.fields.status.to_status().is_open for it in blockers},
            parent=fields.parent.key if fields.parent else None,
            is_epic=fields.issuetype is not None and fields.issuetype.hierarchy_level > 0,
        )


class _Issues(Struct, rename="camel"):
    issues: list[_Issue]
    next_page_token: str | None = None
    issue_errors: list[object] = []
    """The issues that exist, and that a bulk fetch could not return this time."""


class _Transition(Struct):
    id: str
    to: _Status


class _Transitions(Struct):
    transitions: list[_Transition]


class _Account(Struct, rename="camel"):
    account_id: str
    account_type: str = "atlassian"
    email_address: str | None = None


class _Comment(Struct):
    body: dict[str, Any] | None = None
    author: _Account | None = None

    def to_comment(self) -> TrackerComment:
        person = self.author if self.author and self.author.account_type != "app" else None
        return TrackerComment(
            text=storable(jira_documents.to_markdown(self.body)),
            account=person.account_id if person else None,
            email=person.email_address if person else None,
        )


class _Comments(Struct):
    comments: list[_Comment]
    total: int


def open_issues_query(jql: str) -> str:
    """Narrow a query to unfinished issues. Unless it has an order, they come as on the board."""
    split = next((m.start() for m in _STRING_OR_ORDER.finditer(jql) if m[1]), len(jql))
    condition, order = jql[:split].strip(), jql[split:] or "order by Rank ASC"
    if not condition:
        raise InvalidError('The query selects no issues. Write one such as "labels = wakeful".')
    return f"({condition}) AND statusCategory != Done {order}"


class Jira(Tracker):
    def __init__(self, jql: str, settings: Settings) -> None:
        site = read_url(JIRA_URL, "https://example.atlassian.net")
        email = read_credential(JIRA_EMAIL, "the email address of the token's account")
        token = read_credential(JIRA_TOKEN, "an API token of Atlassian")
        login = base64.b64encode(f"{email}:{token}".encode()).decode()
        # People paste the address of a board. Only that of a token with scopes has a path.
        gateway = re.match(r"/ex/jira/[\w-]+", site.path)
        self._api = str(site.join(f"{gateway[0] if gateway else ''}/rest/api/3"))
        self._jql = open_issues_query(jql)
        client = TrackerClient(
            "Jira",
            authorization=f"Basic {login}",
            secrets=[login, token],
            advice=f"Set {JIRA_TOKEN} to a new one, and check {JIRA_EMAIL}.",
            find_error=self._find_error,
        )
        super().__init__(f"Found by {quote(jql)} in Jira", client, settings)

    async def issues(self, begun: Collection[str] = ()) -> list[SourceIssue]:
        found = await self._search()
        # A query such as `status = "To Do"` no longer finds an issue that we have started.
        moved = await self._fetch(sorted(set(begun) - found.keys()))
        await self._check_token()
        return [issue.to_issue() for issue in (*moved, *found.values()) if issue.is_open]

    async def is_open(self, key: str) -> bool | None:
        return next((issue.is_open for issue in await self._fetch([key])), None)

    async def _search(self) -> dict[str, _Issue]:
        found: dict[str, _Issue] = {}
        query = {"jql": self._jql, "fields": ",".join(_FIELDS), "maxResults": str(_PAGE_SIZE)}
        visited = set()
        while True:
            page = await self._get(_Issues, "/search/jql", **query)
            found |= {issue.key: issue for issue in page.issues}
            self._check_count(len(found))
            if not page.next_page_token:
                return found
            if page.next_page_token in visited:
                raise ForgeUnavailableError("Jira's pages link to each other in a loop.")
            visited.add(page.next_page_token)
            query["nextPageToken"] = page.next_page_token

    async def _fetch(self, keys: Sequence[str]) -> list[_Issue]:
        """Return those of these issues that exist, and have not been moved to another project."""
        found: dict[str, _Issue] = {}
        for start in range(0, len(keys), _PAGE_SIZE):
            body = {"issueIdsOrKeys": keys[start : start + _PAGE_SIZE], "fields": _FIELDS}
            page = await self._send(_Issues, "POST", self._url("/issue/bulkfetch"), body)
            if page.issue_errors:
                raise ForgeUnavailableError("Jira could return only some of the issues.")
            found |= {issue.key: issue for issue in page.issues}
        return [found[key] for key in keys if key in found]

    async def _read_statuses(self, key: str) -> tuple[Status, list[Status]]:
        issue = await self._get(_Linked, _issue_path(key), fields="status")
        offered = await self._get(_Transitions, f"{_issue_path(key)}/transitions")
        # Several transitions can lead to one status.
        reachable = {it.to.name: it.to.to_status(it.id) for it in reversed(offered.transitions)}
        return issue.fields.status.to_status(), list(reversed(reachable.values()))

    async def _set_status(self, key: str, status: Status) -> None:
        url = self._url(f"{_issue_path(key)}/transitions")
        await self._send(object, "POST", url, {"transition": {"id": status.id}})

    async def _read_comments(self, key: str) -> list[TrackerComment]:
        comments: list[_Comment] = []
        while True:
            query = {"orderBy": "created", "startAt": str(len(comments))}
            page = await self._get(_Comments, f"{_issue_path(key)}/comment", **query)
            comments += page.comments
            if not page.comments or len(comments) >= page.total:
                return [comment.to_comment() for comment in comments]

    async def _add_comment(self, key: str, markdown: str) -> None:
        body = {"body": jira_documents.from_markdown(markdown)}
        await self._send(object, "POST", self._url(f"{_issue_path(key)}/comment"), body)

    def _url(self, path: str, **query: str) -> httpx.URL:
        return httpx.URL(self._api + path).copy_merge_params(query)

    async def _get(self, shape: type[T], path: str, **query: str) -> T:
        return await self._send(shape, "GET", self._url(path, **query))

    async def _send(
        self, shape: type[T], method: str, url: httpx.URL, body: Mapping[str, object] | None = None
    ) -> T:
        try:
            return await self._client.send(shape, method, url, body)
        except RejectedError:
            # A refused move or comment is given up, but one that lacked a token is made later.
            await self._check_token()
            raise

    async def _check_token(self) -> None:
        """Raise if the token is bad. Other routes then answer as if there were no issues."""
        await self._client.send(_Account, "GET", self._url("/myself"))

    def _find_error(self, response: httpx.Response, body: object) -> ForgeError | None:
        """Recognise a refused token, which Jira reports in a header, even with the status 200."""
        reason = response.headers.get("x-seraph-loginreason", "")
        is_refused = "AUTHENTICATED_FAILED" in reason or "AUTHENTICATION_DENIED" in reason
        return self._client.token_refused() if is_refused else None


def _issue_path(key: str) -> str:
    return f"/issue/{quote_path(key, safe='')}"
