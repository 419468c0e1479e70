"""A fake of GitLab's REST API on loopback, written from its documentation.

Import the fixture `gitlab`, and call `gitlab.host(folder)`.
"""

import itertools
import re
from urllib.parse import unquote, urlencode

import pytest

from tests.forges.fake_forge import FakeHosted
from tests.forges.loopback import FakeForgeServer, Reply, dispatch, now, paginate, route

_LEVELS = {"read": 20, "write": 30, "admin": 50}
_STATES = {"failure": "failed", "tolerated": "failed", "cancelled": "canceled"}
_EVENTS = {"requests_changes": "requested changes", "approves": "approved this merge request"}
_QUICK_ACTION = re.compile(r"^/(close|merge|draft|approve)\b.*\n?", re.MULTILINE | re.IGNORECASE)


@pytest.fixture(scope="session")
def gitlab():
    server = FakeForgeServer(GitLabHosted)
    yield server
    server.stop()


def refuse(status, message, **headers):
    return Reply(status, {"message": message}, headers)


class GitLabHosted(FakeHosted):
    kind, namespace, pull_ref = "gitlab", "group/subgroup", "refs/merge-requests/{}/head"

    def __init__(self, server, folder):
        super().__init__(server, folder)
        self.pull_numbers = itertools.count(1)
        self.obeyed = []
        """The quick actions that were found in text sent to the API."""
        self.awaiting = set()
        """The members whose membership awaits approval."""

    @staticmethod
    def anonymous(request):
        if request.path.startswith("/api/v4/"):
            return refuse(401, "401 Unauthorized")
        return Reply(404, {"error": "404 Not Found"})

    def not_found(self):
        return refuse(404, "404 Not found")

    def rate_limit(self, seconds):
        headers = {"RateLimit-Remaining": 0, "RateLimit-Reset": now() + seconds}
        return Reply(429, b"Retry later\n", headers)

    def resolve(self, number, path, line):
        for remark in self.requests[number].remarks:
            remark.resolved |= remark.place == (path, line)

    def answer(self, request):
        token, path = request.token, request.path.removeprefix("/api/v4")
        if token.revoked:
            return Reply(401, {"error": "invalid_token", "error_description": "Token is expired."})
        if path == "/personal_access_tokens/self":
            return Reply(200, {"scopes": ["read_api" if "api" in token.lacks else "api"]})
        if path == "/users":
            login = request.query["username"]
            return Reply(200, [self._user(login)] if login in self.users else [])
        found = re.fullmatch("/projects/([^/]+)(.*)", path)
        name = unquote(found[1]) if found else None
        if name not in [*self.names, str(self.id)] or not self.permissions[token.login]:
            raise refuse(404, "404 Project Not Found")
        if name in self.names[:-1]:
            if request.method != "GET":
                raise refuse(405, "A moved project takes only GET.")
            there = f"{self.server.root}/api/v4/projects/{self.id}{found[2]}"
            raise refuse(301, "Moved", Location=f"{there}?{urlencode(request.query)}")
        if request.method != "GET" and (not self.may_push(token) or "api" in token.lacks):
            return Reply(403, {"error": "insufficient_scope", "scope": "api"})
        return dispatch(self, request, found[2])

    def _page(self, request, items):
        return paginate(request, self.server.root, items, default=20)

    def _user(self, login):
        if login in self.users:
            return {"id": self.users[login], "username": login}
        return {"id": 1, "username": "ghost"}

    def _get(self, kind, number):
        among = self.issues if kind == "issues" else self.requests
        if int(number) not in among:
            raise self.not_found()
        return among[int(number)]

    def _obey(self, text):
        text = text.replace("\r", "").strip()
        self.obeyed += _QUICK_ACTION.findall(text)
        return _QUICK_ACTION.sub("", text)

    def _item_json(self, item):
        payload = {
            "iid": item.number,
            "title": item.title,
            "description": item.body or None,
            "author": self._user(item.author),
            "state": "opened" if item.state == "open" else item.state,
            "labels": item.labels,
        }
        if not hasattr(item, "branch"):
            return payload
        return payload | {
            "web_url": f"{self.server.root}/{self.name}/-/merge_requests/{item.number}",
            "source_branch": item.branch,
            "target_branch": item.base,
            "source_project_id": self.id + item.fork,
            "target_project_id": self.id,
            "sha": item.head,
            "merge_commit_sha": item.merged_as if item.method == "merge" else None,
            "squash_commit_sha": item.merged_as if item.method == "squash" else None,
        }

    def _note(self, comment, **more):
        note = {"id": comment.id, "body": comment.text, "author": self._user(comment.author)}
        return note | {"system": False, "resolvable": False} | more

    @route("GET", "")
    def get_project(self, request):
        return Reply(200, {"id": self.id, "archived": False, "builds_access_level": "enabled"})

    @route("GET", r"/members/all/(\d+)")
    def get_member(self, request, id):
        for login, permission in self.permissions.items():
            if permission and self.users[login] == int(id):
                member = {"access_level": _LEVELS[permission], "state": "active"}
                waits = login in self.awaiting
                return Reply(200, member | {"membership_state": "awaiting" if waits else "active"})
        raise self.not_found()

    @route("GET", "/issues")
    def list_issues(self, request):
        labels = request.query.get("labels", "")

        def matches(issue):
            if labels.lower() in ("none", "any"):
                return bool(issue.labels) == (labels.lower() == "any")
            return set(filter(None, labels.split(","))) <= set(issue.labels)

        payload = [self._item_json(it) for it in self.issues.values() if matches(it)]
        payload = [it for it in payload if request.query.get("state") in (None, it["state"])]
        return self._page(request, payload if request.query.get("sort") == "asc" else payload[::-1])

    @route("GET", r"/(issues|merge_requests)/(\d+)")
    def get_item(self, request, kind, number):
        return Reply(200, self._item_json(self._get(kind, number)))

    @route("PUT", r"/(issues|merge_requests)/(\d+)")
    def update_item(self, request, kind, number):
        item, fields = self._get(kind, number), request.json
        if len(fields.get("title", "")) > 255:
            raise refuse(400, {"title": ["is too long"]})
        if fields.get("state_event") == "close" and item.state == "open":
            item.state = "closed"
        if "target_branch" in fields:
            item.base = fields["target_branch"]
        if "description" in fields:
            item.body = self._obey(fields["description"])
        item.title = fields.get("title", item.title)
        return Reply(200, self._item_json(item))

    @route("GET", r"/(issues|merge_requests)/(\d+)/notes")
    def list_notes(self, request, kind, number):
        return self._page(request, [self._note(it) for it in self._get(kind, number).comments])

    @route("POST", r"/(issues|merge_requests)/(\d+)/notes")
    def create_note(self, request, kind, number):
        note = self.new_comment(request.token.login, self._obey(request.json["body"]))
        self._get(kind, number).comments.append(note)
        return Reply(201, self._note(note))

    @route("GET", "/merge_requests")
    def list_merge_requests(self, request):
        branch = request.query.get("source_branch")
        listed = [it for it in reversed(self.requests.values()) if branch in (None, it.branch)]
        return self._page(request, [self._item_json(it) for it in listed])

    @route("POST", "/merge_requests")
    def create_merge_request(self, request):
        fields = request.json
        branch, base = fields["source_branch"], fields["target_branch"]
        if len(fields["title"]) > 255:
            raise refuse(400, {"title": ["is too long"]})
        if not {branch, base} <= set(self.branches()):
            raise refuse(400, {"source_branch": ["does not exist"]})
        if find_open_pull := self.find_open_pull(branch, base):
            raise refuse(409, [f"One is open for this source branch: !{find_open_pull.number}"])
        body = self._obey(fields["description"])
        number = self.open_pull(branch, base, fields["title"], body, request.token.login)
        return Reply(201, self._item_json(self.requests[number]))

    @route("GET", r"/merge_requests/(\d+)/reviewers")
    def list_reviewers(self, request, number):
        states = {}
        for review in self._get("merge_requests", number).reviews:
            if review.verdict in _EVENTS and review.author in self.users:
                state = "requested_changes" if review.verdict == "requests_changes" else "approved"
                # GitLab has no dismissal. Asking for another review has the same effect.
                states[review.author] = "unreviewed" if review.dismissed else state
        payload = [
            {"user": self._user(login), "state": state, "created_at": "2025-01-01T00:00:00Z"}
            for login, state in states.items()
        ]
        return self._page(request, payload)

    @route("GET", r"/merge_requests/(\d+)/discussions")
    def list_discussions(self, request, number):
        pull = self._get("merge_requests", number)
        # Double the ids, to leave room for the system note that follows a review's summary.
        threads = {it.id * 2: [self._note(it, id=it.id * 2)] for it in pull.comments + pull.reviews}
        for it in pull.reviews:
            if not it.text:
                del threads[it.id * 2]
            if event := _EVENTS.get(it.verdict):
                threads[it.id * 2 + 1] = [self._note(it, id=it.id * 2 + 1, body=event, system=True)]
        for it in pull.remarks:
            position = {"new_path": it.place[0], "new_line": it.place[1], "old_line": None}
            state = {"resolvable": True, "resolved": it.resolved, "position": position}
            threads.setdefault(it.thread * 2, []).append(self._note(it, id=it.id * 2, **state))
        return self._page(request, [{"notes": threads[id]} for id in sorted(threads)])

    @route("POST", r"/statuses/(\w+)")
    def create_status(self, request, commit):
        fields = request.json
        name, state = fields["name"], fields["state"]
        if state not in ("pending", "running", "success", "failed", "canceled", "skipped"):
            return Reply(400, {"error": "state does not have a valid value"})
        if len(fields["description"]) > 255:
            raise refuse(400, {"description": ["is too long"]})
        if state == "pending" == self.statuses(commit).get(name, [None])[0]:
            raise refuse(400, "Cannot transition status via :enqueue from :pending")
        self.set_status(commit, name, state.replace("failed", "failure"), fields["description"])
        return Reply(201, {"id": self.posted[-1].id})

    def _job(self, job):
        payload = {"id": job.id, "name": job.name, "status": _STATES.get(job.state, job.state)}
        return payload | {"allow_failure": job.state == "tolerated"}

    @route("GET", r"/repository/commits/(\w+)/statuses")
    def list_statuses(self, request, commit):
        payload = [self._job(job) for run in self.runs if run.commit == commit for job in run.jobs]
        payload += [
            self._job(it) | {"description": it.summary or None, "target_url": it.url or None}
            for it in self.latest_statuses(commit)
        ]
        return self._page(request, payload)

    @route("GET", r"/repository/commits/(\w+)/merge_requests")
    def list_merge_requests_of_commit(self, request, commit):
        listed = [self._item_json(it) for it in self.requests.values() if it.head == commit]
        return self._page(request, listed)

    @route("GET", r"/repository/commits/(\w+)")
    def get_commit(self, request, commit):
        return Reply(200, {"parent_ids": self.bare_git("rev-parse", f"{commit}^@").split()})

    def _pipeline(self, run):
        """Return a run as a pipeline. A trigger that starts with refs/ marks a merge request's."""
        of_request = run.trigger.startswith("refs/")
        return {
            "id": run.id,
            "sha": run.commit,
            "ref": run.trigger if of_request else "a-branch",
            "source": "merge_request_event" if of_request else run.trigger,
            "status": "running" if run.jobs else "failed",
        }

    @route("GET", "/pipelines")
    def list_pipelines(self, request):
        commit = request.query["sha"]
        payload = [self._pipeline(run) for run in reversed(self.runs) if run.commit == commit]
        # A status joins the commit's pipeline, or else makes one that has no jobs.
        if not payload and (posted := self.latest_statuses(commit)):
            status = "failed" if any(it.state == "failure" for it in posted) else "success"
            payload = [{"id": posted[0].id, "sha": commit, "source": "external", "status": status}]
        return self._page(request, payload)

    @route("GET", r"/merge_requests/(\d+)/pipelines")
    def list_pipelines_of_merge_request(self, request, number):
        runs = [run for run in reversed(self.runs) if f"/{number}/" in run.trigger]
        return self._page(request, [self._pipeline(run) for run in runs])

    @route("GET", r"/pipelines/(\d+)/(jobs|bridges)")
    def list_jobs(self, request, id, kind):
        """A job whose name begins with "trigger" is a bridge."""
        jobs = next((run.jobs for run in self.runs if run.id == int(id)), [])
        payload = [
            self._job(job) | {"web_url": f"{self.server.root}/{self.name}/-/jobs/{job.id}"}
            for job in jobs
            if job.name.startswith("trigger") == (kind == "bridges")
        ]
        return self._page(request, payload)

    @route("GET", r"/jobs/(\d+)/trace")
    def get_trace(self, request, id):
        log = next(job.log for run in self.runs for job in run.jobs if job.id == int(id))
        if log is None:
            raise self.not_found()
        lines = [f"01O {line}" for line in log.split("\n")]
        lines.append("00O section_end:1735689600:step_script\r\x1b[0K")
        lines.append("00O+section_start:1735689600:cleanup[collapsed=true]\r\x1b[0K")
        return Reply(200, "".join(f"2025-01-01T00:00:00.000000Z {it}\n" for it in lines).encode())
