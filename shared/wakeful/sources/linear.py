"""The `TaskSource` for the issues with one label in Linear, through its GraphQL API."""

import time
from collections.abc import AsyncIterator, Collection
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, Generic, TypeVar

import httpx
from msgspec import Struct

from wakeful.forges import ForgeError, ForgeUnavailableError
from wakeful.forges.errors import RejectedError, retry_delay
from wakeful.foundation.text import one_line, quote, storable
from wakeful.settings import Settings
from wakeful.settings.trackers import LINEAR_TOKEN, LINEAR_URL
from wakeful.sources.protocol import SourceIssue
from wakeful.sources.tracker import Category, Status, Tracker, TrackerComment
from wakeful.sources.tracker_client import TrackerClient, read_credential, read_url

T = TypeVar("T")

_API = "https://api.linear.app/graphql"
_PRIORITIES = {1: "urgent", 2: "high", 3: "medium", 4: "low"}
_CATEGORIES: dict[str, Category] = {
    "started": "started",
    "completed": "done",
    "canceled": "dropped",
    "duplicate": "dropped",
}

# Linear charges for the sizes that a query asks for, and multiplies those of nested lists.
_PAGE = "pageInfo { hasNextPage endCursor }"
_RELATIONS = f"nodes {{ type issue {{ identifier state {{ type }} }} }} {_PAGE}"
_ISSUES = f"""query Issues($label: String!, $after: String) {{
  issues(first: 25, after: $after, filter: {{
    labels: {{ some: {{ name: {{ eqIgnoreCase: $label }} }} }}
    state: {{ type: {{ nin: ["completed", "canceled", "duplicate"] }} }}
  }}) {{
    nodes {{
      identifier title description priority sortOrder parent {{ identifier }}
      inverseRelations(first: 5) {{ {_RELATIONS} }}
    }}
    {_PAGE}
  }}
}}"""
_ALL_RELATIONS = f"""query Relations($key: String!, $after: String) {{
  issue(id: $key) {{ inverseRelations(first: 50, after: $after) {{ {_RELATIONS} }} }}
}}"""
_STATE = "query State($key: String!) { issue(id: $key) { identifier trashed state { type } } }"
_STATES = """query States($key: String!) {
  issue(id: $key) {
    state { name type }
    team { states(first: 100) { nodes { id name type position } } }
  }
}"""
_COMMENTS = f"""query Comments($key: String!, $after: String) {{
  issue(id: $key) {{
    comments(first: 50, after: $after) {{
      nodes {{ body createdAt user {{ id email app }} }}
      {_PAGE}
    }}
  }}
}}"""
_SET_STATE = """mutation SetState($key: String!, $state: String!) {
  issueUpdate(id: $key, input: { stateId: $state }) { success }
}"""
_ADD_COMMENT = """mutation AddComment($key: String!, $body: String!) {
  commentCreate(input: { issueId: $key, body: $body }) { success }
}"""


class _PageInfo(Struct, rename="camel"):
    has_next_page: bool
    end_cursor: str | None = None


class _Page(Struct, Generic[T], rename="camel"):
    nodes: list[T]
    page_info: _PageInfo


class _State(Struct):
    type: str
    name: str = ""
    id: str = ""
    position: float = 0

    @property
    def status(self) -> Status:
        return Status(self.name, _CATEGORIES.get(self.type, "new"), self.id)


class _Named(Struct):
    identifier: str


class _Linked(_Named):
    state: _State
    trashed: bool | None = None


class _Relation(Struct):
    type: str
    issue: _Linked


class _Issue(_Named, rename="camel"):
    title: str
    description: str | None
    priority: float
    sort_order: float
    parent: _Named | None
    inverse_relations: _Page[_Relation]


class _User(Struct):
    id: str
    email: str
    app: bool


class _Comment(Struct, rename="camel"):
    body: str
    created_at: str
    user: _User | None


class _States(Struct):
    nodes: list[_State]


class _Team(Struct):
    states: _States


class _Workflow(Struct):
    state: _State
    team: _Team


class _ErrorDetails(Struct, rename="camel"):
    type: str = ""
    code: str = ""
    user_presentable_message: str = ""


class _Error(Struct):
    message: str = ""
    extensions: _ErrorDetails | None = None


