"""A fake Jira Cloud. It checks each request and response against the schema of its route."""

import base64
import json
import math
import re
from functools import cache

import jsonschema_rs

from tests.forges.hosted import BOT
from tests.forges.loopback import Reply
from tests.sources.fake_tracker import PAGE_SIZE, FakeTracker
from tests.sources.schemas import read_schema

_CATEGORIES = {"new": "new", "started": "indeterminate", "done": "done", "dropped": "done"}
_BLOCKS = {"name": "Blocks", "inward": "is blocked by", "outward": "blocks"}
_RELATES = {"name": "Relates", "inward": "relates to", "outward": "relates to"}
_JQL = re.compile(
    r'\(labels = (\w+)(?: AND status = "(.+)")?\) AND statusCategory != Done order by Rank ASC'
)


@cache
def _routes():
    return json.loads(read_schema("jira.json"))


@cache
def _validator(index, part):
    return jsonschema_rs.validator_for(_routes()[index][part])


@cache
def document_validator():
    return jsonschema_rs.validator_for(json.loads(read_schema("jira-document.json")))


def document(body):
    """Return a document with a paragraph for each line, unless it is one already."""
    if not isinstance(body, str):
        return body
    lines = [{"type": "text", "text": line} for line in body.split("\n") if line]
    paragraphs = [{"type": "paragraph", "content": [line]} for line in lines]
    return {"type": "doc", "version": 1, "content": paragraphs} if body else None


class FakeJira(FakeTracker):
    """`workflow`, if set, has the statuses to which each status may change.

    `searches_left` says how often a label can be searched for before the token is refused.
    """

    token_prefix, source = "ATATT3x", "jira:labels = wakeful"

    def __init__(self):
        _routes()
        self.workflow, self.admits_refusal, self.unfetchable = None, True, set()
        self.searches_left = {}
        super().__init__()

    @property
    def variables(self):
        login = {"WAKEFUL_JIRA_EMAIL": "bot@example.com", "WAKEFUL_JIRA_TOKEN": self.token}
        return {"WAKEFUL_JIRA_URL": f"{self.server.root}/jira/software/projects/ENG", **login}

    def limit_rate(self, seconds):
        self.fault = Reply(429, b"", {"Retry-After": seconds})

    def answer(self, request):
        index, keys = self._find_route(request)
        login = base64.b64encode(f"bot@example.com:{self.valid_token}".encode()).decode()
        route = _routes()[index]["path"].removeprefix("/rest/api/3/")
        if request.headers["Authorization"] != f"Basic {login}":
            # A search is open to strangers, and finds nothing for them.
            headers = (
                {"X-Seraph-LoginReason": "AUTHENTICATED_FAILED"} if self.admits_refusal else {}
            )
            if keys:
                return Reply(404, {"errorMessages": ["Issue does not exist."]}, headers)
            return Reply(401) if route == "myself" else Reply(200, {"issues": []}, headers)
        query = {name: int(v) if v.isdecimal() else v for name, v in request.query.items()}
        query |= {"fields": query["fields"].split(",")} if "fields" in query else {}
        body = request.json if request.content else {}
        self._validate(_validator(index, "query"), query)
        self._validate(_validator(index, "body"), body)
        if not set(keys) <= self.issues.keys():
            return Reply(404, {"errorMessages": ["Issue does not exist."], "errors": {}})
        name = "_".join([request.method.lower(), *re.findall(r"\w+", route)])
        response = getattr(self, f"_{name}")(*keys, **query, **body)
        if response is None:
            return Reply(204)
        self._validate(_validator(index, "response"), response)
        return Reply(200, response)

    def _find_route(self, request):
        for index, route in enumerate(_routes()):
            found = re.fullmatch(route["path"].replace("{}", "([^/]+)"), request.path)
            if found and route["method"] == request.method:
                return index, found.groups()
        return self.refuse(f"There is no route {request.method} {request.path}.")

    def _validate(self, validator, value):
        if problems := [error.message for error in validator.iter_errors(value)]:
            self.refuse(problems)

    def _get_myself(self):
        return {"accountId": f"id-{BOT}"}

    def _get_search_jql(self, jql, fields, maxResults, nextPageToken="page 0"):
        if not (parsed := _JQL.fullmatch(jql)):
            raise Reply(400, {"errorMessages": ["Error in the JQL Query."], "errors": {}})
        self.searches_left[parsed[1]] = left = self.searches_left.get(parsed[1], math.inf) - 1
        if left < 0:
            raise Reply(401)
        found = [
            self._issue(it.key, fields)
            for it in sorted(self.issues.values(), key=lambda issue: issue.rank)
            if parsed[1] in it.labels and parsed[2] in (None, it.status) and self.is_open(it.key)
        ]
        start = int(nextPageToken.split()[1])
        end = start + min(maxResults, PAGE_SIZE)
        more = {"nextPageToken": f"page {end}"} if end < len(found) else {}
        return {"issues": found[start:end], "isLast": not more, **more}

    def _post_issue_bulkfetch(self, issueIdsOrKeys, fields):
        keys = [key for key in issueIdsOrKeys if key in self.issues]
        return {
            "issues": [self._issue(key, fields) for key in keys if key not in self.unfetchable],
            "issueErrors": [{"id": key} for key in keys if key in self.unfetchable],
        }

    def _get_issue(self, key, fields):
        return self._issue(key, fields)

    def _reachable(self, key):
        return self.workflow[self.issues[key].status] if self.workflow else list(self.statuses)

    def _get_issue_transitions(self, key):
        offered = [{"id": f"to {name}", "to": self._status(name)} for name in self._reachable(key)]
        return {"transitions": offered}

    def _post_issue_transitions(self, key, transition):
        if (status := transition["id"].removeprefix("to ")) not in self._reachable(key):
            self.refuse(f"{key} cannot move to {status}.")
        self.set_status(key, status)

    def _get_issue_comment(self, key, orderBy, startAt):
        comments = [
            {"body": document(it.body)}
            | ({"author": self._account(it.author)} if it.author else {})
            for it in self.issues[key].comments
        ]
        return {"comments": comments[startAt : startAt + PAGE_SIZE], "total": len(comments)}

    def _post_issue_comment(self, key, body):
        self._validate(document_validator(), body)
        self.reply(key, body, by=BOT)
        return {"id": "1"}

    def _account(self, name):
        return {"accountId": f"id-{name}", "emailAddress": f"{name}@example.com"}

    def _status(self, name):
        return {"name": name, "statusCategory": {"key": _CATEGORIES[self.statuses[name]]}}

    def _link(self, kind, direction, key):
        fields = {"status": self._status(self.issues[key].status)}
        return {"type": kind, direction: {"key": key, "fields": fields}}

    def _issue(self, key, wanted):
        issue = self.issues[key]
        blocked = [other.key for other in self.issues.values() if key in other.blockers]
        fields = {
            "summary": issue.title,
            "description": document(issue.body),
            "status": self._status(issue.status),
            "priority": issue.priority and {"name": issue.priority.replace("Urgent", "Highest")},
            "issuetype": {"hierarchyLevel": int(issue.epic)},
            "issuelinks": [
                *(self._link(_RELATES, "inwardIssue", other) for other in issue.related),
                *(self._link(_BLOCKS, "inwardIssue", other) for other in issue.blockers),
                *(self._link(_BLOCKS, "outwardIssue", other) for other in blocked),
            ],
        }
        fields |= {"parent": {"key": issue.parent}} if issue.parent else {}
        return {"key": key, "fields": {name: fields[name] for name in wanted if name in fields}}
