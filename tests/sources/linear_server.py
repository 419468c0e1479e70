"""A fake Linear. It validates and executes each query against Linear's schema."""

from functools import cache

import graphql

from tests.forges.hosted import BOT
from tests.forges.loopback import Reply, now
from tests.sources.fake_tracker import PAGE_SIZE, FakeTracker
from tests.sources.schemas import read_schema

_TYPES = {"new": "unstarted", "started": "started", "done": "completed", "dropped": "canceled"}
_PRIORITIES = [None, "Urgent", "High", "Medium", "Low"]


@cache
def _schema():
    return graphql.build_schema(read_schema("linear.graphql"), no_location=True, assume_valid=True)


@cache
def _check(query):
    document = graphql.parse(query)
    return document, graphql.validate(_schema(), document)


def _error(message, kind, **more):
    return {"message": message, "extensions": {"type": kind, **more}}


def _connection(nodes, size=PAGE_SIZE):
    def page(info, first, after=None):
        start = int(after or 0)
        end = start + min(first, size)
        more = {"hasNextPage": end < len(nodes), "endCursor": str(end)}
        return {"nodes": nodes[start:end], "pageInfo": more}

    return page


class FakeLinear(FakeTracker):
    token_prefix, source = "lin_api_", "linear:wakeful"

    def __init__(self):
        _schema()
        super().__init__()

    @property
    def variables(self):
        url = f"{self.server.root}/graphql"
        return {"WAKEFUL_LINEAR_URL": url, "WAKEFUL_LINEAR_TOKEN": self.token}

    def limit_rate(self, seconds):
        headers = {"X-RateLimit-Requests-Remaining": 0}
        headers["X-RateLimit-Requests-Reset"] = (now() + seconds) * 1000
        error = _error("Rate limit exceeded", "ratelimited", code="RATELIMITED")
        self.fault = Reply(400, {"errors": [error]}, headers)

    def answer(self, request):
        if request.headers["Authorization"] != self.valid_token:
            return Reply(400, {"errors": [_error("Not authenticated", "authentication error")]})
        document, problems = _check(request.json["query"])
        if problems or (request.method, request.path) != ("POST", "/graphql"):
            self.refuse(problems or request.path)
        root = {"issues": self._list, "issue": lambda info, id: self._issue(self._find(id))}
        root |= {"issueUpdate": self._update, "commentCreate": self._create_comment}
        result = graphql.execute_sync(
            _schema(), document, root, variable_values=request.json["variables"]
        )
        if result.errors and isinstance(result.errors[0].original_error, LookupError):
            error = _error("Entity not found: Issue", "invalid input")
            return Reply(200, {"data": None, "errors": [error]})
        if result.errors:
            self.refuse(result.errors)
        return Reply(200, {"data": result.data})

    def _find(self, key):
        return self.issues[key].key

    def _list(self, info, filter, **paging):
        label = filter["labels"]["some"]["name"]["eqIgnoreCase"].lower()
        found = [
            self._issue(issue.key)
            for issue in reversed(self.issues.values())
            if label in issue.labels
            and self._state(issue.status)["type"] not in filter["state"]["type"]["nin"]
        ]
        return _connection(found)(info, **paging)

    def _update(self, info, id, input):
        self.set_status(id, input["stateId"].removeprefix("id of "))
        return {"success": True}

    def _create_comment(self, info, input):
        self.reply(input["issueId"], input["body"], by=BOT)
        return {"success": True}

    def _state(self, name):
        kind, position = _TYPES[self.statuses[name]], list(self.statuses).index(name)
        return {"id": f"id of {name}", "name": name, "type": kind, "position": position}

    def _issue(self, key):
        issue = self.issues[key]
        relations = [
            {"type": kind, "issue": lambda info, other=other: self._issue(other)}
            for kind, others in (("related", issue.related), ("blocks", issue.blockers))
            for other in others
        ]
        comments = [
            {
                "body": it.body,
                "createdAt": f"2026-01-01T00:00:{second:02}.000Z",
                "user": it.author
                and {"id": f"id-{it.author}", "email": f"{it.author}@example.com", "app": False},
            }
            for second, it in enumerate(issue.comments)
        ]
        return {
            "identifier": key,
            "title": issue.title,
            "description": issue.body or None,
            "priority": _PRIORITIES.index(issue.priority),
            "sortOrder": issue.rank,
            "state": self._state(issue.status),
            "parent": issue.parent and {"identifier": issue.parent},
            "team": {"states": _connection([*map(self._state, reversed(self.statuses))], 100)},
            "inverseRelations": _connection(relations),
            "comments": _connection(comments[::-1]),
        }