class Linear(Tracker):
    def __init__(self, label: str, settings: Settings) -> None:
        token = read_credential(LINEAR_TOKEN, "an API key of Linear that may read and write")
        self._label, self._url = label, read_url(LINEAR_URL, _API, _API)
        client = TrackerClient(
            "Linear",
            # A personal key is sent bare, and an OAuth token as a bearer.
            authorization=token if token.startswith("lin_api_") else f"Bearer {token}",
            secrets=[token],
            advice=f"Set {LINEAR_TOKEN} to a new one.",
            find_error=self._find_error,
        )
        super().__init__(f"Labelled {quote(label)} in Linear", client, settings)

    async def issues(self, begun: Collection[str] = ()) -> list[SourceIssue]:
        found: dict[str, _Issue] = {}
        async for issue in self._each(_Issue, _ISSUES, "issues", label=self._label):
            found[issue.identifier] = issue
            self._check_count(len(found))
        # A change of status also changes an issue's place, and must not put it behind the others.
        in_order = sorted(
            found.values(), key=lambda it: (it.identifier not in begun, it.sort_order)
        )
        return [await self._read_issue(issue) for issue in in_order]

    async def is_open(self, key: str) -> bool | None:
        try:
            issue = await self._query(_Linked, _STATE, "issue", key=key)
        except RejectedError as error:
            if error.status == 404:
                return None
            raise
        return None if issue.trashed else issue.state.status.is_open

    async def _read_issue(self, issue: _Issue) -> SourceIssue:
        key, relations = issue.identifier, issue.inverse_relations.nodes
        if issue.inverse_relations.page_info.has_next_page:
            more = self._each(_Relation, _ALL_RELATIONS, "issue.inverseRelations", key=key)
            relations = [relation async for relation in more]
        blockers = [relation.issue for relation in relations if relation.type == "blocks"]
        return SourceIssue(
            key=key,
            title=storable(issue.title),
            body=storable(issue.description or ""),
            priority=_PRIORITIES.get(int(issue.priority)),
            blockers={other.identifier: other.state.status.is_open for other in blockers},
            parent=issue.parent.identifier if issue.parent else None,
        )

    async def _read_statuses(self, key: str) -> tuple[Status, list[Status]]:
        workflow = await self._query(_Workflow, _STATES, "issue", key=key)
        states = sorted(workflow.team.states.nodes, key=lambda state: state.position)
        return workflow.state.status, [state.status for state in states]

    async def _set_status(self, key: str, status: Status) -> None:
        if not await self._query(bool, _SET_STATE, "issueUpdate.success", key=key, state=status.id):
            raise ForgeError(f"Linear did not move {key} to {quote(status.name)}.")

    async def _read_comments(self, key: str) -> list[TrackerComment]:
        comments = [it async for it in self._each(_Comment, _COMMENTS, "issue.comments", key=key)]
        return [
            TrackerComment(
                text=storable(it.body),
                account=it.user.id if it.user and not it.user.app else None,
                email=it.user.email if it.user else None,
            )
            for it in sorted(comments, key=lambda comment: comment.created_at)
        ]

    async def _add_comment(self, key: str, markdown: str) -> None:
        result = "commentCreate.success"
        if not await self._query(bool, _ADD_COMMENT, result, key=key, body=markdown):
            raise ForgeError(f"Linear did not add the comment to {key}.")

    async def _query(self, shape: type[T], query: str, path: str, **variables: str | None) -> T:
        """Run a query, and return the part of its data that the dotted `path` names."""
        body = {"query": query, "variables": variables}
        found = await self._client.send(object, "POST", self._url, body)
        for name in ("data", *path.split(".")):
            found = self._client.convert(found, dict[str, Any]).get(name)
        return self._client.convert(found, shape)

    async def _each(
        self, shape: type[T], query: str, path: str, **variables: str
    ) -> AsyncIterator[T]:
        """Yield the nodes of all pages of a list."""
        after = None
        visited: set[str | None] = set()
        while after not in visited:
            visited.add(after)
            page = await self._query(_Page[object], query, path, after=after, **variables)
            for node in page.nodes:
                yield self._client.convert(node, shape)
            if not page.page_info.has_next_page:
                return
            after = page.page_info.end_cursor
        raise ForgeUnavailableError("Linear's pages link to each other in a loop.")

    def _find_error(self, response: httpx.Response, body: Any) -> ForgeError | None:
        """Read GraphQL's errors. They come with the status 200 or 400, even for a rate limit."""
        if not (isinstance(body, dict) and body.get("errors")):
            return None
        error = self._client.convert(body["errors"], list[_Error])[0]
        details = error.extensions or _ErrorDetails()
        if details.type == "ratelimited" or details.code == "RATELIMITED":
            return self._client.rate_limited(_seconds_until_reset(response.headers))
        if details.type == "authentication error":
            return self._client.token_refused()
        if response.status_code in (401, 429):
            return None
        detail = one_line(storable(details.user_presentable_message or error.message))[:500]
        message = f"Linear answered: {detail.rstrip('.')}."
        passing = ("internal error", "lock timeout", "network error")
        if details.type in passing or response.is_server_error:
            return ForgeUnavailableError(message)
        return RejectedError(message, 404 if "not found" in error.message.lower() else 400)


def _seconds_until_reset(headers: httpx.Headers) -> float | None:
    """Return how long to wait. Linear has two limits, and each resets at a time in milliseconds."""
    if wait := retry_delay(headers):
        return wait
    limit = "requests" if headers.get("x-ratelimit-requests-remaining") == "0" else "complexity"
    now = time.time()
    with suppress(ValueError):
        now = parsedate_to_datetime(headers.get("date", "")).timestamp()
    reset = headers.get(f"x-ratelimit-{limit}-reset", "")
    return min(max(int(reset) / 1000 - now, 1), 3600) if reset.isdecimal() else None
